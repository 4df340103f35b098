clutil_add_layer(clutil_scheduler
  src/built_in_policies.cpp
  src/model_json.cpp
  src/pina.cpp
  src/regions.cpp
  src/scheduler.cpp
  src/self_scheduling.cpp
  src/static_policy.cpp)
