// Makes the work-item functions describe the whole loop while a launch covers only a chunk.
// A launch does not show three things: which dimension is split, its first index, and its size.
// Where the loop leaves dimensions spare, their global offsets carry these, and one build serves
// every loop. Otherwise they are build options.

// PoCL 7.1 miscompiles a work-item function whose dimension is not a constant, and the optimiser
// makes such a call out of a choice between two. So all are called, and a result is chosen.
size_t clutil_pick(uint clutil_d, size_t clutil_x, size_t clutil_y, size_t clutil_z, size_t clutil_beyond) {
  return clutil_d == 0 ? clutil_x : clutil_d == 1 ? clutil_y : clutil_d == 2 ? clutil_z : clutil_beyond;
}
#define CLUTIL_ASK(function, d, beyond) clutil_pick(d, function(0), function(1), function(2), beyond)

#if defined(CLUTIL_IN_ONE_SPARE_DIMENSION)
#ifndef CLUTIL_SPLIT
#define CLUTIL_SPLIT (get_work_dim() - 2)
#endif
#define CLUTIL_FIRST 0
#define CLUTIL_SIZE CLUTIL_ASK(get_global_offset, get_work_dim() - 1, 0)
#elif defined(CLUTIL_IN_TWO_SPARE_DIMENSIONS)
#define CLUTIL_SPLIT 0
#define CLUTIL_FIRST get_global_offset(2)
#define CLUTIL_SIZE get_global_offset(1)
#endif

#ifndef CLUTIL_LAST
#define CLUTIL_LAST CLUTIL_SPLIT
#endif

// Last dimensions of size 1 that are not launched.
#ifndef CLUTIL_DROPPED
#define CLUTIL_DROPPED 0
#endif

uint clutil_work_dim(void) { return CLUTIL_LAST + 1 + CLUTIL_DROPPED; }

size_t clutil_global_id(uint clutil_d) {
  return clutil_d == 0 || clutil_d <= CLUTIL_LAST ? CLUTIL_ASK(get_global_id, clutil_d, 0) : 0;
}

size_t clutil_global_offset(uint clutil_d) {
  if (clutil_d == CLUTIL_SPLIT) return CLUTIL_FIRST;
  return clutil_d < CLUTIL_LAST + 1 ? CLUTIL_ASK(get_global_offset, clutil_d, 0) : 0;
}

size_t clutil_global_size(uint clutil_d) {
  return clutil_d == CLUTIL_SPLIT ? CLUTIL_SIZE : CLUTIL_ASK(get_global_size, clutil_d, 1);
}

size_t clutil_num_groups(uint clutil_d) {
  return clutil_d == CLUTIL_SPLIT ? CLUTIL_SIZE / CLUTIL_ASK(get_local_size, clutil_d, 1)
                                  : CLUTIL_ASK(get_num_groups, clutil_d, 1);
}

size_t clutil_group_id(uint clutil_d) {
  if (clutil_d != CLUTIL_SPLIT) return CLUTIL_ASK(get_group_id, clutil_d, 0);
  return (CLUTIL_ASK(get_global_offset, clutil_d, 0) - CLUTIL_FIRST) /
             CLUTIL_ASK(get_local_size, clutil_d, 1) +
         CLUTIL_ASK(get_group_id, clutil_d, 0);
}

#if __OPENCL_C_VERSION__ >= 200 || defined(__OPENCL_CPP_VERSION__)
#define CLUTIL_HAS_LINEAR_ID
size_t clutil_global_linear_id(void) {
  return (clutil_global_id(0) - clutil_global_offset(0)) +
         clutil_global_size(0) * ((clutil_global_id(1) - clutil_global_offset(1)) +
                                  clutil_global_size(1) * (clutil_global_id(2) - clutil_global_offset(2)));
}
#endif

#if CLUTIL_NAMES_CONTESTED
// The source has macros of these names, which would replace ours. No macro gets round an overload,
// and clang prefers one that has a condition. Its label keeps drivers from taking it for theirs.
#define CLUTIL_PREFERRED __attribute__((__overloadable__, __enable_if__(1, "")))
#define CLUTIL_OVERLOAD(type, name, parameters, call)                 \
  CLUTIL_PREFERRED type(name) parameters __asm__("clutil_as_" #name); \
  CLUTIL_PREFERRED type(name) parameters { return call; }
CLUTIL_OVERLOAD(uint, get_work_dim, (void), clutil_work_dim())
CLUTIL_OVERLOAD(size_t, get_global_id, (uint clutil_d), clutil_global_id(clutil_d))
CLUTIL_OVERLOAD(size_t, get_global_offset, (uint clutil_d), clutil_global_offset(clutil_d))
CLUTIL_OVERLOAD(size_t, get_global_size, (uint clutil_d), clutil_global_size(clutil_d))
CLUTIL_OVERLOAD(size_t, get_num_groups, (uint clutil_d), clutil_num_groups(clutil_d))
CLUTIL_OVERLOAD(size_t, get_group_id, (uint clutil_d), clutil_group_id(clutil_d))
#ifdef CLUTIL_HAS_LINEAR_ID
CLUTIL_OVERLOAD(size_t, get_global_linear_id, (void), clutil_global_linear_id())
#endif
#else
#ifdef CLUTIL_HAS_LINEAR_ID
#undef get_global_linear_id
#define get_global_linear_id clutil_global_linear_id
#endif
#undef get_work_dim
#undef get_global_id
#undef get_global_offset
#undef get_global_size
#undef get_num_groups
#undef get_group_id
#define get_work_dim clutil_work_dim
#define get_global_id clutil_global_id
#define get_global_offset clutil_global_offset
#define get_global_size clutil_global_size
#define get_num_groups clutil_num_groups
#define get_group_id clutil_group_id
#endif
