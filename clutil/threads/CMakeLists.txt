clutil_add_layer(threads
  USES devices scheduler
  SOURCES
    driver_watch.cpp
    task_queue.cpp
    thread_pool.cpp)
target_link_libraries(clutil_threads_headers INTERFACE Threads::Threads)
