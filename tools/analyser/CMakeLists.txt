clutil_add_headers(analyser)

# The library carries this program inside itself, so it is small, and never instrumented: its limit
# of memory leaves no room for a sanitizer's.
add_executable(clutil_analyser
  built_in.cpp
  control_flow.cpp
  effects.cpp
  expressions.cpp
  ir.cpp
  main.cpp
  summarise.cpp
  translator.cpp
  ${PROJECT_SOURCE_DIR}/clutil/footprint/summary.cpp)
clutil_configure(clutil_analyser)
target_include_directories(clutil_analyser SYSTEM PRIVATE ${CLUTIL_LLVM_INCLUDE_DIR})
target_link_libraries(clutil_analyser PRIVATE clutil_analyser_headers clutil_footprint_headers ${CLUTIL_LLVM_LIBRARY})
# Its time goes to LLVM.
target_compile_options(clutil_analyser PRIVATE -O1 -fno-sanitize=all)
target_link_options(clutil_analyser PRIVATE -fno-sanitize=all -s)
set_target_properties(clutil_analyser PROPERTIES OUTPUT_NAME clutil-analyser
                      RUNTIME_OUTPUT_DIRECTORY $<1:${CMAKE_CURRENT_BINARY_DIR}>)
