#include "footprint/random_kernel.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace clutil::test {
namespace {

using Big = __int128_t;

constexpr int kMostSteps = 400;

struct Type {
  const char* name;
  int bits;
  bool is_signed;

  Big Wrap(Big value) const {
    const Big low = value & ((Big{1} << bits) - 1);
    return is_signed && low >> (bits - 1) != 0 ? low - (Big{1} << bits) : low;
  }
  /// Of arithmetic, which may not overflow a signed type.
  Big Result(Big value, WorkItem& item) const {
    item.undefined |= is_signed && Wrap(value) != value;
    return Wrap(value);
  }
};

constexpr Type kInt{"int", 32, true};
constexpr Type kUint{"uint", 32, false};
constexpr Type kLong{"long", 64, true};
constexpr Type kUlong{"ulong", 64, false};
constexpr std::array kWide{kInt, kInt, kInt, kInt, kUint, kLong, kUlong};
constexpr std::array kNarrow{Type{"char", 8, true}, Type{"uchar", 8, false},
                             Type{"short", 16, true}};

struct Expression {
  std::string text;
  std::function<Big(WorkItem&)> value;
};

enum class Flow { kOn, kBreak, kContinue, kReturn };

struct Statement {
  std::string text;
  std::function<Flow(WorkItem&)> run;
};

Expression Cast(Type type, const Expression& x) {
  return {fmt::format("(({}){})", type.name, x.text),
          [=](WorkItem& item) { return type.Wrap(x.value(item)); }};
}

Expression Constant(int64_t value) {
  return {fmt::format("({})", value), [=](WorkItem&) { return value; }};
}

Big Apply(char op, Type type, Big x, Big y, WorkItem& item) {
  item.undefined |= (op == '/' || op == '%') && (y == 0 || type.Wrap(x / y) != x / y);
  if (item.undefined) return 0;
  const int shift = static_cast<int>(y & (type.bits - 1));
  switch (op) {
    case '+':
      return type.Result(x + y, item);
    case '-':
      return type.Result(x - y, item);
    case '*':
      return type.is_signed ? type.Result(x * y, item)
                            : type.Wrap(static_cast<Big>(static_cast<__uint128_t>(x) *
                                                         static_cast<__uint128_t>(y)));
    case '/':
      return x / y;
    case '%':
      return x % y;
    case '&':
      return x & y;
    case '|':
      return x | y;
    case '^':
      return x ^ y;
    case '<':
      return type.Wrap(static_cast<uint64_t>(x) << shift);
    case '>':
      return x >> shift;
    case 'm':
      return std::min(x, y);
    default:
      return std::max(x, y);
  }
}

Expression Binary(char op, Type type, const Expression& first, const Expression& second) {
  const Expression a = Cast(type, first);
  const Expression b = Cast(type, second);
  const std::string text =
      op == 'm' || op == 'M' ? fmt::format("{}({}, {})", op == 'm' ? "min" : "max", a.text, b.text)
                             : fmt::format("({} {} {})", a.text,
                                           std::string(op == '<' || op == '>' ? 2 : 1, op), b.text);
  return {text,
          [=](WorkItem& item) { return Apply(op, type, a.value(item), b.value(item), item); }};
}

Expression Comparison(std::string_view op, Type type, const Expression& first,
                      const Expression& second) {
  const Expression a = Cast(type, first);
  const Expression b = Cast(type, second);
  return {fmt::format("({} {} {})", a.text, op, b.text), [=](WorkItem& item) -> Big {
            const Big difference = a.value(item) - b.value(item);
            if (op == "!=") return difference != 0;
            return difference == 0 ? op.ends_with('=') : op[0] == (difference < 0 ? '<' : '>');
          }};
}

Statement Assignment(const std::string& declaration, const std::string& name, Type type,
                     const Expression& x) {
  const Expression value = Cast(type, x);
  return {fmt::format("{}{} = {}", declaration, name, value.text), [=](WorkItem& item) {
            item.variables[name] = static_cast<int64_t>(value.value(item));
            return Flow::kOn;
          }};
}

// Operands are drawn one statement at a time, so that every compiler makes the same kernels.
class Generator {
 public:
  Generator(uint32_t dimensions, std::mt19937_64& random)
      : dimensions_(dimensions), random_(random) {}

  Statement Block(int depth, bool in_loop) {
    const size_t outer = variables_.size();
    std::vector<Statement> statements;
    std::string text = "{\n";
    for (int64_t count = Between(1, 3); count > 0; --count)
      text += statements.emplace_back(AnyStatement(depth, in_loop)).text + ";\n";
    variables_.resize(outer);
    return {text + "}", [=](WorkItem& item) {
              for (const Statement& statement : statements) {
                if (const Flow flow = statement.run(item); flow != Flow::kOn) return flow;
              }
              return Flow::kOn;
            }};
  }

 private:
  int64_t Between(int64_t least, int64_t most) {
    return least + static_cast<int64_t>(random_() % static_cast<uint64_t>(most - least + 1));
  }
  template <class Choices>
  auto Pick(const Choices& choices) {
    return choices[random_() % std::size(choices)];
  }

  static Expression Read(const std::pair<std::string, Type>& variable) {
    return {variable.first, [=](WorkItem& item) {
              return variable.second.Wrap(item.variables.at(variable.first));
            }};
  }

  Expression Id() {
    const auto d = static_cast<size_t>(Between(0, dimensions_ - 1));
    constexpr std::array kNames{"global_id",   "local_id",   "group_id",     "local_size",
                                "global_size", "num_groups", "global_offset"};
    const auto which = static_cast<size_t>(std::max<int64_t>(Between(-8, 6), 0));
    return {fmt::format("get_{}({})", kNames[which], d), [=](WorkItem& item) -> Big {
              const uint64_t group = item.call.group[d];
              return std::array{item.id[d] + item.call.offset[d],
                                item.id[d] % group,
                                item.id[d] / group,
                                group,
                                item.call.size[d],
                                item.call.size[d] / group,
                                item.call.offset[d]}[which];
            }};
  }

  // The same for all work-items.
  Expression Uniform() {
    const int64_t choice = Between(0, 19);
    if (choice == 0)
      return Constant(Pick(std::array<int64_t, 4>{255, 65536, INT32_MAX, -INT32_MAX}));
    if (choice > 6) return Constant(Between(choice > 16 ? -4 : 1, 8));
    const auto index = static_cast<size_t>(choice % 2);
    return {index == 0 ? "n" : "w", [=](WorkItem& item) { return item.scalars[index]; }};
  }

  Expression Loaded(int depth) {
    const Expression at = Binary('%', kUint, Value(depth - 1), Constant(RandomKernel::kDataCount));
    return {fmt::format("b[{}]", at.text),
            [=](WorkItem& item) { return item.data[static_cast<size_t>(at.value(item))]; }};
  }

  Expression Leaf() {
    const int64_t choice = Between(0, 9);
    if (choice < 5 && !variables_.empty()) return Read(Pick(variables_));
    return choice < 8 ? Id() : Uniform();
  }

  Expression Value(int depth) {
    const int64_t choice = Between(0, 29);
    if (depth <= 0 || choice < 5) return Leaf();
    if (choice == 5) return Loaded(depth);
    const Expression a = Value(depth - 1);
    if (choice == 6) return Cast(Pick(kNarrow), a);
    const Type type = Pick(kWide);
    if (choice < 18) {
      const char op = Pick(std::string_view("+++---****//%%&|^<>mM"));
      return Binary(op, type, a, Uniform());
    }
    const Expression b = Value(depth - 1);
    if (choice < 27) return Binary(Pick(std::string_view("+++++++++---*/%&|^<>mmMM")), type, a, b);
    if (choice == 27) {
      const Expression sum = Binary('+', kInt, Binary('*', kInt, a, Constant(3)), b);
      return {fmt::format("thrice_plus({}, {})", Cast(kInt, a).text, Cast(kInt, b).text),
              [=](WorkItem& item) {
                const Big factor = kInt.Wrap(a.value(item));
                item.undefined |= factor < -(1 << 23) || factor >= 1 << 23;
                return sum.value(item);
              }};
    }
    const Expression condition = Condition(depth - 1);
    return {fmt::format("({} ? {} : {})", condition.text, Cast(type, a).text, Cast(type, b).text),
            [=](WorkItem& item) {
              return type.Wrap((condition.value(item) != 0 ? a : b).value(item));
            }};
  }

  Expression Condition(int depth) {
    const int64_t choice = Between(0, 9);
    if (depth > 0 && choice < 3) {
      const Expression a = Condition(depth - 1);
      const Expression b = Condition(depth - 1);
      return {fmt::format("({} {} {})", a.text, choice == 0 ? "||" : "&&", b.text),
              [=](WorkItem& item) -> Big {
                return choice == 0 ? a.value(item) != 0 || b.value(item) != 0
                                   : a.value(item) != 0 && b.value(item) != 0;
              }};
    }
    const Expression a = choice == 3 ? Loaded(depth) : Value(depth);
    const Expression b = choice < 8 ? Uniform() : Value(depth);
    const Type type = Pick(kWide);
    return Comparison(Pick(std::array{"<", "<", "<=", ">", ">=", "==", "!="}), type, a, b);
  }

  Statement Access() {
    struct Form {
      const char* read;
      const char* write;
      int64_t stride, first, count;
    };
    constexpr Form kPlain{"sink = a[{}]", "a[{}] = n", 4, 0, 4};
    constexpr std::array kForms{
        kPlain,
        kPlain,
        kPlain,
        kPlain,
        Form{"sink = *at(a, {})", "*at(a, {}) = n", 4, 4, 4},
        Form{"sink = ((global char*)a)[{}]", "((global char*)a)[{}] = n", 1, 0, 1},
        Form{"sink = ((global pair*)a)[{}].second", "((global pair*)a)[{}].second = n", 8, 4, 4},
        Form{"sink = vload3({}, a).x", "vstore3((int3)n, {}, a)", 12, 0, 12},
        Form{"sink = *(global int*)((ulong)a + 4 * (ulong){})",
             "*(global int*)((ulong)a + 4 * (ulong){}) = n", 4, 0, 4}};
    const Form form = Pick(kForms);
    const bool write = Between(0, 2) != 0;
    const Expression index = Cast(kLong, Value(static_cast<int>(Between(0, 3))));
    return {fmt::format(fmt::runtime(write ? form.write : form.read), index.text),
            [=](WorkItem& item) {
              const Big first = kLong.Result(index.value(item) * form.stride + form.first, item);
              item.touches.push_back({static_cast<int64_t>(first), form.count, write});
              return Flow::kOn;
            }};
  }

  Statement If(int depth, bool in_loop) {
    const Expression condition = Condition(2);
    const Statement then = Block(depth - 1, in_loop);
    const Statement otherwise = Between(0, 2) == 0
                                    ? Block(depth - 1, in_loop)
                                    : Statement{"{}", [](WorkItem&) { return Flow::kOn; }};
    return {
        fmt::format("if ({}) {} else {}", condition.text, then.text, otherwise.text),
        [=](WorkItem& item) { return (condition.value(item) != 0 ? then : otherwise).run(item); }};
  }

  Statement Leave(bool in_loop) {
    const Expression condition = Condition(1);
    const auto flow = static_cast<Flow>(Between(in_loop ? 1 : 3, 3));
    const char* const word =
        std::array{"", "break", "continue", "return"}[static_cast<size_t>(flow)];
    return {fmt::format("if ({}) {}", condition.text, word),
            [=](WorkItem& item) { return condition.value(item) != 0 ? flow : Flow::kOn; }};
  }

  Statement Declare(const Expression& value, Type type) {
    const std::string name = fmt::format("v{}", names_++);
    variables_.emplace_back(name, type);
    return Assignment(fmt::format("{} ", type.name), name, type, value);
  }

  // Its variable stays in scope after it.
  Statement Loop(int depth) {
    const Expression first = Between(0, 1) == 0 ? Constant(0) : Value(1);
    const Expression bound = Between(0, 2) == 0 ? Value(2) : Uniform();
    const Statement start = Declare(first, Between(0, 9) == 0 ? Pick(kNarrow) : Pick(kWide));
    const auto variable = variables_.back();
    const Type type = variable.second.bits < 32 ? kInt : variable.second;
    const char op = Pick(std::string_view("++++++--*>"));
    const char* const relation = Between(0, 9) == 0       ? "!="
                                 : op == '-' || op == '>' ? ">"
                                                          : Pick(std::array{"<", "<", "<="});
    const Expression test =
        Comparison(relation, Between(0, 3) == 0 ? Pick(kWide) : type, Read(variable), bound);
    const Expression step = Between(0, 1) == 0   ? Constant(op == '*' ? 2 : 1)
                            : Between(0, 3) == 0 ? Leaf()
                                                 : Uniform();
    const Statement next =
        Assignment("", variable.first, variable.second, Binary(op, type, Read(variable), step));
    const Statement body = Block(depth - 1, true);
    const bool tests_first = Between(0, 4) != 0;
    const std::string text =
        tests_first ? fmt::format("for (; {}; {}) {}", test.text, next.text, body.text)
                    : fmt::format("do {} while ({}, {})", body.text, next.text, test.text);
    return {start.text + "; " + text, [=](WorkItem& item) {
              start.run(item);
              for (bool again = !tests_first || test.value(item) != 0; again;
                   again = test.value(item) != 0) {
                item.undefined |= ++item.steps > kMostSteps;
                const Flow flow = item.undefined ? Flow::kReturn : body.run(item);
                if (flow == Flow::kReturn) return flow;
                if (flow == Flow::kBreak) break;
                next.run(item);
              }
              return Flow::kOn;
            }};
  }

  Statement AnyStatement(int depth, bool in_loop) {
    const int64_t choice = Between(depth > 0 ? 0 : 6, 15);
    if (choice < 3) return Loop(depth);
    if (choice < 6) return If(depth, in_loop);
    if (choice == 6) return Leave(in_loop);
    if (choice == 7) {
      const Expression value = Value(2);
      return Declare(value, Pick(kWide));
    }
    if (choice > 8 || variables_.empty()) return Access();
    const auto variable = Pick(variables_);
    const Expression value =
        Between(0, 1) == 0 ? Value(2) : Binary('+', kInt, Read(variable), Uniform());
    return Assignment("", variable.first, variable.second, value);
  }

  uint32_t dimensions_;
  std::mt19937_64& random_;
  std::vector<std::pair<std::string, Type>> variables_;
  int names_ = 0;
};

}  // namespace

const char* const RandomKernel::kHelpers = R"(
  typedef struct { short first; int second; } pair;
  global int* at(global int* p, long i) { return p + i + 1; }
  inline int thrice_plus(int x, int y) { return mad24(x, 3, y); }
)";

RandomKernel::RandomKernel(const std::string& name, uint32_t dimensions, std::mt19937_64& random) {
  const Statement body = Generator(dimensions, random).Block(2, false);
  text = fmt::format(
      "kernel void {}(global int* a, global const int* b, int n, int w) {{\nvolatile int "
      "sink;\n{}}}\n",
      name, body.text);
  run = body.run;
}

}  // namespace clutil::test
