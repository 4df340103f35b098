#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>

#include "support/loops.hpp"
#include "trace_report/trace_reader.hpp"

namespace clutil::test {
namespace {

class TracingTest : public testing::Test {
 protected:
  Runtime Traced() const { return Runtime({.trace = file, .patience = Seconds::max()}); }
  tools::Trace Read() const { return tools::ReadTraceFile(file); }

  Folder folder;
  std::filesystem::path file = folder.path() / "été 1.json";
};

TEST_F(TracingTest, TheTraceAgreesWithTheReport) {
  const char* source = "kernel void one(global int* y) { y[get_global_id(0)] += 1; }";
  Ints y(8192);
  const Report report =
      ParallelFor(Shared(y.size()), Traced().Compile(source).GetKernel("one"), InOut(y));
  const tools::TracedLoop loop = Read().loops.at(0);
  EXPECT_EQ(loop.name, "one");
  EXPECT_EQ(loop.policy, "static");
  ASSERT_EQ(loop.chunks.size(), 2);
  for (const ChunkRecord& chunk : loop.chunks) {
    const DeviceReport& device = report.devices[chunk.device];
    EXPECT_EQ(loop.devices[chunk.device].name, device.name);
    EXPECT_EQ(chunk.range.size(), device.items);
    EXPECT_EQ(chunk.bytes_up, device.bytes_up);
    EXPECT_EQ(chunk.upload.end > Seconds::zero(), device.bytes_up > 0);
    EXPECT_NEAR(chunk.kernel.busy.count(), device.busy.count(), 1e-9);
  }
}

TEST_F(TracingTest, ALoopThatThrowsIsInTheTraceBeforeItsRuntimeEnds) {
  const Runtime runtime = Traced();
  const auto body = [](const Chunk&) { throw std::runtime_error("a \"bad\"\nday\xff"); };
  EXPECT_THROW(ParallelFor(runtime, Loop(10).Named("</script>"), body), std::runtime_error);
  const tools::TracedLoop loop = Read().loops.at(0);
  EXPECT_EQ(loop.name, "</script>");
  EXPECT_EQ(loop.error, "a \"bad\"\nday\uFFFD");
}

TEST_F(TracingTest, EveryChunkOfALongLoopAndEveryRuntimeIsKept) {
  constexpr uint64_t kIndices = 160000;
  const Report report = ParallelFor(Traced(), Chopped(kIndices, 64), [](const Chunk&) {});
  ParallelFor(Traced(), 1, [](const Chunk&) {});
  const tools::Trace trace = Read();
  ASSERT_EQ(trace.loops.size(), 2);
  ASSERT_GT(trace.loops[0].chunks.size(), 2048);
  EXPECT_EQ(trace.loops[0].chunks.size(), Total(report, &DeviceReport::chunks));
}

TEST_F(TracingTest, AFileThatAnotherProcessIsWritingIsLeftToIt) {
  const int other = open(folder.Write(file.filename(), "theirs").c_str(), O_RDONLY);
  ASSERT_EQ(flock(other, LOCK_EX), 0);
  ParallelFor(Traced(), 1, [](const Chunk&) {});
  close(other);
  EXPECT_EQ(Contents(file), "theirs");
  file.replace_extension(std::to_string(getpid()) + ".json");
  EXPECT_EQ(Read().loops.size(), 1);
}

TEST_F(TracingTest, AFolderGetsAFileForEachProcess) {
  file = folder.path();
  ParallelFor(Traced(), 1, [](const Chunk&) {});
  file /= std::to_string(getpid()) + ".json";
  EXPECT_EQ(Read().loops.size(), 1);
}

TEST_F(TracingTest, AFileThatCannotBeWrittenIsAnError) {
  const Variable variable("CLUTIL_TRACE", folder.path() / "absent" / "run.json");
  EXPECT_THAT([] { Runtime(); }, Refuses("absent/run.json", "No such file"));
}

}  // namespace
}  // namespace clutil::test
