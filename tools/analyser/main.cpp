// usage: clutil-analyser FILE.bc
// Writes the summaries of a program's kernels to standard output. It is a process of its own
// because a second copy of LLVM beside a driver's crashes.

#include <llvm-c/BitReader.h>

#include <iostream>

#include "analyser/summarise.hpp"

namespace {

LLVMModuleRef ReadModule(const char* path) {
  LLVMMemoryBufferRef bytes = nullptr;
  LLVMModuleRef module = nullptr;
  char* problem = nullptr;
  if (LLVMCreateMemoryBufferWithContentsOfFile(path, &bytes, &problem) != 0)
    throw std::runtime_error(problem);
  if (LLVMParseBitcodeInContext2(LLVMContextCreate(), bytes, &module) != 0)
    throw std::runtime_error("the file is not bitcode");
  return module;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    if (argc != 2) throw std::runtime_error("give one file of bitcode");
    std::cout << clutil::analyser::EncodeSummaries(
        clutil::analyser::Summarise(ReadModule(argv[1])));
    return 0;
  } catch (const std::exception& error) {
    std::cerr << "error: " << error.what() << '\n';
    return 1;
  }
}
