// CLUTIL_DESCRIBE(out, T) writes four numbers: the size and alignment of T, and, if it is another
// name for a scalar or vector, the kind and size of its lanes. Kinds are those of `enum Number`.
// Every name is spelled out, as one made by pasting would not be shielded from the user's macros.

#define CLUTIL_SAME(T, U) __builtin_types_compatible_p(T, U)
#define CLUTIL_AMONG(T, A, B, C, D, E, F)                                          \
  (CLUTIL_SAME(T, A) | CLUTIL_SAME(T, B) | CLUTIL_SAME(T, C) | CLUTIL_SAME(T, D) | \
   CLUTIL_SAME(T, E) | CLUTIL_SAME(T, F))

#if CLUTIL_HAS_DOUBLE
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define CLUTIL_OF_DOUBLE(T) CLUTIL_AMONG(T, double, double2, double3, double4, double8, double16)
#else
#define CLUTIL_OF_DOUBLE(T) 0
#endif

#define CLUTIL_DESCRIBE(out, T)                                                      \
  {                                                                                  \
    const uint clutil_signed =                                                       \
        CLUTIL_AMONG(T, char, char2, char3, char4, char8, char16) +                  \
        2 * CLUTIL_AMONG(T, short, short2, short3, short4, short8, short16) +        \
        4 * CLUTIL_AMONG(T, int, int2, int3, int4, int8, int16) +                    \
        8 * CLUTIL_AMONG(T, long, long2, long3, long4, long8, long16);               \
    const uint clutil_unsigned =                                                     \
        CLUTIL_AMONG(T, uchar, uchar2, uchar3, uchar4, uchar8, uchar16) +            \
        2 * CLUTIL_AMONG(T, ushort, ushort2, ushort3, ushort4, ushort8, ushort16) +  \
        4 * CLUTIL_AMONG(T, uint, uint2, uint3, uint4, uint8, uint16) +              \
        8 * CLUTIL_AMONG(T, ulong, ulong2, ulong3, ulong4, ulong8, ulong16);         \
    const uint clutil_float =                                                        \
        4 * CLUTIL_AMONG(T, float, float2, float3, float4, float8, float16) +        \
        8 * CLUTIL_OF_DOUBLE(T);                                                     \
    (out)[0] = sizeof(T);                                                            \
    (out)[1] = __alignof__(T);                                                       \
    (out)[2] = clutil_signed ? 1 : clutil_unsigned ? 2 : clutil_float ? 3 : 0;       \
    (out)[3] = clutil_signed + clutil_unsigned + clutil_float;                       \
  }
