// CLUTIL_DESCRIBE(out, T) writes four numbers: the size and alignment of T, and, if it is another
// name for a scalar or vector, the kind and size of its lanes. Kinds are those of `enum Number`.

#ifdef __clang__
#define CLUTIL_SAME(T, U) __builtin_types_compatible_p(T, U)
#else
#define CLUTIL_SAME(T, U) 0
#endif

#define CLUTIL_OF(T, S)                                                \
  (CLUTIL_SAME(T, S) | CLUTIL_SAME(T, S##2) | CLUTIL_SAME(T, S##3) | \
   CLUTIL_SAME(T, S##4) | CLUTIL_SAME(T, S##8) | CLUTIL_SAME(T, S##16))

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define CLUTIL_OF_DOUBLE(T) CLUTIL_OF(T, double)
#else
#define CLUTIL_OF_DOUBLE(T) 0
#endif

#define CLUTIL_DESCRIBE(out, T)                                                                  \
  {                                                                                              \
    struct clutil_padded { char clutil_first; T clutil_second; };                                \
    const uint clutil_signed = CLUTIL_OF(T, char) + 2 * CLUTIL_OF(T, short) +                    \
                               4 * CLUTIL_OF(T, int) + 8 * CLUTIL_OF(T, long);                   \
    const uint clutil_unsigned = CLUTIL_OF(T, uchar) + 2 * CLUTIL_OF(T, ushort) +                \
                                 4 * CLUTIL_OF(T, uint) + 8 * CLUTIL_OF(T, ulong);               \
    const uint clutil_float = 4 * CLUTIL_OF(T, float) + 8 * CLUTIL_OF_DOUBLE(T);                 \
    (out)[0] = sizeof(T);                                                                        \
    (out)[1] = sizeof(struct clutil_padded) - sizeof(T);                                         \
    (out)[2] = clutil_signed ? 1 : clutil_unsigned ? 2 : clutil_float ? 3 : 0;                   \
    (out)[3] = clutil_signed + clutil_unsigned + clutil_float;                                   \
  }
