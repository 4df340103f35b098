#include "virtual_device/program_binary.hpp"

#include <fmt/core.h>

#include <charconv>

#include "clutil/devices/error.hpp"

namespace virtual_device {
namespace {

using clutil::detail::SourceTree;

constexpr std::string_view kFirstLine = "clutil program 1\n";
constexpr std::pair<cl_program_binary_type, std::string_view> kTypes[] = {
    {CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT, "object"},
    {CL_PROGRAM_BINARY_TYPE_LIBRARY, "library"},
    {CL_PROGRAM_BINARY_TYPE_EXECUTABLE, "executable"}};

std::string Field(std::string_view name, std::string_view value) {
  return fmt::format("{} {}\n{}\n", name, value.size(), value);
}

// Removes the next field if it is whole and has this name.
std::optional<std::string> TakeField(std::string_view& rest, std::string_view name) {
  if (!rest.starts_with(std::string(name) + ' ')) return std::nullopt;
  size_t size = 0;
  const auto [end, error] =
      std::from_chars(rest.data() + name.size() + 1, rest.data() + rest.size(), size);
  const std::string_view after = rest.substr(static_cast<size_t>(end - rest.data()));
  if (error != std::errc() || after.size() < 2 || size > after.size() - 2) return std::nullopt;
  if (after[0] != '\n' || after[size + 1] != '\n') return std::nullopt;
  rest = after.substr(size + 2);
  return std::string(after.substr(1, size));
}

}  // namespace

std::string ProgramBinary::Encode() const {
  std::string bytes(kFirstLine);
  for (const auto& [kind, name] : kTypes) {
    if (kind == type) bytes += Field("type", name);
  }
  bytes += Field("options", source.options());
  for (const SourceTree::Path& folder : source.include_dirs())
    bytes += Field("folder", folder.native());
  for (const auto& [path, text] : source.files())
    bytes += Field("path", path.native()) + Field("file", text);
  return bytes + Field("source", source.text());
}

std::optional<ProgramBinary> ProgramBinary::Decode(std::string_view bytes) try {
  if (!bytes.starts_with(kFirstLine)) return std::nullopt;
  bytes.remove_prefix(kFirstLine.size());
  const std::string type = TakeField(bytes, "type").value();
  clutil::BuildOptions options{TakeField(bytes, "options").value()};
  while (const auto folder = TakeField(bytes, "folder")) options.include_dirs.emplace_back(*folder);
  SourceTree::Files files;
  while (const auto path = TakeField(bytes, "path"))
    files[*path] = TakeField(bytes, "file").value();
  const std::string text = TakeField(bytes, "source").value();
  for (const auto& [kind, name] : kTypes) {
    if (name == type) return ProgramBinary{kind, SourceTree::OfText(text, options, files)};
  }
  return std::nullopt;
} catch (const std::bad_optional_access&) {
  return std::nullopt;
} catch (const clutil::Error&) {
  return std::nullopt;
}

}  // namespace virtual_device
