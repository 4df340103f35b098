#pragma once

// Streams: graphs of filters, fused into kernels and run over endless input.

#include "clutil/clutil.hpp"
#include "clutil/stream/filter.hpp"
#include "clutil/stream/stream.hpp"
