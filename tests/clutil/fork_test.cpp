#include <sys/wait.h>
#include <unistd.h>

#include "tests/support/loop_test.hpp"

namespace clutil::test {
namespace {

using ForkTest = LoopTest;

TEST_F(ForkTest, AChildIsRefusedAndCanStillEnd) {
  std::optional<Runtime> own(std::in_place);
  std::optional<Kernel> add = own->Compile(kernels::kPlain).GetKernel("add");
  Ints y(4096);
  ParallelFor(Shared(y.size()), *add, 1, InOut(y));

  const pid_t child = fork();
  if (child == 0) {
    EXPECT_THAT([&] { ParallelFor(Shared(y.size()), *add, 1, InOut(y)); }, Refuses("forked"));
    EXPECT_THAT([&] { ParallelFor(*own, 1, [](Chunk&) {}); }, Refuses("forked"));
    EXPECT_THAT([&] { own->Compile(kernels::kPlain); }, Refuses("forked"));
    EXPECT_THAT([] { Runtime(); }, Refuses("forked"));
    add.reset();
    own.reset();
    _exit(HasFailure() ? 1 : 0);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  ParallelFor(Shared(y.size()), *add, 1, InOut(y));
  EXPECT_THAT(y, Each(2));
}

}  // namespace
}  // namespace clutil::test
