# Gives one of this project's targets its language level, warnings and internal include path.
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
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR})
endfunction()

# Adds the current folder as a layer of the library: public headers in include/, the rest in src/.
function(clutil_add_layer target)
  add_library(${target} OBJECT ${ARGN})
  clutil_configure(${target})
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_compile_options(${target} PRIVATE -fno-semantic-interposition)
  target_include_directories(${target} PUBLIC include)
  target_link_libraries(${target} PUBLIC fmt::fmt Boost::headers nlohmann_json::nlohmann_json)
endfunction()
