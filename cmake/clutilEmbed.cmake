# clutil_embed_kernels(<target> FILES <file>... [HEADER kernels.hpp] [NAMESPACE kernels])
#
# Generates a header that <target> can include, with one clutil::EmbeddedSource per file:
# box_blur.cl becomes kernels::kBoxBlur, and shapes.h becomes kernels::kShapesH. The files may
# include each other, and the header is made again whenever one changes.
function(clutil_embed_kernels target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "HEADER;NAMESPACE" "FILES")
  if(arg_UNPARSED_ARGUMENTS OR NOT arg_FILES)
    message(FATAL_ERROR "usage: clutil_embed_kernels(<target> FILES <file>... "
                        "[HEADER <name>] [NAMESPACE <name>])")
  endif()
  if(NOT arg_HEADER)
    set(arg_HEADER kernels.hpp)
  endif()
  if(NOT arg_NAMESPACE)
    set(arg_NAMESPACE kernels)
  endif()

  set(files)
  foreach(file IN LISTS arg_FILES)
    cmake_path(ABSOLUTE_PATH file NORMALIZE)
    list(APPEND files "${file}")
  endforeach()

  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${target}_embedded")
  set(script "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/clutilEmbedScript.cmake")
  add_custom_command(
    OUTPUT "${folder}/${arg_HEADER}"
    COMMAND "${CMAKE_COMMAND}" "-DOUTPUT=${folder}/${arg_HEADER}" "-DNAMESPACE=${arg_NAMESPACE}"
            "-DFILES=${files}" -P "${script}"
    DEPENDS ${files} "${script}"
    COMMENT "Embedding kernels in ${arg_HEADER}"
    VERBATIM)
  target_sources(${target} PRIVATE "${folder}/${arg_HEADER}")
  target_include_directories(${target} SYSTEM PRIVATE "${folder}")
endfunction()
