# Gives one of this project's targets its language level and warnings.
function(clutil_configure target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" OPENCL_VERSION "")
  if(NOT arg_OPENCL_VERSION)
    set(arg_OPENCL_VERSION 120)
  endif()
  target_compile_features(${target} PRIVATE cxx_std_20)
  set_target_properties(${target} PROPERTIES CXX_EXTENSIONS OFF CXX_SCAN_FOR_MODULES OFF)
  # -Wextra would have every designated initializer spell out the members that have defaults.
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wconversion
                         -Wno-missing-field-initializers $<$<BOOL:${CLUTIL_WERROR}>:-Werror>)
  target_compile_definitions(${target} PRIVATE CL_TARGET_OPENCL_VERSION=${arg_OPENCL_VERSION})
endfunction()

# clutil_add_headers(<name> [FOLDER <folder>] [PUBLIC_HEADERS <header of clutil/include/clutil>...])
#
# Makes clutil_<name>_headers, through which a folder's headers are included as "<name>/header.hpp".
# Its include path has links to those and nothing else, so a target sees only what it links.
function(clutil_add_headers name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" FOLDER PUBLIC_HEADERS)
  set(path ${PROJECT_BINARY_DIR}/headers/${name})
  file(REMOVE_RECURSE ${path})
  file(MAKE_DIRECTORY ${path}/clutil)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${arg_FOLDER} ${path}/${name} SYMBOLIC)
  foreach(header IN LISTS arg_PUBLIC_HEADERS)
    file(CREATE_LINK ${PROJECT_SOURCE_DIR}/clutil/include/clutil/${header} ${path}/clutil/${header} SYMBOLIC)
  endforeach()
  add_library(clutil_${name}_headers INTERFACE)
  target_include_directories(clutil_${name}_headers INTERFACE ${path})
endfunction()

# clutil_add_layer(<name> [COLD] SOURCES <file>... [USES <layer>...] [PUBLIC_HEADERS <header>...])
#
# Adds the current folder as a layer of the library. It sees its own headers and those of the layers
# below it. A folder with public headers of its own has them in include/, and the rest in src/.
# A COLD layer does little work for each chunk, and builds in half the time with less optimisation.
function(clutil_add_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg COLD "" "SOURCES;USES;PUBLIC_HEADERS")
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/include)
    clutil_add_headers(${name} FOLDER src)
    target_include_directories(clutil_${name}_headers INTERFACE include)
  else()
    clutil_add_headers(${name} PUBLIC_HEADERS ${arg_PUBLIC_HEADERS})
  endif()
  list(TRANSFORM arg_USES REPLACE .+ clutil_\\0_headers)
  target_link_libraries(clutil_${name}_headers INTERFACE ${arg_USES} fmt::fmt Boost::headers
                        nlohmann_json::nlohmann_json)

  set(target clutil_${name}_layer)
  add_library(${target} OBJECT ${arg_SOURCES})
  clutil_configure(${target})
  target_link_libraries(${target} PUBLIC clutil_${name}_headers)
  target_compile_options(${target} PRIVATE -fno-semantic-interposition)
  if(arg_COLD)
    target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O1>)
  endif()
  # Most of a file's time goes to headers and templates, which the files of a unity build share.
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON UNITY_BUILD ${CLUTIL_UNITY_BUILD}
                        UNITY_BUILD_BATCH_SIZE 0)
endfunction()
