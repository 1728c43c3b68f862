// Mutations of bytes seldom parse, so most mutations replace one expression by another instead.
#include <algorithm>
#include <cstdint>

#include "language/builtins.hpp"
#include "language/syntax.hpp"
#include "pushforward/numerics/random.hpp"

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* bytes, std::size_t size, std::size_t room);

namespace pushforward::syntax {
namespace {

class TreeMutator {
 public:
  TreeMutator(std::string text, unsigned seed)
      : unit_(parse(std::make_shared<SourceText>(SourceText{"", std::move(text)}))), random_{seed} {
    collect(unit_.statements);
    for (const Function& function : unit_.functions) collect(function.body);
  }

  std::string mutate() {
    std::string text = unit_.source->text;
    if (spans_.empty()) return text + "\nq = 1";
    const Span span = one_of(spans_);
    return text.replace(span.offset, span.length, replacement(unit_.text(span)));
  }

 private:
  void collect(const Block& block) {
    for (const Statement& statement : block) {
      collect(statement.target);
      collect(statement.value);
      collect(statement.body);
      collect(statement.otherwise);
    }
  }

  void collect(const Expression& expression) {
    if (!expression.absent()) spans_.push_back(expression.span);
    for (const Expression& operand : expression.operands) collect(operand);
  }

  template <typename T>
  T one_of(const std::vector<T>& choices) {
    return choices[random_.below(choices.size())];
  }

  std::string other() {
    if (random_.below(2) == 0) return unit_.text(one_of(spans_));
    return one_of<std::string>({"0", "1", "2", "3", "-1", "0.5", "1e9", "inf", "(0/0)", "[]", "[1]",
                                "[1, 2]", "1:2", "zeros(2, 0)", "zeros(0, 2)", "identity(2)"});
  }

  std::string call_of(const std::string& name, std::string arguments, std::size_t count) {
    for (std::size_t i = 1; i < count; ++i) arguments += ", " + other();
    return name + "(" + arguments + ")";
  }

  std::string replacement(const std::string& old) {
    static const std::vector<std::string> builtins = builtin_names();
    static const std::vector<std::string> families = family_names();
    const std::string builtin = one_of(builtins);
    const std::string family = one_of(families);
    const std::size_t arity = split_words(find_builtin(builtin)->parameters).size();
    return one_of<std::string>({
        other(),
        call_of(builtin, old, arity),
        call_of(builtin, other(), arity - random_.below(2) * std::min<std::size_t>(arity, 1)),
        call_of(family, other(), 1 + random_.below(3)),
        call_of(family + one_of<std::string>({"_lpdf", "_lcdf"}), old, 2 + random_.below(3)),
        call_of(one_of<std::string>({"truncated", "censored", "ordered"}), old,
                1 + random_.below(3)),
        old + one_of<std::string>({" + ", " - ", " * ", " @ ", " < ", ":", " and "}) + other(),
        old + "[" + one_of<std::string>({"", ":, ", "1, "}) + other() + "]",
        "[" + old + ", " + other() + "]",
        "if " + other() + " then " + old + " else " + other(),
    });
  }

  Unit unit_;
  Random random_;
  std::vector<Span> spans_;
};

}  // namespace
}  // namespace pushforward::syntax

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* bytes, std::size_t size,
                                               std::size_t room, unsigned seed) {
  if (seed % 3 == 0) return LLVMFuzzerMutate(bytes, size, room);
  try {
    const std::string text = pushforward::syntax::TreeMutator({bytes, bytes + size}, seed).mutate();
    return text.copy(reinterpret_cast<char*>(bytes), room);
  } catch (const pushforward::syntax::Mistake&) {
    return LLVMFuzzerMutate(bytes, size, room);
  }
}
