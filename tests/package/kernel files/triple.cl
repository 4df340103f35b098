#include "factor.h"

kernel void triple(global int* y) { y[get_global_id(0)] *= FACTOR; }
