#pragma once

#include <clutil/jobs.hpp>

#include "kernels.hpp"
#include "support/loops.hpp"

namespace clutil::test {

using Words = std::vector<uint32_t>;

class JobTest : public testing::Test {
 protected:
  static constexpr size_t kCount = 4096;

  Runtime runtime{{.patience = Seconds::max()}};
  Program program = runtime.Compile(kernels::kJobs);
  Kernel blend = program.GetKernel("blend");
  Kernel replace = program.GetKernel("replace");
  Client client{runtime};
  Words x = Words(kCount, 1);
  Words y = Words(kCount);
};

}  // namespace clutil::test
