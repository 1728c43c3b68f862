#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "pushforward/graph/node.hpp"

namespace pushforward {

/// Calls finish(node) on `root` and on all that it depends on, arguments first, passing over any
/// node that is finished(). It does not recurse, so a chain may have any length.
template <class Finished, class Finish>
void depth_first(const Expr& root, Finished finished, Finish finish) {
  if (finished(root)) return;
  std::vector<std::pair<const Expr*, std::size_t>> path{{&root, 0}};
  while (!path.empty()) {
    auto& [expression, next] = path.back();
    const std::vector<Expr>& arguments = (*expression)->arguments;
    if (next == arguments.size()) {
      finish(*expression);
      path.pop_back();
    } else if (const Expr& argument = arguments[next++]; !finished(argument)) {
      path.emplace_back(&argument, 0);
    }
  }
}

/// The nodes that some roots depend on, numbered so that each comes after its arguments.
class Numbering {
 public:
  explicit Numbering(std::span<const Expr> roots);

  const std::vector<Expr>& nodes() const { return nodes_; }
  std::size_t size() const { return nodes_.size(); }
  bool contains(const Expr& expression) const {
    return slots_[slot_of(expression.node())].node != nullptr;
  }
  std::uint32_t operator[](const Expr& expression) const {
    return slots_[slot_of(expression.node())].number;
  }
  /// How often it is an argument or a root.
  std::uint32_t uses(const Expr& expression) const {
    return slots_[slot_of(expression.node())].uses;
  }

 private:
  /// Every pass spends much of its time here, so this is an open-addressed table, at most half
  /// full.
  struct Slot {
    const Node* node = nullptr;
    std::uint32_t number = 0;
    std::uint32_t uses = 0;
  };

  /// Where a node is, or would go.
  std::size_t slot_of(const Node* node) const {
    const std::size_t mask = slots_.size() - 1;
    std::size_t slot = (reinterpret_cast<std::uintptr_t>(node) * 0x9e3779b97f4a7c15 >> 32) & mask;
    while (slots_[slot].node != node && slots_[slot].node != nullptr) slot = (slot + 1) & mask;
    return slot;
  }
  void add(const Expr& expression);

  std::vector<Slot> slots_;
  std::vector<Expr> nodes_;
};

}  // namespace pushforward
