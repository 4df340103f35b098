clutil_add_layer(clutil_devices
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
  src/program_cache.cpp
  src/queue.cpp
  src/quirks.cpp
  src/scan.cpp
  src/selection.cpp
  src/signature.cpp
  src/source_tree.cpp
  src/type_probe.cpp)
target_link_libraries(clutil_devices PUBLIC OpenCL::OpenCL)
clutil_embed_kernels(clutil_devices HEADER clutil_device_kernels.hpp
                     NAMESPACE clutil::detail::kernels FILES src/type_probe.cl)
