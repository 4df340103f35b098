clutil_add_layer(check
  USES executor
  SOURCES
    agreement.cpp
    check.cpp
    checker.cpp
    experiment.cpp
    guarded_copy.cpp
    remedy.cpp
    sandbox.cpp)
# Optimising a sanitizer's build doubles its time. That pays only for loops over bytes.
if(CMAKE_CXX_FLAGS MATCHES -fsanitize)
  target_compile_options(clutil_check_layer PRIVATE -O1)
endif()
