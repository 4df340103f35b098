clutil_add_layer(launch
  USES program report
  SOURCES
    array_plan.cpp
    array_text.cpp
    configs.cpp
    fit.cpp
    footprints.cpp
    groups.cpp
    host_bytes.cpp
    launch.cpp
    sliced_array.cpp
    split_dimension.cpp
    type_check.cpp
    variant_layout.cpp)
