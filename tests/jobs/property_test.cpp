// Random graphs from several clients at once give what serial execution gives.

#include "jobs/job_test.hpp"
#include "scheduler/rng.hpp"

namespace clutil::test {
namespace {

constexpr size_t kArrays = 4;
constexpr uint64_t kUnit = 256;

struct Step {
  size_t from;
  size_t to;
  Range indices;
  bool mixes;
  uint32_t salt;

  void Apply(const uint32_t* x, uint32_t* y) const {
    for (uint64_t i = indices.begin; i < indices.end; ++i)
      y[i] = mixes ? y[i] * 31 + x[i] + salt : x[i] ^ salt;
  }
};

class RandomGraphTest : public JobTest, public testing::WithParamInterface<uint64_t> {
 protected:
  Step RandomStep() {
    const size_t from = rng.Below(kArrays);
    const uint64_t begin = rng.Below(kCount / kUnit);
    return {from,
            (from + 1 + rng.Below(kArrays - 1)) % kArrays,
            {kUnit * begin, kUnit * (begin + 1 + rng.Below(kCount / kUnit - begin))},
            rng.Chance(0.7),
            static_cast<uint32_t>(rng.Below(1000))};
  }

  template <class Storage>
  Task Add(Graph& graph, const Step& step, Storage& from, Storage& to) {
    Loop loop = Loop(step.indices.size()).Offset(step.indices.begin);
    if (rng.Chance(0.3)) loop = Chopped(loop, kUnit);
    const Kernel& kernel = step.mixes ? blend : replace;
    const Access in = In(from);
    const Access out = step.mixes ? InOut(to) : Out(to);
    switch (rng.Below(5)) {
      case 0:
        return graph.AddLaunch(loop, kernel, in, out, step.salt);
      case 1:
        return graph.Add(
            loop, [=](Chunk& chunk) { chunk.Launch(kernel, in, out, step.salt); }, in, InOut(to));
      case 2:
        return graph.AddHost(
            "host", [&from, &to, step] { OnHost(step, from, to); }, in, InOut(to));
      default:
        return graph.Add(loop, kernel, in, out, step.salt);
    }
  }

  static void OnHost(const Step& step, Words& from, Words& to) {
    step.Apply(from.data(), to.data());
  }
  static void OnHost(const Step& step, Array<uint32_t>& from, Array<uint32_t>& to) {
    step.Apply(from.Read().data(), to.Write().data());
  }

  /// Returns what the arrays should hold.
  template <class Storage>
  std::vector<Words> Run(std::vector<Storage>& arrays) {
    std::vector expected(kArrays, Words(kCount));
    const std::vector clients{client, Client(runtime, {.weight = 3, .max_jobs = 2}),
                              Client(runtime, {.priority = Priority::kHigh}),
                              Client(runtime, {.rate = 2000})};
    std::vector<Job> jobs;
    for (int job = 0; job < 8; ++job) {
      Graph graph;
      std::vector<Task> tasks;
      std::vector<Step> steps(1 + rng.Below(8));
      for (Step& step : steps) {
        step = RandomStep();
        tasks.push_back(Add(graph, step, arrays[step.from], arrays[step.to]));
        if (tasks.size() > 1 && rng.Chance(0.2))
          tasks.back().After(tasks[rng.Below(tasks.size() - 1)]);
      }
      for (uint64_t repeat = rng.Below(2); repeat < 2; ++repeat) {
        jobs.push_back(clients[rng.Below(clients.size())].Submit(graph));
        for (const Step& step : steps)
          step.Apply(expected[step.from].data(), expected[step.to].data());
      }
    }
    for (const Job& job : jobs) job.Get();
    return expected;
  }

  detail::Rng rng{GetParam()};
};

TEST_P(RandomGraphTest, OnPlainArrays) {
  std::vector arrays(kArrays, Words(kCount));
  const std::vector<Words> expected = Run(arrays);
  EXPECT_EQ(arrays, expected);
}

TEST_P(RandomGraphTest, OnResidentArrays) {
  std::vector<Array<uint32_t>> arrays;
  while (arrays.size() < kArrays) arrays.emplace_back(runtime, kCount);
  const std::vector<Words> expected = Run(arrays);
  for (size_t i = 0; i < kArrays; ++i)
    EXPECT_TRUE(std::ranges::equal(arrays[i].Read(), expected[i])) << i;
}

INSTANTIATE_TEST_SUITE_P(Seed, RandomGraphTest, testing::Range<uint64_t>(0, 10));

}  // namespace
}  // namespace clutil::test
