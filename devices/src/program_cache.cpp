#include "devices/program_cache.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "devices/calls.hpp"
#include "devices/digest.hpp"
#include "devices/quirks.hpp"

namespace clutil::detail {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DataType, size, alignment, number, lane_size)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Parameter, name, kind, type_name, qualifiers, read_only,
                                   restricted, type)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Signature, name, parameters, required_group, local_bytes,
                                   other_attributes)

namespace {

using Json = nlohmann::json;

// Part of every key, so that entries of another layout are simply never found.
constexpr int kLayout = 4;
// Thousands of typical binaries.
constexpr uint64_t kCapacityBytes = uint64_t{512} << 20;

std::string Key(const DeviceInfo& device, std::string_view recipe) {
  return fmt::format("{}\n{}\n{}\n{}\n{}\n{}\n{}\n{}\n{}\n{}", kLayout, device.platform_name,
                     device.platform_version, device.vendor, device.name, device.version,
                     device.driver_version, device.extensions, OptionsFromEnvironment(), recipe);
}

// Drivers crash on a damaged binary, so none reaches them unchecked. The key is in the sum as well,
// so that a sound entry under the wrong name fails too.
std::string Checksum(std::string_view key, std::string_view payload) {
  return Digest(std::string(key).append(payload));
}

std::string Label(const DeviceInfo& device, const BuiltProgram& built) {
  std::string label = device.name + ':';
  for (const Signature& kernel : built.signatures) label += ' ' + kernel.name;
  return label;
}

std::vector<uint8_t> BinaryOf(cl_program program) {
  const auto sizes = QueryList<size_t>(clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES);
  // An adopted context may hold other devices, for which nothing was built.
  const auto built = std::ranges::max_element(sizes);
  if (built == sizes.end() || *built == 0) return {};
  std::vector<uint8_t> binary(*built);
  std::vector<uint8_t*> places(sizes.size());
  places[static_cast<size_t>(built - sizes.begin())] = binary.data();
  Check(clGetProgramInfo(program, CL_PROGRAM_BINARIES, places.size() * sizeof(uint8_t*),
                         places.data(), nullptr),
        "read a program binary");
  return binary;
}

Handle<cl_program> FromBinary(const Device& device, const std::vector<uint8_t>& binary) {
  cl_device_id id = device.id();
  const size_t size = binary.size();
  const uint8_t* bytes = binary.data();
  auto program = Create("load a program binary", clCreateProgramWithBinary, device.context(), 1U,
                        &id, &size, &bytes, nullptr);
  Check(clBuildProgram(program.get(), 1, &id, nullptr, nullptr, nullptr), "build a program binary");
  return program;
}

}  // namespace

std::string PackEntry(std::string_view key, const CacheEntry& entry) {
  std::string payload = entry.label.substr(0, entry.label.find('\n')) + '\n';
  Json::to_cbor({{"signatures", entry.signatures},
                 {"binary", Json::binary(entry.binary)},
                 {"macros", entry.macros},
                 {"generated", entry.generated}},
                payload);
  return Checksum(key, payload) + '\n' + payload;
}

std::optional<CacheEntry> UnpackEntry(std::string_view key, std::string_view bytes) {
  const size_t newline = bytes.find('\n');
  if (newline == std::string_view::npos) return std::nullopt;
  const std::string_view payload = bytes.substr(newline + 1);
  if (bytes.substr(0, newline) != Checksum(key, payload)) return std::nullopt;
  try {
    const Json json = Json::from_cbor(payload.substr(payload.find('\n') + 1));
    return CacheEntry{json.at("binary").get_binary(), json.at("signatures"),
                      std::string(LabelOfEntry(bytes)), json.at("macros"), json.at("generated")};
  } catch (const Json::exception&) {
    return std::nullopt;
  }
}

std::string_view LabelOfEntry(std::string_view bytes) {
  bytes.remove_prefix(bytes.find('\n') + 1);
  return bytes.substr(0, bytes.find('\n'));
}

CacheFolder ProgramFolder(const std::filesystem::path& cache_dir) {
  return {cache_dir.empty() ? cache_dir : cache_dir / "programs", ".program", kCapacityBytes};
}

std::optional<CacheEntry> ProgramCache::LoadEntry(std::string_view key) const {
  try {
    return UnpackEntry(key, folder_.Load(key, kCapacityBytes).value_or(""));
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::optional<BuiltProgram> ProgramCache::Load(const Device& device,
                                               std::string_view recipe) const {
  std::optional<CacheEntry> entry = LoadEntry(Key(device.info(), recipe));
  if (!entry) return std::nullopt;
  try {
    return BuiltProgram{
        entry->binary.empty() ? Handle<cl_program>() : FromBinary(device, entry->binary),
        std::move(entry->signatures), std::move(entry->macros), std::move(entry->generated)};
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::optional<std::string> ProgramCache::LoadBytes(std::string_view key) const {
  const std::optional<CacheEntry> entry = LoadEntry(key);
  if (!entry) return std::nullopt;
  return std::string(entry->binary.begin(), entry->binary.end());
}

void ProgramCache::StoreBytes(std::string_view key, std::string_view bytes,
                              std::string label) const {
  folder_.Store(key, PackEntry(key, {{bytes.begin(), bytes.end()}, {}, std::move(label)}));
  folder_.Trim();
}

void ProgramCache::Store(const Device& device, std::string_view recipe, const BuiltProgram& built,
                         bool with_binary) const {
  if (!folder_.enabled()) return;
  try {
    const CacheEntry entry{with_binary ? BinaryOf(built.program.get()) : std::vector<uint8_t>(),
                           built.signatures, Label(device.info(), built), built.macros,
                           built.generated};
    const std::string key = Key(device.info(), recipe);
    folder_.Store(key, PackEntry(key, entry));
    folder_.Trim();
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): this driver gives no binaries
  }
}

}  // namespace clutil::detail
