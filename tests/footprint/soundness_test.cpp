// Random kernels are interpreted, and all that is said of them must be true of what they did.

#include <fmt/format.h>

#include <cstdlib>

#include "footprint/random_kernel.hpp"
#include "footprint/summaries.hpp"

namespace clutil::test {
namespace {

using detail::AccessPatterns, detail::ArrayFootprint, detail::footprint::Call;

constexpr int kKernels = 150;
constexpr int kCallsOfEach = 4;

/// One launch, and what each of its indices really touches.
class Execution {
 public:
  Execution(const RandomKernel& kernel, uint32_t dimensions, std::mt19937_64& random)
      : random_(random) {
    call_.work_dim = dimensions;
    call_.split = dimensions - 1;
    call_.group = {1, 1, 1};
    for (uint32_t d = 0; d < dimensions; ++d) {
      call_.group[d] = 1 + random() % 4;
      call_.size[d] = call_.group[d] * (1 + random() % (dimensions == 1 ? 12 : 3));
      call_.offset[d] = random() % 4 == 0 ? random() % 9 : 0;
    }
    const uint64_t first = call_.offset[call_.split];
    call_.running = call_.loop = {first, first + call_.size[call_.split]};
    bytes_ = 4 * (1 + random() % (random() % 2 == 0 ? 40 : 400));
    for (int32_t& scalar : scalars_)
      scalar = static_cast<int32_t>(random() % 3 == 0 ? call_.size[0] : random() % 24) -
               2 * (random() % 8 == 0);
    for (int32_t& value : data_) value = static_cast<int32_t>(random() % 30) - 5;
    call_.arguments = {{.bytes = bytes_}, {.bytes = 4 * data_.size()}};
    for (const int32_t& scalar : scalars_)
      call_.arguments.push_back({{reinterpret_cast<const char*>(&scalar), sizeof scalar}});
    Interpret(kernel);
  }

  const Call& call() const { return call_; }
  bool undefined() const { return undefined_; }
  std::string Describe() const {
    return fmt::format("size {}, group {}, offset {}, n and w {}, {} bytes",
                       fmt::join(call_.size, " "), fmt::join(call_.group, " "),
                       fmt::join(call_.offset, " "), fmt::join(scalars_, " "), bytes_);
  }

  void Check(const ArrayFootprint& found) {
    std::vector<bool> written(bytes_);
    bool overruns = false;
    bool writes = false;
    for (const auto& [index, touch] : touches_) {
      const uint64_t group = call_.group[call_.split];
      const uint64_t begin = index - (index - call_.loop.begin) % group;
      const Range wider{begin, std::min(call_.loop.end, begin + group * (1 + random_() % 3))};
      writes |= touch.write;
      for (int64_t k = 0; k < touch.count; ++k) {
        const uint64_t byte = static_cast<uint64_t>(touch.first) + static_cast<uint64_t>(k);
        overruns |= byte >= bytes_;
        if (byte >= bytes_) continue;
        if (touch.write) written[byte] = true;
        for (const Range chunk : {Range{index, index + 1}, wider}) {
          const detail::RangeSet known = BytesOf(touch.write ? found.writes : found.reads, chunk);
          ASSERT_FALSE(detail::FirstOverlap(known, {byte, byte + 1}).empty())
              << "index " << index << (touch.write ? " writes byte " : " reads byte ") << byte;
        }
      }
    }
    for (uint64_t byte = found.overwritten.begin; byte < std::min(found.overwritten.end, bytes_);
         ++byte)
      ASSERT_TRUE(written[byte]) << "byte " << byte << " is not written";
    ASSERT_TRUE(overruns || found.certain_overrun.empty());
    ASSERT_TRUE(writes || found.certain_write.empty());
    for (const uint64_t groups : {1U, 2U})
      CheckDisjoint(found.writes, groups * call_.group[call_.split]);
  }

 private:
  void Interpret(const RandomKernel& kernel) {
    for (uint64_t i = 0; i < call_.size[0] * call_.size[1] * call_.size[2] && !undefined_; ++i) {
      WorkItem item{
          call_,
          {i % call_.size[0], i / call_.size[0] % call_.size[1], i / call_.size[0] / call_.size[1]},
          scalars_,
          data_};
      kernel.run(item);
      undefined_ |= item.undefined;
      for (const WorkItem::Touch& touch : item.touches)
        touches_.emplace_back(call_.loop.begin + item.id[call_.split], touch);
    }
  }

  void CheckDisjoint(const AccessPatterns& writes, uint64_t grain) const {
    if (!BytesAreDisjoint(writes, grain)) return;
    for (uint64_t cut = call_.loop.begin + grain; cut < call_.loop.end; cut += grain) {
      const Range before{call_.loop.begin, cut};
      const Range after{cut, call_.loop.end};
      ASSERT_TRUE(detail::Intersection(BytesOf(writes, before), BytesOf(writes, after)).empty())
          << "the chunks share bytes if cut at index " << cut;
      ASSERT_TRUE(!HullsAreDisjoint(writes, grain) ||
                  detail::Overlap(HullOf(writes, before), HullOf(writes, after)).empty())
          << "the hulls overlap at index " << cut;
    }
  }

  std::mt19937_64& random_;
  Call call_;
  uint64_t bytes_ = 0;
  std::array<int32_t, 2> scalars_{};
  std::vector<int32_t> data_ = std::vector<int32_t>(RandomKernel::kDataCount);
  std::vector<std::pair<uint64_t, WorkItem::Touch>> touches_;
  bool undefined_ = false;
};

using SoundnessTest = testing::TestWithParam<uint64_t>;

TEST_P(SoundnessTest, EveryByteTouchedIsInTheFootprintAndEveryCertainOneIsTouched) {
  std::mt19937_64 random(GetParam());
  const auto dimensions = static_cast<uint32_t>(1 + GetParam() % 4 % 3);
  std::vector<RandomKernel> kernels;
  std::string source = RandomKernel::kHelpers;
  for (int i = 0; i < kKernels; ++i)
    source += kernels.emplace_back(fmt::format("k{}", i), dimensions, random).text;
  const detail::ProgramSummary program = Summarise(source);
  ASSERT_EQ(program.kernels.size(), kernels.size()) << program.failure;

  int bounded = 0;
  int overwritten = 0;
  for (size_t i = 0; i < kernels.size() * kCallsOfEach; ++i) {
    Execution execution(kernels[i / kCallsOfEach], dimensions, random);
    const ArrayFootprint found =
        detail::FindFootprint(program.kernels[i / kCallsOfEach], execution.call()).arguments[0];
    if (execution.undefined()) continue;
    ASSERT_NO_FATAL_FAILURE(execution.Check(found))
        << kernels[i / kCallsOfEach].text << execution.Describe();
    bounded += !found.writes.empty() && found.why_writes_anywhere.empty() ? 1 : 0;
    overwritten += found.overwritten.empty() ? 0 : 1;
  }
  // Knowing nothing would be sound too.
  EXPECT_GT(bounded, kKernels / 2);
  EXPECT_GT(overwritten, kKernels / 2);
}

uint64_t Seeds() {
  const char* const given = std::getenv("CLUTIL_TEST_SEEDS");
  return given != nullptr ? std::stoull(given) : 4;
}

INSTANTIATE_TEST_SUITE_P(Seed, SoundnessTest, testing::Range(uint64_t{0}, Seeds()));

}  // namespace
}  // namespace clutil::test
