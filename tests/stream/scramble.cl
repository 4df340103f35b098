// The body of a filter whose every output depends on all that it may read.
uint hash = salt;
for (int i = 0; i < peeks; ++i) hash = hash * 31 + peek(i);
for (int i = 0; i < pops; ++i) hash ^= pop() >> 3;
hash = REMEMBER(hash);
for (int i = 0; i < pushes; ++i) push(hash * 7 + i);
