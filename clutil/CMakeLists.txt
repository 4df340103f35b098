clutil_add_layer(clutil_loops
  src/body_form.cpp
  src/claims.cpp
  src/executor/block_pool.cpp
  src/executor/bound_kernel.cpp
  src/executor/cut.cpp
  src/executor/execution.cpp
  src/executor/piece.cpp
  src/executor/pipeline.cpp
  src/executor/placement.cpp
  src/executor/task_thread.cpp
  src/executor/transfer.cpp
  src/executor/whole_cache.cpp
  src/executor/worker.cpp
  src/kernel_form.cpp
  src/launch/fit.cpp
  src/launch/geometry.cpp
  src/launch/groups.cpp
  src/launch/launch.cpp
  src/launch/sliced_array.cpp
  src/launch/type_check.cpp
  src/model_store.cpp
  src/per_device.cpp
  src/program.cpp
  src/program/binary.cpp
  src/program/builder.cpp
  src/program/compiled_program.cpp
  src/program/slice_kernel.cpp
  src/program/work_items.cpp
  src/report.cpp
  src/runtime.cpp
  src/settings.cpp)
target_link_libraries(clutil_loops PUBLIC clutil_devices clutil_scheduler Threads::Threads)
clutil_embed_kernels(clutil_loops HEADER clutil_kernels.hpp NAMESPACE clutil::detail::kernels
                     FILES src/program/work_items.cl)
