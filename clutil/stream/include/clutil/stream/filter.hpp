#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "clutil/argument.hpp"
#include "clutil/devices/source.hpp"

namespace clutil {

/// A number, or an OpenCL vector such as `cl_float2`.
template <class T>
concept StreamItem = !std::is_same_v<T, bool> && !std::is_same_v<T, long double> &&
                     detail::DataTypeOf<T>().number != detail::Number::kNone;

/// The items of one firing of a filter.
struct Rates {
  uint64_t pop = 1;   ///< That it consumes.
  uint64_t peek = 0;  ///< That it may read, those included; 0 for just those.
  uint64_t push = 1;  ///< That it produces.
};

namespace detail {

struct FilterVariable {
  std::string name;
  DataType type;
  std::string bytes;
  bool is_array = false;
};

template <StreamItem T>
FilterVariable DescribeVariable(std::string name, const T& value) {
  return {std::move(name), DataTypeOf<T>(), BytesOf(value)};
}

template <ReadableArray R, StreamItem T = std::remove_const_t<ElementOf<R>>>
FilterVariable DescribeVariable(std::string name, const R& values) {
  const auto* bytes = reinterpret_cast<const char*>(std::data(values));
  return {std::move(name), DataTypeOf<T>(), {bytes, bytes + std::size(values) * sizeof(T)}, true};
}

struct FilterSettings {
  std::string name;
  DataType input;
  DataType output;
  Rates rates;
  std::string body;
  std::string file{};  ///< Of an embedded body.
  std::vector<std::string> declarations{};
  std::vector<FilterVariable> constants{};
  std::vector<FilterVariable> state{};
};

struct Composition;

}  // namespace detail

/// The body of an OpenCL C function that is called again and again along a stream. `pop()` gives
/// the next input, `peek(i)` the one `i` places after that, and `push(x)` appends an output.
template <StreamItem Input, StreamItem Output = Input>
class Filter {
 public:
  Filter(std::string name, Rates rates, std::string body)
      : settings_{std::move(name), detail::DataTypeOf<Input>(), detail::DataTypeOf<Output>(), rates,
                  std::move(body)} {}
  /// Takes the text of that one file, which cannot include the others.
  Filter(std::string name, Rates rates, const EmbeddedSource& body)
      : Filter(std::move(name), rates, std::string(body.text())) {
    settings_.file = body.files[body.main].name;
  }

  /// Gives the body a constant of this name: an item, or a pointer to an array of them.
  template <class Value>
  Filter& Constant(std::string name, const Value& value) {
    settings_.constants.push_back(detail::DescribeVariable(std::move(name), value));
    return *this;
  }
  /// The same, but a variable that keeps its value from one firing to the next. Each run, and each
  /// place that the filter has in a graph, starts with its own copy of `initial`.
  template <class Value>
  Filter& State(std::string name, const Value& initial) {
    settings_.state.push_back(detail::DescribeVariable(std::move(name), initial));
    return *this;
  }
  /// Puts functions, types or includes before the body. Filters may repeat the same text.
  Filter& Declare(std::string source) {
    settings_.declarations.push_back(std::move(source));
    return *this;
  }

 private:
  friend class FilterGraph;

  detail::FilterSettings settings_;
};

/// A filter, a pipeline or a split-join: it has one input and one output. Copies are cheap.
class FilterGraph {
 public:
  /// Throws `Error` if its rates or the names of its variables make no sense.
  template <class Input, class Output>
  FilterGraph(const Filter<Input, Output>& filter)  // NOLINT(google-explicit-constructor)
      : FilterGraph(filter.settings_) {}
  FilterGraph(const FilterGraph&) = default;
  FilterGraph& operator=(const FilterGraph&) = default;

 private:
  friend struct detail::Composition;

  explicit FilterGraph(detail::FilterSettings filter);
  explicit FilterGraph(std::shared_ptr<const detail::Composition> root) : root_(std::move(root)) {}

  std::shared_ptr<const detail::Composition> root_;
};

/// Every branch gets every item.
struct Duplicate {};

/// Branches take turns of so many items: a weight for each, one for all, or none for 1.
struct RoundRobin {
  std::vector<uint64_t> weights{};
};

/// Each stage feeds the next. These three throw `Error`, naming filters, if types or rates clash.
FilterGraph Pipeline(const std::vector<FilterGraph>& stages);
/// Branches side by side, whose outputs are interleaved.
FilterGraph SplitJoin(Duplicate split, const std::vector<FilterGraph>& branches,
                      const RoundRobin& join = {});
FilterGraph SplitJoin(const RoundRobin& split, const std::vector<FilterGraph>& branches,
                      const RoundRobin& join = {});

}  // namespace clutil
