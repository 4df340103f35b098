// What the body of a filter sees. Its function has the pointers clutil_in and clutil_out.

// Devices that fuse a product and a sum would round otherwise than those that do not.
#pragma OPENCL FP_CONTRACT OFF

// All filters' declarations share one scope, so that a second meaning would replace the first.
#ifdef __clang__
#pragma clang diagnostic push
#pragma clang diagnostic error "-Wmacro-redefined"
#endif

enum { clutil_in_body = 0 };
#define CLUTIL_OUTSIDE_BODY typedef char a_closing_brace_is_missing[1 - 2 * clutil_in_body];

#define CLUTIL_FUNCTION static inline __attribute__((always_inline))

// A call, so that pop() + pop() is defined.
CLUTIL_FUNCTION int clutil_step(int* count) { return (*count)++; }

#ifdef CLUTIL_CHECK_RATES
// Keeps every access on its tape. A fault is twice the filter's number, plus 1 for a read or 2 for
// a write.
CLUTIL_FUNCTION int clutil_within(int index, int count, int fault, int* found) {
  if (index < 0 || index >= count) *found = fault;
  return clamp(index, 0, count - 1);
}
#define CLUTIL_READ(i) clutil_within(i, clutil_peeks, 2 * clutil_filter + 1, &clutil_fault)
#define CLUTIL_WRITE(i) clutil_within(i, clutil_pushes, 2 * clutil_filter + 2, &clutil_fault)
#define CLUTIL_BEGIN int clutil_popped = 0, clutil_pushed = 0, clutil_fault = 0;
#define CLUTIL_END \
  if (clutil_pushed != clutil_pushes) clutil_fault = 2 * clutil_filter + 2; \
  if (clutil_fault != 0) atomic_max(clutil_faults, clutil_fault);
#define CLUTIL_PARAMETERS , global int* clutil_faults
#define CLUTIL_ARGUMENTS , clutil_faults
#else
#define CLUTIL_READ(i) (i)
#define CLUTIL_WRITE(i) (i)
#define CLUTIL_BEGIN int clutil_popped = 0, clutil_pushed = 0;
#define CLUTIL_END
#define CLUTIL_PARAMETERS
#define CLUTIL_ARGUMENTS
#endif

#define peek(i) clutil_in[CLUTIL_READ(clutil_popped + (int)(i))]
#define pop() (*(clutil_in + CLUTIL_READ(clutil_step(&clutil_popped))))
#define push(x) (void)(clutil_out[CLUTIL_WRITE(clutil_step(&clutil_pushed))] = (x))
