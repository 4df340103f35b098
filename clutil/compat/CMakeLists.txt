clutil_add_layer(clutil_old_interface
  src/caller.cpp
  src/device.cpp
  src/errors.cpp
  src/info.cpp
  src/kernel.cpp
  src/loop.cpp
  src/memory.cpp
  src/profile.cpp
  src/program.cpp
  src/schedulers.cpp
  src/station.cpp
  src/world.cpp)
target_link_libraries(clutil_old_interface PUBLIC clutil_loops)
clutil_embed_kernels(clutil_old_interface HEADER compat_kernels.hpp NAMESPACE clutil::compat::kernels
                     FILES src/clUtil.cl)
