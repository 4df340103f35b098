clutil_add_layer(compat COLD
  USES api
  SOURCES
    src/caller.cpp
    src/device.cpp
    src/errors.cpp
    src/globals.cpp
    src/info.cpp
    src/kernel.cpp
    src/loop.cpp
    src/memory.cpp
    src/profile.cpp
    src/program.cpp
    src/schedulers.cpp
    src/shared_device.cpp)
clutil_embed_kernels(clutil_compat_layer HEADER compat_kernels.hpp
                     NAMESPACE clutil::compat::kernels FILES src/clUtil.cl)
