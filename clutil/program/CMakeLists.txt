clutil_add_layer(program COLD
  USES footprint threads
  PUBLIC_HEADERS argument.hpp host_function.hpp loop.hpp
  SOURCES
    analyser.cpp
    binary.cpp
    binary_tag.cpp
    builder.cpp
    compiled_program.cpp
    geometry.cpp
    logical_kernel.cpp
    slice_kernel.cpp
    types.cpp
    work_items.cpp)
clutil_embed_kernels(clutil_program_layer HEADER clutil_kernels.hpp
                     NAMESPACE clutil::detail::kernels FILES work_items.cl)

# A target of its own, so that the rest need not wait for the helper to be built.
add_library(clutil_built_in_analyser OBJECT built_in_analyser.cpp)
clutil_configure(clutil_built_in_analyser)
target_link_libraries(clutil_built_in_analyser PRIVATE clutil_program_headers)
set_target_properties(clutil_built_in_analyser PROPERTIES POSITION_INDEPENDENT_CODE ON UNITY_BUILD OFF)
if(CLUTIL_CLANG)
  target_compile_options(clutil_built_in_analyser PRIVATE -fno-lto)
  target_compile_definitions(clutil_built_in_analyser PRIVATE CLUTIL_CLANG="${CLUTIL_CLANG}"
                             CLUTIL_ANALYSER_FILE="${CLUTIL_ANALYSER_FILE}")
  set_source_files_properties(built_in_analyser.cpp PROPERTIES
                              OBJECT_DEPENDS ${CLUTIL_ANALYSER_FILE})
  if(TARGET clutil_analyser)
    add_dependencies(clutil_built_in_analyser clutil_analyser)
  endif()
endif()
