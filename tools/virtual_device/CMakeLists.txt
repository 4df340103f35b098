clutil_add_headers(virtual_device)

# It has its own copy of the library, whose OpenCL calls go to the layer below and not to the loader.
add_library(clutil_virtual_device MODULE
  below.cpp
  context.cpp
  device.cpp
  entry.cpp
  event.cpp
  image.cpp
  image_commands.cpp
  kernel.cpp
  launch.cpp
  layer.cpp
  linker.cpp
  machine.cpp
  memory.cpp
  object.cpp
  program.cpp
  program_binary.cpp
  queue.cpp
  region.cpp
  sampler.cpp
  storage.cpp
  summary.cpp
  transfers.cpp
  buffer_commands.cpp
  $<TARGET_OBJECTS:clutil_built_in_analyser>)
foreach(layer IN LISTS CLUTIL_LAYERS)
  if(NOT layer MATCHES "compat|jobs|stream")
    target_sources(clutil_virtual_device PRIVATE $<TARGET_OBJECTS:clutil_${layer}_layer>)
  endif()
endforeach()
clutil_configure(clutil_virtual_device OPENCL_VERSION 300)
clutil_embed_kernels(clutil_virtual_device HEADER transfer_kernels.hpp NAMESPACE virtual_device::kernels
                     FILES transfers.cl)
target_link_libraries(clutil_virtual_device PRIVATE clutil_virtual_device_headers clutil_api_headers
                      Threads::Threads)
target_compile_definitions(clutil_virtual_device PRIVATE CLUTIL_VERSION="${PROJECT_VERSION}"
                           CL_USE_DEPRECATED_OPENCL_1_2_APIS)
target_compile_options(clutil_virtual_device PRIVATE $<$<CONFIG:Release>:-O1>)
# A program that uses the library itself must not find this copy's symbols, nor this copy its.
target_link_options(clutil_virtual_device PRIVATE LINKER:--as-needed,-z,nodelete
                    "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
set_target_properties(clutil_virtual_device PROPERTIES UNITY_BUILD ${CLUTIL_UNITY_BUILD} UNITY_BUILD_BATCH_SIZE 0
                      LIBRARY_OUTPUT_DIRECTORY ${bin}/${bin_to_lib}/clutil)
