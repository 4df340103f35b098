#pragma once

// Loops that run in the background, in graphs, and on behalf of clients that share the devices.

#include "clutil/clutil.hpp"
#include "clutil/jobs/client.hpp"
#include "clutil/jobs/graph.hpp"
