// What the body of a filter sees. Its function has the pointers clutil_in and clutil_out.
//
// The user's macros must not change generated code. Build options can define them ahead of all of
// it, so every name that it declares has the prefix clutil_ or CLUTIL_. The user's source comes
// after the kernels, and what surrounds a body there uses no built-in function or type.

// Devices that fuse a product and a sum would round otherwise than those that do not.
#pragma OPENCL FP_CONTRACT OFF

// All filters' declarations share one scope, so that a second meaning would replace the first.
#ifdef __clang__
#pragma clang diagnostic push
#pragma clang diagnostic error "-Wmacro-redefined"
#endif

typedef int clutil_index;

enum { clutil_in_body = 0 };
#define CLUTIL_OUTSIDE_BODY \
  typedef clutil_index clutil_a_closing_brace_is_missing[1 - 2 * clutil_in_body];

#define CLUTIL_FUNCTION static inline __attribute__((__always_inline__))

CLUTIL_FUNCTION uint clutil_min(uint clutil_a, uint clutil_b) {
  return clutil_a < clutil_b ? clutil_a : clutil_b;
}

// A call, so that pop() + pop() is defined.
CLUTIL_FUNCTION int clutil_step(int* clutil_count) { return (*clutil_count)++; }

// The preprocessor splits (int2){a, b} at its comma, so peek and push take any arguments. They hand
// them to a function like this, which takes just one.
#define CLUTIL_DEFINE_ONE(type) \
  CLUTIL_FUNCTION type type##_one(type clutil_value) { return clutil_value; }
CLUTIL_DEFINE_ONE(clutil_index)

#ifdef CLUTIL_CHECK_RATES
// Keeps every access on its tape. A fault is twice the filter's number, plus 1 for a read or 2 for
// a write.
CLUTIL_FUNCTION int clutil_within(int clutil_i, int clutil_count, int clutil_fault,
                                  int* clutil_found) {
  if (clutil_i >= 0 && clutil_i < clutil_count) return clutil_i;
  *clutil_found = clutil_fault;
  return clutil_i < 0 ? 0 : clutil_count - 1;
}
CLUTIL_FUNCTION void clutil_record(__global int* clutil_faults, int clutil_fault) {
  if (clutil_fault != 0) atomic_max(clutil_faults, clutil_fault);
}
#define CLUTIL_READ(i) clutil_within(i, clutil_peeks, 2 * clutil_filter + 1, &clutil_fault)
#define CLUTIL_WRITE(i) clutil_within(i, clutil_pushes, 2 * clutil_filter + 2, &clutil_fault)
#define CLUTIL_BEGIN clutil_index clutil_popped = 0, clutil_pushed = 0, clutil_fault = 0;
#define CLUTIL_END \
  clutil_record(clutil_faults, \
                clutil_pushed != clutil_pushes ? 2 * clutil_filter + 2 : clutil_fault)
#define CLUTIL_PARAMETERS , __global int* clutil_faults
#define CLUTIL_FILTER_PARAMETERS , __global clutil_index* clutil_faults
#define CLUTIL_ARGUMENTS , clutil_faults
#else
#define CLUTIL_READ(i) (i)
#define CLUTIL_WRITE(i) (i)
#define CLUTIL_BEGIN clutil_index clutil_popped = 0, clutil_pushed = 0;
#define CLUTIL_END
#define CLUTIL_PARAMETERS
#define CLUTIL_FILTER_PARAMETERS
#define CLUTIL_ARGUMENTS
#endif

#define peek(...) clutil_in[CLUTIL_READ(clutil_popped + clutil_index_one(__VA_ARGS__))]
#define pop() (*(clutil_in + CLUTIL_READ(clutil_step(&clutil_popped))))
#define push(...) \
  (void)(clutil_out[CLUTIL_WRITE(clutil_step(&clutil_pushed))] = CLUTIL_ONE_ITEM(__VA_ARGS__))
