#include <atomic>
#include <clocale>
#include <clutil/stream.hpp>
#include <cstdio>
#include <fstream>
#include <future>
#include <iostream>
#include <limits>
#include <sstream>

#include "emulator/counters.hpp"
#include "support/loops.hpp"

namespace clutil::test {
namespace {

using testing::ThrowsMessage;

FilterGraph Window() {
  return Filter<int32_t>("window", {.pop = 2, .peek = 3}, "push(peek(0) + peek(1) + peek(2));");
}

FilterGraph Twice() { return Filter<int32_t>("twice", {}, "push(2 * pop());"); }

FilterGraph RunningSum() {
  return Filter<int32_t>("sum", {}, "push(total += pop()); return;").State("total", 0);
}

size_t Ones(std::span<int32_t> room) {
  std::ranges::fill(room, 1);
  return room.size();
}

class StreamTest : public testing::Test {
 protected:
  static Ints Through(const Stream<int32_t>& stream, const Ints& input) {
    Ints output(stream.OutputSize(input.size()));
    stream.Run(input, output);
    return output;
  }

  Runtime runtime{{.patience = Seconds::max()}};
};

TEST_F(StreamTest, DropsOrPadsALastPartialWindowAndSaysSo) {
  const Ints input = Iota(6, 1);
  Ints output(3);
  const StreamReport dropping = Stream<int32_t>(runtime, Window()).Run(input, output);
  EXPECT_THAT(output, ElementsAre(6, 12, 0));
  EXPECT_EQ(dropping.items_out, 2);
  EXPECT_EQ(dropping.dropped, 1);

  const StreamReport padding =
      Stream<int32_t>(runtime, Window(), {.tail = Tail::kPad}).Run(input, output);
  EXPECT_THAT(output, ElementsAre(6, 12, 11));
  EXPECT_EQ(padding.padded, 1);
  EXPECT_THAT((std::ostringstream() << padding).str(), HasSubstr("1 zeros were appended"));
}

TEST_F(StreamTest, EveryRunStartsFromTheInitialStateEvenAtOnce) {
  const Stream<int32_t> stream(runtime, RunningSum(), {.batch = 1});
  auto other = std::async([&] { return Through(stream, Ints(40, 1)); });
  EXPECT_EQ(Through(stream, Ints(50, 1)), Iota(50, 1));
  EXPECT_EQ(other.get(), Iota(40, 1));
  EXPECT_THAT(Through(stream, {}), IsEmpty());
}

TEST_F(StreamTest, ConstantsAndStateKeepTheirExactValues) {
  using Limits = std::numeric_limits<float>;
  const std::vector<cl_float2> table{{{0.1F, -Limits::infinity()}}, {{Limits::max(), -1e-30F}}};
  const auto replay = Filter<cl_float2>("replay", {}, R"(
      if (lowest == LONG_MIN && highest == ULONG_MAX && small == -128)
        push(same(table[counts[99]++ % 2]));)")
                          .Declare("float2 same(float2 x) { return x; }")
                          .Constant("table", table)
                          .Constant("lowest", INT64_MIN)
                          .Constant("highest", UINT64_MAX)
                          .Constant("small", int8_t{-128})
                          .State("counts", Ints(100));
  std::vector<cl_float2> output(2);
  Stream<cl_float2>(runtime, Pipeline({replay, replay}), {.batch = 1})
      .Run(std::vector<cl_float2>(2), output);
  EXPECT_TRUE(
      std::ranges::equal(std::as_bytes(std::span(output)), std::as_bytes(std::span(table))));
}

TEST_F(StreamTest, WideSplitJoinsKeepTheirOrder) {
  const Ints input = Iota(7000);
  const FilterGraph same = Filter<int32_t>("same", {}, "push(pop());");
  EXPECT_EQ(Through({runtime, SplitJoin(RoundRobin(), std::vector(70, same))}, input), input);
}

TEST_F(StreamTest, CompilerErrorsPointIntoTheFilter) {
  const Filter<int32_t> broken("my \"é\" filter", {}, "\xEF\xBB\xBFint a = pop();\r\npush(b);");
  EXPECT_THAT(
      [&] {
        Stream<int32_t>(runtime, Pipeline({Twice(), broken}));
      },
      ThrowsMessage<Error>(HasSubstr("filter my _é_ filter:2:")));
  EXPECT_THAT(
      [&] { Stream<float>(runtime, Twice()); },
      ThrowsMessage<Error>(HasSubstr("\"twice\" pops int, but the Stream's input is float")));
}

TEST_F(StreamTest, BadNamesAndOpenBracesAreBlamedOnTheirFilter) {
  EXPECT_THAT(
      [&] { Stream<int32_t>(runtime, Filter<int32_t>("f", {}, "push(1);").Constant("half", 2)); },
      ThrowsMessage<Error>(HasSubstr("variables of filter f")));
  EXPECT_THAT([&] { Stream<int32_t>(runtime, Filter<int32_t>("f", {}, "if (pop()) { push(1);")); },
              ThrowsMessage<Error>(testing::ContainsRegex("end of filter f.*brace_is_missing")));
}

TEST_F(StreamTest, AMacroNeverTakesAnotherFiltersMeaning) {
  const auto own = [](const std::string& gain) {
    return Filter<int32_t>("own", {},
                           "#ifndef K\n#define K " + gain + "\n#endif\npush(K * pop());");
  };
  EXPECT_THAT(Through({runtime, Pipeline({own("2"), own("3")})}, {1}), ElementsAre(6));
  const auto declared = [](const std::string& gain) {
    return Filter<int32_t>("declared", {}, "push(K * pop());").Declare("#define K " + gain);
  };
  EXPECT_THAT(
      [&] {
        Stream<int32_t>(runtime, Pipeline({declared("2"), declared("3")}));
      },
      ThrowsMessage<Error>(HasSubstr("'K' macro redefined")));
}

TEST_F(StreamTest, MacrosWithOrdinaryNamesChangeOnlyTheUsersCode) {
  std::string macros = "#define float double\n#define int long\n";
  for (const std::string name :
       {"first", "lane", "i", "index", "tape0", "min", "barrier", "get_global_id", "uint", "global",
        "restrict", "always_inline", "atomic_max", "INFINITY"})
    macros.append("#undef ").append(name).append("\n#define ").append(name).append(" 1\n");
  const auto scale = Filter<int32_t>("scale", {}, "push(block * count * first * gain * pop());")
                         .Declare("#define block 2\n" + macros)
                         .Constant("gain", 1.0F);
  StreamOptions options;
  options.build.options = "-Dcount=3 -Dunits=1 -Dbegin=1 -Dend=1 -Dside=1 -Dat0=1";
  const Runtime checking({.check = true});
  for (const Runtime& on : {runtime, checking}) {
    EXPECT_THAT(Through({on, Pipeline({scale, Window(), RunningSum()}), options}, Iota(5, 1)),
                ElementsAre(36, 108));
  }
}

TEST_F(StreamTest, PushTakesOneItemWhateverCommasItHas) {
  std::vector<cl_int2> output(1);
  Stream<int32_t, cl_int2>(
      runtime,
      Filter<int32_t, cl_int2>("pair", {.pop = 2}, "push((int2){peek(0), peek((int2){0, 1}.y)});"))
      .Run(Ints{3, 4}, output);
  EXPECT_THAT(output[0].s, ElementsAre(3, 4));
  EXPECT_THAT([&] { Stream<int32_t>(runtime, Filter<int32_t>("two", {}, "push(pop(), 2);")); },
              Refuses("too many arguments"));
}

TEST_F(StreamTest, ADecimalCommaChangesNoConstant) {
  const Folder folder;
  const std::string command =
      "localedef -i de_DE -f ISO-8859-1 " + (folder.path() / "comma").string();
  // NOLINTNEXTLINE(bugprone-command-processor)
  if (std::system(command.c_str()) != 0) GTEST_SKIP() << "needs the package `locales`";
  const Variable locales("LOCPATH", folder.path());
  ASSERT_NE(std::setlocale(LC_NUMERIC, "comma"), nullptr);
  const auto scale = Filter<float>("scale", {}, "push(gain * pop() + shift[0]);")
                         .Constant("gain", 1.5F)
                         .Constant("shift", std::vector{-0.375F});
  std::vector<float> output(1);
  EXPECT_NO_THROW(Stream<float>(runtime, scale).Run(std::vector{2.0F}, output));
  std::setlocale(LC_NUMERIC, "C");
  EXPECT_THAT(output, ElementsAre(2.625F));
}

TEST_F(StreamTest, NoFilterFiresBeyondItsInput) {
  const auto picky = [](Rates rates) {
    return Filter<int32_t>("picky", rates, R"(
        for (int i = 0; i < peeks; ++i) if (peek(i) != 6) printf("no six\n");
        for (int i = 0; i < pushes; ++i) push(6);)")
        .Constant("peeks", std::max(rates.pop, rates.peek))
        .Constant("pushes", rates.push);
  };
  const Runtime one({.devices = "0", .patience = Seconds::max()});
  const Stream<int32_t> stream(one, Pipeline({picky({.push = 2}), picky({.pop = 3, .push = 2}),
                                              picky({.peek = 3}), picky({}).State("unused", 0)}));
  const auto printed = [&](const Ints& input) {
    testing::internal::CaptureStdout();
    const Ints output = Through(stream, input);
    std::string text = testing::internal::GetCapturedStdout();
    EXPECT_THAT(output, Each(6));
    return text;
  };
  for (const size_t count : {0U, 2U, 4U, 5U, 1001U, 1002U, 1003U})
    EXPECT_EQ(printed(Ints(count, 6)), "") << count;
  EXPECT_THAT(printed({6, 6, 6, 6, 7}), HasSubstr("no six"));
}

TEST_F(StreamTest, AFolderOnStandardInputIsAnError) {
  const Folder folder;
  const Stream<int32_t> stream(runtime, Twice());
  ASSERT_NE(std::freopen(folder.path().c_str(), "r", stdin), nullptr);
  std::ostringstream output;
  EXPECT_THAT([&] { stream.Run(std::cin, output); }, Refuses("cannot be read"));
  ASSERT_NE(std::freopen("/dev/null", "r", stdin), nullptr);
  std::cin.clear();
}

TEST_F(StreamTest, AConstantMayBeNoNumber) {
  const std::vector table{std::numeric_limits<float>::quiet_NaN(), 1.0F};
  const auto filter =
      Filter<int32_t>("nan", {}, "push(isnan(table[pop()]));").Constant("table", table);
  EXPECT_THAT(Through({runtime, filter}, {0, 1}), ElementsAre(1, 0));
}

TEST_F(StreamTest, AFileThatIsTiedOrThrowsAtItsEndIsReadInFull) {
  std::istringstream input(std::string(20000, '\1'));
  std::ostringstream output;
  input.tie(&output);
  input.exceptions(std::ios::failbit | std::ios::badbit);
  Stream<int32_t>(runtime, Twice(), {.batch = 100}).Run(input, output);
  EXPECT_EQ(output.str(), std::string(20000, '\2'));
  EXPECT_EQ(input.tie(), &output);
}

TEST_F(StreamTest, ShowsItsPlanAndSource) {
  const Stream<int32_t> stream(runtime, Pipeline({Twice(), Window(), RunningSum()}));
  EXPECT_THAT(stream.Plan(), HasSubstr("part 0 (twice, window)"));
  EXPECT_THAT(stream.Plan(), HasSubstr("part 1 (sum): 1 units a round; stateful"));
  EXPECT_THAT(stream.GeneratedSource(), HasSubstr("push(2 * pop());"));
}

TEST_F(StreamTest, ReadsAndWritesFilesAndReportsAStrayByte) {
  const Stream<int32_t> stream(runtime, Twice());
  std::istringstream input(std::string(40001, '\1'));
  std::ostringstream output;
  EXPECT_THAT(stream.Run(input, output).notes, ElementsAre(HasSubstr("1 of the 4 bytes")));
  EXPECT_EQ(output.str(), std::string(40000, '\2'));

  std::ifstream missing("/no such file");
  EXPECT_THAT([&] { stream.Run(missing, output); }, ThrowsMessage<Error>(HasSubstr("not open")));
  std::ofstream full("/dev/full");
  EXPECT_THAT([&] { stream.Run(Iota(9), full); }, ThrowsMessage<Error>(HasSubstr("be written")));
}

TEST_F(StreamTest, RefusesASinkThatIsTooShortOrIsTheSource) {
  const Stream<int32_t> stream(runtime, Twice());
  Ints few(9);
  EXPECT_THAT([&] { stream.Run(Iota(10), few); }, ThrowsMessage<Error>(HasSubstr("room for 9")));
  EXPECT_THAT([&] { stream.Run(Ones, few); }, ThrowsMessage<Error>(HasSubstr("room for 9")));
  EXPECT_THAT([&] { stream.Run(few, few); }, ThrowsMessage<Error>(HasSubstr("overlaps")));
  EXPECT_THAT([&] { Stream<int32_t>(runtime, Twice(), {.batch = UINT64_MAX}); },
              ThrowsMessage<Error>(HasSubstr("too large for this graph")));
}

TEST_F(StreamTest, AnEndlessSourceIsHeldBackAndCanBeStopped) {
  std::atomic<uint64_t> read = 0;
  Ints output;
  std::stop_source stop;
  const StreamReport report =
      Stream<int32_t>(runtime, RunningSum(), {.batch = 10})
          .Run([&](std::span<int32_t> room) { return read += room.size(), Ones(room); },
               [&](std::span<const int32_t> items) {
                 EXPECT_LE(read, output.size() + 3 * items.size());
                 output.insert(output.end(), items.begin(), items.end());
                 if (output.size() == 500) stop.request_stop();
               },
               stop.get_token());
  EXPECT_TRUE(report.cancelled());
  EXPECT_EQ(report.items_out, 500);
  EXPECT_EQ(output, Iota(500, 1));
}

TEST_F(StreamTest, ASourceMayWaitForItsOwnResults) {
  Ints output;
  std::atomic<size_t> received = 0;
  size_t sent = 0;
  const auto source = [&](std::span<int32_t> room) -> size_t {
    while (received < sent) received.wait(sent - 1);
    return sent++ < 5 ? Ones(room.first(1)) : 0;
  };
  Stream<int32_t>(runtime, RunningSum()).Run(source, [&](std::span<const int32_t> items) {
    output.insert(output.end(), items.begin(), items.end());
    received += items.size();
    received.notify_one();
  });
  EXPECT_EQ(output, Iota(5, 1));
}

TEST_F(StreamTest, WhatWasReadBeforeTheSourceThrewIsDelivered) {
  const Stream<int32_t> stream(runtime, RunningSum(), {.batch = 10});
  Ints output(25);
  int calls = 0;
  const auto failing = [&](std::span<int32_t> room) {
    if (++calls > 5) throw std::range_error("unplugged");
    return Ones(room.first(5));
  };
  EXPECT_THROW(stream.Run(failing, output), std::range_error);
  EXPECT_EQ(output, Iota(25, 1));
  EXPECT_THROW(stream.Run(Ones, [](auto) { throw std::range_error("full"); }), std::range_error);
}

TEST_F(StreamTest, TheCheckFindsFiltersThatBreakTheirRates) {
  const Runtime checking({.check = true});
  const auto run = [&](const char* body) {
    Through({checking, Pipeline({Twice(), Filter<int32_t>("odd", {}, body)})}, Iota(100));
  };
  EXPECT_THAT([&] { run("push(peek(1));"); },
              ThrowsMessage<Error>(HasSubstr("\"odd\" reads outside")));
  EXPECT_THAT([&] { run("push(pop()); if (peek(-1) == 50) push(0);"); },
              ThrowsMessage<Error>(HasSubstr("\"odd\" does not push the 1 items")));
}

using EmulatedStreamTest = StreamTest;

// The check runs every variant, and compares them.
TEST_F(EmulatedStreamTest, ThePrefetchingVariantAgreesWithTheOthers) {
  const Runtime checking({.check = true, .patience = Seconds::max()});
  const FilterGraph graph =
      Pipeline({Twice(), SplitJoin(Duplicate(), {Window(), Window()}), Window()});
  const Stream<int32_t> stream(checking, graph, {.batch = 50000});
  EXPECT_THAT(stream.GeneratedSource(), HasSubstr("stream_part0_prefetch"));
  const Ints output = Through(stream, Iota(30011));
  for (int32_t i = 0; i < std::ssize(output); ++i)
    ASSERT_EQ(output[static_cast<size_t>(i)], 36 * i + 30);
}

TEST_F(EmulatedStreamTest, TapesBetweenStatelessPartsStayOnTheDevice) {
  const Runtime gpu({.devices = "1"});
  Ints output(8192);
  const StreamReport report =
      Stream<int32_t>(gpu, Pipeline(std::vector(3, Twice())), {.fuse = false})
          .Run(Ints(output.size(), 1), output);
  EXPECT_THAT(output, Each(8));
  const emulator::Counters counters = emulator::CountersOf(gpu.devices()[0].id()).value();
  EXPECT_GE(counters.items, 3 * output.size());
  EXPECT_EQ(report.parts[1].devices[0].bytes_up + report.parts[1].devices[0].bytes_down, 0);
}

using FaultyStreamTest = StreamTest;

TEST_F(FaultyStreamTest, StateMovesOnFromADeviceThatFails) {
  runtime = Runtime({.patience = Seconds(0.05)});
  const Stream<int32_t> stream(runtime, Pipeline({RunningSum(), Twice(), RunningSum()}),
                               {.batch = 50});
  Ints output(2000);
  const StreamReport report = stream.Run(Ints(output.size(), 1), output);
  for (int32_t i = 0; i < 2000; ++i) ASSERT_EQ(output[static_cast<size_t>(i)], (i + 1) * (i + 2));
  EXPECT_FALSE(std::ranges::all_of(report.parts, [](auto& part) { return part.failures.empty(); }));
}

}  // namespace
}  // namespace clutil::test
