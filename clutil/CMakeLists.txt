# From the bottom up. docs/architecture.md says what each is for.
set(layers threads report footprint program launch memory executor check api compat jobs stream)
foreach(layer IN LISTS layers)
  add_subdirectory(${layer})
endforeach()
set(CLUTIL_LAYERS devices scheduler ${layers} PARENT_SCOPE)
