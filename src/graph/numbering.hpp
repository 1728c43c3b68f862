#pragma once

#include <cstdint>
#include <memory_resource>
#include <span>
#include <unordered_map>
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
  explicit Numbering(std::span<const Expr> roots) {
    const auto add = [&](const Expr& expression) {
      numbers_.emplace(expression.node(), nodes_.size());
      nodes_.push_back(expression);
      uses_.push_back(0);
      for (const Expr& argument : expression->arguments) ++uses_[(*this)[argument]];
    };
    for (const Expr& root : roots) {
      depth_first(
          root, [&](const Expr& expression) { return contains(expression); }, add);
      ++uses_[(*this)[root]];
    }
  }

  const std::vector<Expr>& nodes() const { return nodes_; }
  std::size_t size() const { return nodes_.size(); }
  bool contains(const Expr& expression) const { return numbers_.contains(expression.node()); }
  std::uint32_t operator[](const Expr& expression) const { return numbers_.at(expression.node()); }
  /// How often it is an argument or a root.
  std::uint32_t uses(const Expr& expression) const { return uses_[(*this)[expression]]; }

 private:
  std::pmr::monotonic_buffer_resource arena_;
  std::pmr::unordered_map<const Node*, std::uint32_t> numbers_{&arena_};
  std::vector<Expr> nodes_;
  std::vector<std::uint32_t> uses_;
};

}  // namespace pushforward
