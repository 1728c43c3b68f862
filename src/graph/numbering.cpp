#include "graph/numbering.hpp"

namespace pushforward {

Numbering::Numbering(std::span<const Expr> roots) : slots_(256) {
  for (const Expr& root : roots) {
    depth_first(
        root, [&](const Expr& a) { return contains(a); }, [&](const Expr& a) { add(a); });
    ++slots_[slot_of(root.node())].uses;
  }
}

void Numbering::add(const Expr& expression) {
  if (2 * nodes_.size() >= slots_.size()) {
    for (const Slot& slot : std::exchange(slots_, std::vector<Slot>(4 * slots_.size()))) {
      if (slot.node != nullptr) slots_[slot_of(slot.node)] = slot;
    }
  }
  slots_[slot_of(expression.node())] = {expression.node(), static_cast<std::uint32_t>(size())};
  nodes_.push_back(expression);
  for (const Expr& argument : expression->arguments) ++slots_[slot_of(argument.node())].uses;
}

}  // namespace pushforward
