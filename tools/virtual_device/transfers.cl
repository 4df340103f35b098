// Copies and fills of bytes that are on the devices. ELEMENT is the widest type that suits them.

typedef struct {
  ELEMENT elements[128 / sizeof(ELEMENT)];
} Pattern;

kernel void clutil_copy(global const ELEMENT* from, ulong source, global ELEMENT* to, ulong target) {
  to[target + get_global_id(0)] = from[source + get_global_id(0)];
}

kernel void clutil_fill(Pattern pattern, global ELEMENT* to, ulong target) {
  to[target + get_global_id(0)] = pattern.elements[get_global_id(0) % (128 / sizeof(ELEMENT))];
}
