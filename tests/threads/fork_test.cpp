#include <sys/wait.h>
#include <unistd.h>

#include "devices/calls.hpp"
#include "support/loop_test.hpp"

namespace clutil::test {
namespace {

using ForkTest = LoopTest;

TEST_F(ForkTest, AChildIsRefusedAndCanStillEnd) {
  std::optional<Runtime> own(std::in_place);
  std::optional<Kernel> add = own->Compile(kernels::kPlain).GetKernel("add");
  Ints y(4096);
  ParallelFor(Shared(y.size()), *add, 1, InOut(y));

  const Handle<cl_program> program = own->Compile(kernels::kPlain).GetHandle(own->devices()[0]);
  const auto references = [&] {
    return detail::Query<cl_uint>(clGetProgramInfo, program.get(), CL_PROGRAM_REFERENCE_COUNT);
  };
  std::optional<Handle<cl_program>> copy = program;
  const cl_uint before = references();

  const pid_t child = fork();
  if (child == 0) {
    EXPECT_THAT([&] { ParallelFor(Shared(y.size()), *add, 1, InOut(y)); }, Refuses("forked"));
    EXPECT_THAT([&] { ParallelFor(*own, 1, [](Chunk&) {}); }, Refuses("forked"));
    EXPECT_THAT([&] { own->Compile(kernels::kPlain); }, Refuses("forked"));
    EXPECT_THAT([] { Runtime(); }, Refuses("forked"));
    add.reset();
    own.reset();
    copy.reset();
    EXPECT_EQ(references(), before) << "the child has called the driver";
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
