clutil_add_layer(footprint
  USES scheduler
  SOURCES
    arithmetic.cpp
    evaluator.cpp
    footprint.cpp
    lattice.cpp
    linear.cpp
    path.cpp
    pattern.cpp
    polyhedron.cpp
    projection.cpp
    summary.cpp)
# g++ 12 sees an overread in every move of a small_vector: https://gcc.gnu.org/PR108197
target_compile_options(clutil_footprint_layer PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-stringop-overread>)
