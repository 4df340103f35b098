#include "memory/copy_threads.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <vector>

#include "memory/copier.hpp"

namespace clutil::detail {
namespace {

// The commonest count, in the long run, where a thread copies 10 GB/s.
size_t Settles(double link_gb_per_s, double memory_gb_per_s, size_t most = 16) {
  constexpr uint64_t kGigabyte = 1000000000;
  CopyThreads threads(most);
  std::vector<int> seen(most + 1);
  for (int transfer = 0; transfer < 2000; ++transfer) {
    const double rate = std::min(10 * static_cast<double>(threads.count()), memory_gb_per_s);
    threads.Observe(kGigabyte, Seconds(1 / rate), Seconds(1 / link_gb_per_s));
    ++seen.at(threads.count());
  }
  return static_cast<size_t>(std::ranges::max_element(seen) - seen.begin());
}

TEST(CopyThreadsTest, AreJustEnoughToKeepTheLinkBusy) {
  EXPECT_EQ(Settles(55, 1000), 7);
  EXPECT_EQ(Settles(12, 1000), 2);
  EXPECT_EQ(Settles(1, 1000), 1);
}

TEST(CopyThreadsTest, StopGrowingWhereMemoryOrCoresAreTheLimit) {
  EXPECT_EQ(Settles(55, 30), 3);
  EXPECT_EQ(Settles(55, 1000, 4), 4);
}

TEST(CopierTest, CoversEveryByteOnceOnAnyNumberOfCores) {
  const std::atomic<int> cpu_pieces = 0;
  for (const size_t cores : {1U, 16U}) {
    Copier copier(cpu_pieces, cores);
    for (const size_t bytes : {1U, 1U << 20, 5000001U}) {
      std::vector<char> visits(bytes);
      copier.Run(bytes, [&](uint64_t offset, uint64_t count) {
        for (uint64_t i = offset; i < offset + count; ++i) ++visits[i];
      });
      EXPECT_EQ(std::ranges::count(visits, 1), bytes);
    }
  }
}

}  // namespace
}  // namespace clutil::detail
