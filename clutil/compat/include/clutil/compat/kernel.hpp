#pragma once

#include <initializer_list>
#include <string>
#include <type_traits>

#include "clutil/compat/memory.hpp"

/// Global and local sizes in turn, of any integer types. Each global is rounded up to its local.
class clUtilGrid {
 public:
  template <class G0, class L0>
  clUtilGrid(G0 g0, L0 l0) {
    Add(static_cast<cl_long>(g0), static_cast<cl_long>(l0));
  }
  template <class G0, class L0, class G1, class L1>
  clUtilGrid(G0 g0, L0 l0, G1 g1, L1 l1) : clUtilGrid(g0, l0) {
    Add(static_cast<cl_long>(g1), static_cast<cl_long>(l1));
  }
  template <class G0, class L0, class G1, class L1, class G2, class L2>
  clUtilGrid(G0 g0, L0 l0, G1 g1, L1 l1, G2 g2, L2 l2) : clUtilGrid(g0, l0, g1, l1) {
    Add(static_cast<cl_long>(g2), static_cast<cl_long>(l2));
  }

 private:
  friend struct clutil::compat::Internals;

  void Add(cl_long global, cl_long local);

  std::vector<size_t> global_;
  std::vector<size_t> local_;
};

namespace clutil {
namespace compat {

/// Borrows a kernel's argument.
struct Given {
  enum Kind { kValue, kHandle, kSampler, kMemory };

  Kind kind;
  const void* data;  ///< The `Memory`, or else the bytes.
  size_t size;
};

template <class T>
using IsMemory = std::is_convertible<typename std::remove_pointer<T>::type*, const clUtil::Memory*>;

inline Given GiveMemory(const clUtil::Memory* memory) { return {Given::kMemory, memory, 0}; }
inline Given GiveMemory(const clUtil::Memory& memory) { return GiveMemory(&memory); }

template <class T>
Given Give(const T& memory, std::true_type /*is_memory*/) {
  return GiveMemory(memory);
}

template <class T>
Given Give(const T& value, std::false_type /*is_memory*/) {
  using Plain = typename std::remove_cv<T>::type;
  const Given::Kind kind = std::is_same<Plain, cl_mem>::value       ? Given::kHandle
                           : std::is_same<Plain, cl_sampler>::value ? Given::kSampler
                                                                    : Given::kValue;
  return {kind, const_cast<const Plain*>(std::addressof(value)), sizeof value};
}

void EnqueueKernel(const std::string& name, const clUtilGrid& grid,
                   std::initializer_list<Given> arguments);

}  // namespace compat
}  // namespace clutil

/// Launches on the current queue of the current device, and does not block. A `Memory`, or a
/// pointer to one, is passed as its memory object, and anything else as its bytes.
template <class... Arguments>
void clUtilEnqueueKernel(const std::string& name, const clUtilGrid& grid,
                         const Arguments&... arguments) {
  namespace compat = ::clutil::compat;
  compat::EnqueueKernel(name, grid, {compat::Give(arguments, compat::IsMemory<Arguments>())...});
}
