# Every C++ example of the manual is compiled. The README's is a whole program, and is run too.
file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/docs/*.md)

list(FILTER pages EXCLUDE REGEX "/reference\\.md$")
if(NOT TARGET clutil_mpi)
  list(FILTER pages EXCLUDE REGEX "/mpi\\.md$")
endif()

function(extract output)
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -DOUTPUT=${output} "-DPAGES=${ARGN}"
            -P ${CMAKE_CURRENT_SOURCE_DIR}/extract.cmake
    DEPENDS ${ARGN} extract.cmake
    VERBATIM)
endfunction()

extract(readme.cpp ${PROJECT_SOURCE_DIR}/README.md)
add_executable(readme_example readme.cpp)
extract(manual.cpp ${pages})
add_library(manual_examples OBJECT manual.cpp)
foreach(target readme_example manual_examples)
  clutil_configure(${target})
  target_link_libraries(${target} PRIVATE clutil::clutil)
endforeach()
if(TARGET clutil_mpi)
  target_link_libraries(manual_examples PRIVATE clutil::mpi)
endif()

clutil_add_test(readme COMMAND readme_example)
clutil_add_test(reference COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/reference.py --check)
