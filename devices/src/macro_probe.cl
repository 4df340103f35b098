// Gives the host a `#define` for each of some names that the driver has defined.
#define CLUTIL_TEXT(...) #__VA_ARGS__
#define CLUTIL_EXPANDED(name) CLUTIL_TEXT(name)
__constant char clutil_macros[] = ""
// lines are inserted here
;
typedef char clutil_macros_fit[sizeof clutil_macros <= 65536 ? 1 : -1];

__kernel void clutil_macros_probe(__global char* clutil_out) {
  for (int clutil_i = 0; clutil_i < (int)sizeof clutil_macros; ++clutil_i)
    clutil_out[clutil_i] = clutil_macros[clutil_i];
}
