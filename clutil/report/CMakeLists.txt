clutil_add_layer(report
  USES threads
  PUBLIC_HEADERS report.hpp
  SOURCES
    bottleneck.cpp
    failure_log.cpp
    loop_trace.cpp
    readable.cpp
    report.cpp
    report_sum.cpp
    svg.cpp
    trace.cpp
    trace_file.cpp
    tracer.cpp)
