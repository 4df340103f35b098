#include "virtual_device/transfers.hpp"

#include <algorithm>
#include <cstring>

#include "clutil/parallel_for.hpp"
#include "transfer_kernels.hpp"
#include "virtual_device/machine.hpp"

namespace virtual_device {
namespace {

// Fewer bytes go to the host and back in less time than a loop takes to start.
constexpr uint64_t kLeastBytesForLoop = 256 << 10;
// As in transfers.cl. Every pattern's size divides it.
constexpr size_t kLongestPattern = 128;

struct TransferKernels {
  explicit TransferKernels(const clutil::Program& program, detail::DataType type)
      : copy(program.GetKernel("clutil_copy")),
        fill(program.GetKernel("clutil_fill")),
        element(type) {}

  detail::Argument ArrayOf(const Part& part) const {
    detail::ArrayArgument array = part.memory->storage->Describe();
    array.mode = Mode::kUnstated;
    array.type = element;
    return array;
  }
  detail::Argument StartOf(const Part& part) const {
    return detail::Describe(cl_ulong{part.region.first / element.size});
  }

  clutil::Kernel copy;
  clutil::Kernel fill;
  detail::DataType element;
};

template <class Element>
const TransferKernels& KernelsOf(const char* options) {
  static const auto& made =
      *new TransferKernels(Machine::Get().runtime().Compile(kernels::kTransfers, {options}),
                           detail::DataTypeOf<Element>());
  return made;
}

// `bits` has those of every offset and size.
const TransferKernels& KernelsFor(uint64_t bits) {
  return bits % sizeof(cl_uint) == 0 ? KernelsOf<cl_uint>("-DELEMENT=uint")
                                     : KernelsOf<cl_uchar>("-DELEMENT=uchar");
}

bool IsBetterOnDevices(const Part& part) {
  return part.region.dense() && part.region.bytes() >= kLeastBytesForLoop &&
         !part.memory->storage->IsAtHome(part.region);
}

std::byte* Lend(const Part& part, Mode mode) {
  return part.memory->storage->Lend(part.region, mode);
}

void Copy(const Part& from, const Part& to) {
  if (!IsBetterOnDevices(from) || !to.region.dense()) {
    const std::byte* const source = Lend(from, Mode::kIn);
    return CopyRegion(source, from.region, Lend(to, Mode::kOut), to.region);
  }
  const TransferKernels& with = KernelsFor(from.region.first | to.region.first | to.region.bytes());
  detail::RunKernel(to.region.bytes() / with.element.size, with.copy,
                    {with.ArrayOf(from), with.StartOf(from), with.ArrayOf(to), with.StartOf(to)});
}

void Fill(std::string pattern, const Part& to) {
  const Region& region = to.region;
  const bool on_devices = IsBetterOnDevices(to) && kLongestPattern % pattern.size() == 0;
  while (pattern.size() < kLongestPattern) pattern += pattern;
  if (on_devices) {
    const TransferKernels& with = KernelsFor(region.first | region.bytes());
    detail::RunKernel(
        region.bytes() / with.element.size, with.fill,
        {detail::ValueArgument{{pattern.size()}, pattern}, with.ArrayOf(to), with.StartOf(to)});
    return;
  }
  std::byte* const bytes = Lend(to, Mode::kOut);
  for (uint64_t row = 0; row < region.rows(); ++row) {
    for (uint64_t done = 0; done < region.size[0]; done += pattern.size()) {
      std::memcpy(bytes + region.RowStart(row) + done, pattern.data(),
                  std::min<uint64_t>(pattern.size(), region.size[0] - done));
    }
  }
}

void Enqueue(const Order& order, std::vector<std::shared_ptr<Memory>> uses,
             std::function<void()> work, uint64_t bytes_read = 0) {
  order.queue.Enqueue(
      {order.type, std::move(uses), std::move(work), order.blocking != CL_FALSE, bytes_read},
      order.events);
}

std::byte* MappedAt(const Memory& memory) {
  return memory.own_memory != nullptr ? memory.own_memory : memory.storage->host();
}

}  // namespace

void EnqueueRead(const Order& order, const Part& from, void* to, const Region& target) {
  Require(to != nullptr, CL_INVALID_VALUE);
  from.memory->RequireHostMay(Mode::kIn);
  Enqueue(
      order, {from.memory},
      [=] { CopyRegion(Lend(from, Mode::kIn), from.region, static_cast<std::byte*>(to), target); },
      from.region.bytes());
}

void EnqueueWrite(const Order& order, const void* from, const Region& source, const Part& to) {
  Require(from != nullptr, CL_INVALID_VALUE);
  to.memory->RequireHostMay(Mode::kOut);
  Enqueue(order, {to.memory}, [=] {
    CopyRegion(static_cast<const std::byte*>(from), source, Lend(to, Mode::kOut), to.region);
  });
}

void EnqueueCopy(const Order& order, const Part& from, const Part& to) {
  Require(from.memory->storage != to.memory->storage || !Overlap(from.region, to.region),
          CL_MEM_COPY_OVERLAP);
  Enqueue(order, {from.memory, to.memory}, [=] { Copy(from, to); });
}

void EnqueueFill(const Order& order, std::string pattern, const Part& to) {
  Enqueue(order, {to.memory}, [pattern = std::move(pattern), to] { Fill(pattern, to); });
}

void* EnqueueMap(const Order& order, const Part& part, cl_map_flags flags) {
  Memory& memory = *part.memory;
  const bool replaced = flags == CL_MAP_WRITE_INVALIDATE_REGION;
  Require(replaced || (flags & ~cl_map_flags{CL_MAP_READ | CL_MAP_WRITE}) == 0, CL_INVALID_VALUE);
  const Mode mode = replaced ? Mode::kOut : flags == CL_MAP_READ ? Mode::kIn : Mode::kInOut;
  memory.RequireHostMay(flags == CL_MAP_WRITE ? Mode::kOut : mode);
  Enqueue(
      order, {part.memory},
      [part, mode] {
        std::byte* const current = Lend(part, mode);
        std::byte* const mapped = MappedAt(*part.memory);
        if (mapped != current && mode != Mode::kOut)
          CopyRegion(current, part.region, mapped, part.region);
      },
      mode != Mode::kOut ? part.region.bytes() : 0);
  void* const address = MappedAt(memory) + part.region.first;
  const std::scoped_lock lock(memory.mutex);
  memory.mappings.emplace(address, Memory::Mapping{part.region, mode != Mode::kIn});
  return address;
}

// A launch on other parts of the buffer may have taken copies of the mapped bytes meanwhile.
void EnqueueUnmap(const Order& order, const std::shared_ptr<Memory>& memory, void* address) {
  const std::scoped_lock lock(memory->mutex);
  const auto found = memory->mappings.find(address);
  Require(found != memory->mappings.end(), CL_INVALID_VALUE);
  Enqueue(order, {memory}, [memory, mapping = found->second] {
    if (!mapping.written) return;
    std::byte* const current = memory->storage->Lend(mapping.region, Mode::kOut);
    if (MappedAt(*memory) != current)
      CopyRegion(MappedAt(*memory), mapping.region, current, mapping.region);
  });
  memory->mappings.erase(found);
}

}  // namespace virtual_device
