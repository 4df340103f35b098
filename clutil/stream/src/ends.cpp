#include "stream/ends.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <iostream>

#include "threads/task_queue.hpp"

namespace clutil::detail::stream {
namespace {

// A read from a file waits until it has all that it asks for: this is 0.1 s of a CD's sound.
constexpr size_t kReadBytes = 16 << 10;

}  // namespace

SourceReader::SourceReader(const StreamInput& input, size_t item_bytes)
    : input_(input), item_bytes_(item_bytes) {
  if (input.file != nullptr && input.file->fail())
    throw Error("the stream's input file is not open, or has failed");
  if (input.file != nullptr) tied_ = input.file->tie(nullptr);
  if (tied_ != nullptr) tied_->flush();
}

SourceReader::~SourceReader() {
  if (tied_ != nullptr) input_.file->tie(tied_);
}

void SourceReader::ServeDuring(const std::function<void()>& loads, const std::stop_token& stop) {
  if (in_memory()) return loads();
  TaskQueue loader;
  loader.Post([&] {
    loads();
    inbox_.Close();
  });
  const auto read = [&](std::span<std::byte> room) -> size_t {
    try {
      return ReadSome(room) * item_bytes_;
    } catch (...) {
      error_ = std::current_exception();
      return 0;
    }
  };
  try {
    inbox_.Fill(read, stop);
  } catch (...) {
    error_ = std::current_exception();
    inbox_.Close();
  }
}

void SourceReader::Load(TapeBuffer& tape_buffer, Range left_over, uint64_t wanted, bool exact,
                        const std::stop_token& stop) {
  if (in_memory()) {
    const uint64_t all = input_.memory.size() / item_bytes_;
    items_ = std::min(all, items_ + wanted);
    ended_ = items_ == all;
    return tape_buffer.Borrow(
        input_.memory.first(items_ * item_bytes_).subspan(left_over.begin * item_bytes_));
  }
  tape_buffer.Reserve(left_over.size() + wanted);
  const auto all = tape_buffer.Lend({0, left_over.size() + wanted}, /*write=*/true);
  std::ranges::copy(kept_, all.begin());
  const Inbox::Taken taken = inbox_.Take(all.subspan(kept_.size()), exact, stop);
  items_ += taken.bytes / item_bytes_;
  ended_ = taken.last;
}

size_t SourceReader::ReadSome(std::span<std::byte> room) {
  if (input_.read) {
    const size_t wanted = room.size() / item_bytes_;
    const size_t count = input_.read(room.data(), wanted);
    if (count <= wanted) return count;
    throw Error(fmt::format("the stream's source gave {} items when asked for {}", count, wanted));
  }
  try {
    input_.file->read(reinterpret_cast<char*>(room.data()),
                      static_cast<std::streamsize>(std::min(room.size(), kReadBytes)));
  } catch (const std::ios::failure&) {
    if (!input_.file->eof()) throw;
  }
  // Through C's stdio, `std::cin` takes an error, such as that of a folder, for the end.
  const bool stdin_failed = input_.file->rdbuf() == std::cin.rdbuf() && std::ferror(stdin) != 0;
  if (input_.file->bad() || stdin_failed) throw Error("the stream's input file cannot be read");
  const auto bytes = static_cast<size_t>(input_.file->gcount());
  stray_bytes_ += bytes % item_bytes_;
  return bytes / item_bytes_;
}

void SourceReader::Pad(TapeBuffer& tape_buffer, uint64_t begin, uint64_t end) const {
  tape_buffer.Reserve(end - begin);
  const auto all = tape_buffer.Lend({0, end - begin}, /*write=*/true);
  if (in_memory()) std::ranges::copy(input_.memory.subspan(begin * item_bytes_), all.begin());
  std::ranges::fill(all.subspan((items_ - begin) * item_bytes_), std::byte{});
}

void SourceReader::Keep(const TapeBuffer& tape_buffer, const Stretch& stretch) {
  if (in_memory()) return;
  const auto rest =
      tape_buffer.Lend({stretch.kept - stretch.begin, stretch.size()}, /*write=*/false);
  kept_.assign(rest.begin(), rest.end());
}

void SinkWriter::RequireRoom(uint64_t items) const {
  if (output_.file != nullptr && output_.file->fail())
    throw Error("the stream's output file is not open, or cannot be written");
  if (!in_memory() || items <= output_.memory.size() / item_bytes_) return;
  throw Error(
      fmt::format("the stream gives at least {} items, but its sink has room for {}; size "
                  "it with Stream::OutputSize",
                  items, output_.memory.size() / item_bytes_));
}

void SinkWriter::Prepare(TapeBuffer& tape_buffer, const Stretch& stretch, uint64_t limit) const {
  if (in_memory() && stretch.end <= std::min(limit, output_.memory.size() / item_bytes_))
    return tape_buffer.Borrow(
        output_.memory.subspan(stretch.begin * item_bytes_, stretch.size() * item_bytes_));
  tape_buffer.Reserve(stretch.size());
}

void SinkWriter::Deliver(const TapeBuffer& tape_buffer, const Stretch& stretch, uint64_t limit) {
  const Range wanted{stretch.begin, std::min(stretch.end, limit)};
  if (wanted.empty()) return;
  const auto bytes = tape_buffer.Lend({0, wanted.size()}, /*write=*/false);
  if (output_.write) output_.write(bytes.data(), wanted.size());
  if (output_.file != nullptr)
    output_.file->write(reinterpret_cast<const char*>(bytes.data()), std::ssize(bytes)).flush();
  RequireRoom(wanted.end);
  if (in_memory() && !tape_buffer.borrowed())
    std::ranges::copy(bytes, output_.memory.subspan(wanted.begin * item_bytes_).begin());
  items_ = wanted.end;
}

}  // namespace clutil::detail::stream
