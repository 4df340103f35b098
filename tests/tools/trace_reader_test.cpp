#include "trace_report/trace_reader.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <sstream>

#include "support/loops.hpp"

namespace clutil::test {
namespace {

std::string SampleText() { return Contents(CLUTIL_FORMATS "/trace_v1.json"); }

tools::Trace Decode(const std::string& text) {
  std::istringstream in(text);
  return tools::ReadTrace(in);
}

std::string Encode(const tools::Trace& trace) {
  detail::TraceEncoder encoder;
  std::string text = detail::TraceEncoder::Start();
  for (const tools::TracedLoop& loop : trace.loops) encoder.Encode(loop, text);
  if (trace.cut) text += detail::TraceEncoder::Cut();
  return text.append(detail::kTraceEnd);
}

TEST(TraceReaderTest, VersionOneOpensWhole) {
  const tools::Trace trace = Decode(SampleText());
  ASSERT_EQ(trace.loops.size(), 1);
  EXPECT_EQ(trace.loops[0].time, Seconds(1));
  EXPECT_EQ(trace.loops[0].chunks.at(1).upload.begin, Seconds(0.25));
  EXPECT_EQ(Encode(trace), SampleText());
}

TEST(TraceReaderTest, AByteOrderMarkCrlfAndOtherProgramsEventsChangeNothing) {
  std::string text = "\xEF\xBB\xBF" + boost::replace_all_copy(SampleText(), "\n", "\r\n");
  boost::replace_last(text, "]}", R"(,{"ph":"i","name":"mine"}],"other":[[{"a":1}]]})");
  EXPECT_EQ(Encode(Decode(text)), SampleText());
}

TEST(TraceReaderTest, EveryTruncationIsRefusedWithItsPlace) {
  const std::string text = SampleText();
  for (size_t length = 0; length + 2 < text.size(); length += 7) {
    EXPECT_THAT([&] { Decode(text.substr(0, length)); }, Refuses("line", "column")) << length;
  }
}

TEST(TraceReaderTest, AWrongEventIsNamed) {
  const auto with = [](const char* before, const char* after) {
    return [=] { Decode(boost::replace_first_copy(SampleText(), before, after)); };
  };
  EXPECT_THAT(with(R"("version":1)", R"("version":2)"), Refuses("later release"));
  EXPECT_THAT(with("clutil_trace", "other"), Refuses("event 1", "clutil"));
  EXPECT_THAT(with(R"("device":0)", R"("device":2)"), Refuses("event 8", "device"));
  EXPECT_THAT(with(R"("dur":500000)", R"("dur":-1)"), Refuses("event 8", "dur"));
  EXPECT_THAT(with(R"("policy")", R"("plan")"), Refuses("event 6", "policy", "missing"));
  EXPECT_THAT(with(R"("ph":"B")", R"("ph":"b")"), Refuses("event 8", "not begun"));
  EXPECT_THAT(with("[0.5,1.5]", "[[[[0.5]]]]"), Refuses("event 15", "deeply"));
  EXPECT_THAT([] { Decode("{}"); }, Refuses("traceEvents"));
  EXPECT_THAT([] { Decode("[1]"); }, Refuses("not a trace"));
}

TEST(TraceReaderTest, AnOversizedFileIsRefusedByName) {
  const Folder folder;
  const auto file = folder.Write("huge.json", "");
  std::filesystem::resize_file(file, detail::kMostTraceBytes + 1);
  EXPECT_THAT([&] { tools::ReadTraceFile(file); }, Refuses("huge.json", "larger"));
}

std::string WithEvent(const std::string& arguments) {
  return boost::replace_last_copy(SampleText(), "]}",
                                  R"(,{"ph":"i","args":[)" + arguments + "]}]}");
}

std::string Repeated(const std::string& value, size_t count) {
  std::string text = value;
  while (--count > 0) (text += ',') += value;
  return text;
}

TEST(TraceReaderTest, AnEventMayHaveOnlySoManyObjectsAndValues) {
  EXPECT_EQ(Encode(Decode(WithEvent(Repeated("{}", 99998)))), SampleText());
  EXPECT_THAT([] { Decode(WithEvent(Repeated("{}", 99999))); },
              Refuses("event 17", "100000 objects"));
  EXPECT_THAT([] { Decode(WithEvent(Repeated("0", 2000000))); },
              Refuses("event 17", "2000000 values"));
}

TEST(TraceReaderTest, ALongEventIsRefusedBeforeItsEnd) {
  std::istringstream in(WithEvent('"' + std::string(size_t{17} << 20, 'x') + '"'));
  EXPECT_THAT([&] { tools::ReadTrace(in); }, Refuses("event 17", "16777216 bytes"));
  EXPECT_EQ(in.get(), 'x');
}

TEST(TraceEncoderTest, EventsThatOverlapGetTracksOfTheirOwn) {
  tools::Trace trace = Decode(SampleText());
  trace.loops.push_back(trace.loops[0]);
  trace.loops[1].id = 1;
  const std::string text = Encode(trace);
  EXPECT_THAT(text, testing::AllOf(HasSubstr(R"("tid":100007)"), HasSubstr(R"("tid":200005)")));
  EXPECT_EQ(Decode(text).loops.at(1).chunks.size(), 2);
}

}  // namespace
}  // namespace clutil::test
