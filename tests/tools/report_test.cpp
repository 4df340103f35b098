#include "report/svg.hpp"
#include "support/loops.hpp"
#include "trace_report/advice.hpp"
#include "trace_report/page.hpp"
#include "trace_report/summary.hpp"

namespace clutil::test {
namespace {

using testing::AllOf, testing::Not, tools::TimeSpent, tools::Trace;

Trace Sample() { return tools::ReadTraceFile(CLUTIL_FORMATS "/trace_v1.json"); }

std::vector<double> Parts(const TimeSpent& time) {
  return {time.work.count(), time.start.count(), time.transfers.count(), time.idle.count(),
          time.tail.count()};
}

ChunkRecord Ran(size_t device, Range range, double begin, double end) {
  return {.device = device,
          .range = range,
          .kernel = {Seconds(begin), Seconds(end), Seconds(end - begin)}};
}

Trace Of(const char* policy, double seconds, std::vector<ChunkRecord> chunks) {
  return {{{.policy = policy,
            .range = {0, 1000},
            .devices = {{"a"}, {"b"}},
            .chunks = std::move(chunks),
            .ended = true,
            .time = Seconds(seconds)}}};
}

std::vector<std::string> AdviceOn(const Trace& trace) { return Advise(SeriesOf(trace).at(0)); }

TEST(LossesTest, EachMomentCountsOnceAndDevicesCountByTheirSpeed) {
  const tools::Losses losses = tools::LossesOf(Sample().loops[0]);
  EXPECT_THAT(Parts(losses.devices[0].time), ElementsAre(0.5, 0.125, 0, 0, 0.375));
  EXPECT_THAT(Parts(losses.devices[1].time), ElementsAre(0.5, 0.125, 0.375, 0, 0));
  EXPECT_THAT(Parts(losses.time),
              testing::Pointwise(testing::DoubleNear(1e-12),
                                 {0.5, 0.125, 0.375 * 0.75, 0.0, 0.375 * 0.25}));
}

TEST(LossesTest, ATransferBehindAKernelIsFreeAndAGapIsIdle) {
  Trace trace = Of("pina", 8, {Ran(0, {0, 500}, 0, 2), Ran(0, {500, 1000}, 4, 8)});
  trace.loops[0].chunks[1].upload = {Seconds(1), Seconds(3), Seconds(2)};
  EXPECT_THAT(Parts(tools::LossesOf(trace.loops[0]).time), ElementsAre(6, 0, 1, 1, 0));
}

TEST(SeriesTest, RunsOfOneLoopAreSummedAndTheCostliestComesFirst) {
  Trace trace = Of("static", 5, {Ran(0, {0, 1000}, 0, 1)});
  for (const double seconds : {3, 1, 2})
    trace.loops.push_back(Of("pina", seconds, trace.loops[0].chunks).loops[0]);
  const std::vector<tools::Series> all = SeriesOf(trace);
  ASSERT_EQ(all.size(), 2);
  EXPECT_EQ(all[0].losses.time.total(), Seconds(6));
  EXPECT_EQ(all[0].median, 2);
  EXPECT_EQ(all[0].slowest, 0);
}

TEST(AdviceTest, NamesTheLossTheDeviceAndTheRemedy) {
  EXPECT_THAT(
      AdviceOn(Of("static", 4, {Ran(0, {0, 500}, 0, 4), Ran(1, {500, 1000}, 0, 1)})),
      ElementsAre(AllOf(HasSubstr("Tail"), HasSubstr("b finishes 3.00 s"), HasSubstr("=pina"))));
  EXPECT_THAT(AdviceOn(Of("pina", 4, {Ran(0, {0, 1000}, 0, 4)})),
              ElementsAre(HasSubstr("faster kernel")));
  EXPECT_THAT(AdviceOn(Of("pina", 4, {Ran(0, {0, 1000}, 2, 4)})).at(0),
              HasSubstr("first run waited 2.00 s"));
  EXPECT_THAT(
      AdviceOn(Of("dynamic", 4, {Ran(0, {0, 1}, 0, 1e-4), Ran(0, {1, 2}, 4 - 1e-4, 4)})).at(0),
      HasSubstr("larger chunks"));
  EXPECT_THAT(AdviceOn(Sample()), ElementsAre("Note: a note", HasSubstr("gpu waits for its link"),
                                              HasSubstr("Start"), HasSubstr("Tail")));
  EXPECT_THAT(AdviceOn(Of("pina", 4, {})), ElementsAre("No chunk finished."));
}

TEST(AdviceTest, ADeviceThatFailedIsNoTailAndExplainsTheOthersWaits) {
  Trace trace = Of("pina", 4, {Ran(0, {0, 500}, 0, 4), Ran(1, {500, 1000}, 0, 1)});
  trace.loops[0].devices[1].left_out = "it hung";
  trace.loops[0].failures = 1;
  EXPECT_THAT(AdviceOn(trace), ElementsAre(HasSubstr("100.0%"), "b was left out: it hung."));
  trace.loops[0].time *= 2;
  EXPECT_THAT(AdviceOn(trace).at(0), HasSubstr("Tail, 50.0%: The devices may have waited"));
}

// Five steps of two loops over `Array`s, of which the second has its border here.
Trace Solver(uint64_t border) {
  Trace trace = Of("pina", 1, {});
  for (int call = 0; call < 10; ++call) {
    const uint64_t cut = call % 2 == 0 ? 500 : border;
    tools::TracedLoop loop =
        Of("pina", 4, {Ran(0, {0, cut}, 2, 4), Ran(1, {cut, 1000}, 2, 4)}).loops[0];
    loop.name = call % 2 == 0 ? "h" : "e";
    loop.resident = true;
    loop.chunks[0].upload = {Seconds(1), Seconds(2), Seconds(1)};
    loop.chunks[0].bytes_up = loop.chunks[0].bytes_down = 100;
    trace.loops.push_back(loop);
  }
  return trace;
}

TEST(StepsTest, LoopsThatTakeTurnsAreSummedByStep) {
  const tools::Steps steps = StepsOf(Solver(750)).value();
  EXPECT_THAT(steps.loops, ElementsAre("h", "e"));
  EXPECT_EQ(steps.count, 5);
  EXPECT_EQ(steps.time, Seconds(8));
  EXPECT_EQ(steps.bytes, 400);
  EXPECT_THAT(Advise(steps), ElementsAre(HasSubstr("50.0% of the indices change device")));
  EXPECT_THAT(Advise(StepsOf(Solver(500)).value()), IsEmpty());
  EXPECT_FALSE(StepsOf(Sample()));
}

TEST(AdviceTest, AProgramIsNotToldToDoWhatItDoes) {
  EXPECT_THAT(AdviceOn(Solver(750)), testing::Contains(HasSubstr("change device")));
  Trace trace = Solver(500);
  EXPECT_THAT(AdviceOn(trace), Each(AllOf(Not(HasSubstr("in an Array")), Not(HasSubstr("Reuse")))));
  for (uint64_t id = 0; tools::TracedLoop & loop : trace.loops) loop.runtime = id++;
  EXPECT_THAT(AdviceOn(trace), testing::Contains(HasSubstr("Reuse the Runtime")));
}

TEST(ReportTextTest, NamesStayText) {
  Trace trace = Sample();
  trace.loops[0].name = trace.loops[0].devices[0].name = "</script><b>&\x1b[2J@DATA@";
  const std::vector<tools::Series> all = SeriesOf(trace);
  EXPECT_THAT(Page("<b>", "", all), AllOf(Not(HasSubstr("<b>")), HasSubstr("[2J@DATA@")));
  EXPECT_THAT(TimelineSvg(trace.loops[0]), HasSubstr("&lt;/script&gt;&lt;b&gt;&amp; [2J"));
  EXPECT_THAT(SummaryText(all), Not(HasSubstr("\x1b")));
}

TEST(TimelineSvgTest, ReplacesWhatXmlForbids) {
  Trace trace = Sample();
  // Then a surrogate, an overlong form, Latin-1, and a character that is cut short.
  trace.loops[0].name = "é\U0001F600\xEF\xBF\xBF\xEF\xBF\xBE|\xED\xA0\x80|\xC0\xBC|\xE9t\1\xE2\x82";
  EXPECT_THAT(
      TimelineSvg(trace.loops[0]),
      HasSubstr(">é\U0001F600\uFFFD\uFFFD|\uFFFD\uFFFD\uFFFD|\uFFFD\uFFFD|\uFFFDt \uFFFD\uFFFD: "));
}

TEST(TimelineSvgTest, StaysSmallHoweverManyChunksThereAre) {
  Trace trace = Of("dynamic", 1e5, {});
  trace.loops[0].range.end = 100000;
  for (uint64_t i = 0; i < 100000; ++i) {
    const auto time = static_cast<double>(i);
    trace.loops[0].chunks.push_back(Ran(i % 2, {i, i + 1}, time, time + 1));
  }
  EXPECT_LT(TimelineSvg(trace.loops[0]).size(), 50000);
}

}  // namespace
}  // namespace clutil::test
