clutil_add_layer(clutil_jobs
  src/board.cpp
  src/client.cpp
  src/estimates.cpp
  src/graph.cpp
  src/hazards.cpp
  src/task_run.cpp
  src/traffic.cpp)
target_link_libraries(clutil_jobs PUBLIC clutil_loops)
