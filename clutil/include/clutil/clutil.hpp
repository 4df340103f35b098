#pragma once

// Loops and all that they need. Jobs, streams and MPI each add one header to this.

#include "clutil/access.hpp"
#include "clutil/array.hpp"
#include "clutil/chunk.hpp"
#include "clutil/devices/buffer.hpp"
#include "clutil/devices/device.hpp"
#include "clutil/devices/error.hpp"
#include "clutil/devices/image.hpp"
#include "clutil/devices/queue.hpp"
#include "clutil/host_vector.hpp"
#include "clutil/loop.hpp"
#include "clutil/parallel_for.hpp"
#include "clutil/per_device.hpp"
#include "clutil/program.hpp"
#include "clutil/report.hpp"
#include "clutil/runtime.hpp"
#include "clutil/scheduler/policy.hpp"
#include "clutil/variant.hpp"
#include "clutil/view.hpp"
