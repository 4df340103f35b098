clutil_add_layer(jobs COLD
  USES api
  SOURCES
    src/client.cpp
    src/device_sharing.cpp
    src/estimates.cpp
    src/graph.cpp
    src/hazards.cpp
    src/job_queue.cpp
    src/task_run.cpp)
