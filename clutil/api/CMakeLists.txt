clutil_add_layer(api
  USES check
  PUBLIC_HEADERS access.hpp array.hpp chunk.hpp clutil.hpp host_vector.hpp parallel_for.hpp
                 per_device.hpp program.hpp runtime.hpp variant.hpp view.hpp
  SOURCES
    array.cpp
    body_loop.cpp
    combine.cpp
    environment.cpp
    host_vector.cpp
    kernel_loop.cpp
    per_device.cpp
    program.cpp
    runtime.cpp
    view.cpp)
