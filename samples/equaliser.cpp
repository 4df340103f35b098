// A stream over raw sound: signed 16-bit samples in the host's byte order.
//
//   sox in.wav -t s16 -c 2 -r 44100 - | equaliser --channels 2 --gains 6,3,0,0,-3,-6 |
//     sox -t s16 -c 2 -r 44100 - out.wav

#include "equaliser.hpp"

#include <fstream>
#include <iostream>

#include "sample.hpp"

namespace {

template <class File>
void Open(File& file, const std::filesystem::path& path) {
  if (path == "-") return;
  file.open(path, std::ios::binary);
  if (!file) throw std::system_error(errno, std::generic_category(), path);
}

void Equalise(const clutil::Runtime& runtime, const samples::Flags& flags) {
  std::ifstream input;
  std::ofstream output;
  const bool piped = flags.input.empty() || flags.input == "-";
  // A folder opens like a file, and fails only once the output has been emptied.
  if (std::error_code ignored;
      std::filesystem::is_directory(piped ? "/dev/stdin" : flags.input, ignored))
    throw std::system_error(EISDIR, std::generic_category(),
                            piped ? "standard input" : flags.input.string());
  if (!piped) Open(input, flags.input);

  const std::vector channels(flags.channels, samples::Equaliser(flags.gains, flags.size));
  const clutil::Stream<int16_t> stream(
      runtime, flags.channels == 1 ? channels[0] : SplitJoin(clutil::RoundRobin(), channels),
      {.tail = clutil::Tail::kPad});
  Open(output, flags.output);
  std::cerr << stream.Plan()
            << stream.Run(input.is_open() ? input : std::cin,
                          output.is_open() ? output : std::cout);
}

}  // namespace

int main(int argc, char** argv) {
  return samples::Main(argc, argv, "Equalises raw 16-bit sound with a bank of FIR filters.",
                       {.size = 63,
                        .size_means = "Samples that a filter reads to either side",
                        .largest_size = 1023,
                        .input_means = "Raw sound; standard input by default",
                        .output = "-",
                        .gains = {6, 3, 0, 0, -3, -6}},
                       Equalise);
}
