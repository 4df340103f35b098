clutil_add_layer(devices COLD
  SOURCES
    src/buffer.cpp
    src/cache_folder.cpp
    src/calls.cpp
    src/compiler.cpp
    src/device.cpp
    src/device_info.cpp
    src/digest.cpp
    src/discovery.cpp
    src/event.cpp
    src/files.cpp
    src/host_device.cpp
    src/image.cpp
    src/macro_probe.cpp
    src/process.cpp
    src/program_cache.cpp
    src/queue.cpp
    src/quirks.cpp
    src/scan.cpp
    src/selection.cpp
    src/signature.cpp
    src/source_tree.cpp
    src/subprocess.cpp
    src/type_probe.cpp
    src/workspace.cpp)
target_link_libraries(clutil_devices_headers INTERFACE OpenCL::OpenCL)
clutil_embed_kernels(clutil_devices_layer HEADER clutil_device_kernels.hpp
                     NAMESPACE clutil::detail::kernels FILES src/macro_probe.cl src/type_probe.cl)
