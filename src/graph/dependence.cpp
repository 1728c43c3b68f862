#include "graph/dependence.hpp"

#include <algorithm>

#include "graph/numbering.hpp"

namespace pushforward {
namespace {

using Scopes = std::vector<Scope>;

/// Each of `parts` stretches of the result depends on all of the matching stretch of the argument.
void insert_by_parts(Scopes& result, const Scopes& argument, std::size_t parts) {
  const std::size_t from = argument.size() / parts;
  const std::size_t to = result.size() / parts;
  for (std::size_t part = 0; part < parts; ++part) {
    Scope all;
    for (std::size_t i = 0; i < from; ++i) all.insert(argument[part * from + i]);
    for (std::size_t i = 0; i < to; ++i) result[part * to + i].insert(all);
  }
}

void insert_through(const Node& node, std::size_t k, const Scopes& argument, Scopes& result) {
  switch (node.op) {
    case Op::kSlice:
    case Op::kGather:
      for (std::size_t i = 0; i < node.size; ++i) {
        result[i] = argument[node.op == Op::kSlice ? node.first() + i : node.positions()[i]];
      }
      return;
    case Op::kScatterSum:
      for (std::size_t i = 0; i < argument.size(); ++i) {
        result[node.positions()[i]].insert(argument[i]);
      }
      return;
    case Op::kConcatenate:
      std::copy(argument.begin(), argument.end(), result.data() + node.positions()[k]);
      return;
    case Op::kPick:
      return insert_by_parts(result, argument,
                             k == 0 ? std::get<std::size_t>(node.detail) : node.size);
    case Op::kCall:
      return insert_by_parts(result, argument, node.routine().repeats(k));
    default: {
      const bool by_element = is_elementwise(node.op) || node.op == Op::kMark;
      return insert_by_parts(result, argument, by_element ? argument.size() : 1);
    }
  }
}

}  // namespace

void Scope::insert(std::uint32_t variable) {
  if (overflows() || std::find(begin(), end(), variable) != end()) return;
  if (size_++ == kCapacity) return;
  std::size_t k = size_ - 1;
  for (; k > 0 && variables_[k - 1] > variable; --k) variables_[k] = variables_[k - 1];
  variables_[k] = variable;
}

void Scope::insert(const Scope& other) {
  if (size_ == 0 || other.overflows()) {
    *this = other;
    return;
  }
  for (const std::uint32_t variable : other) insert(variable);
}

std::vector<Scopes> find_scopes(std::span<const Expr> expressions, const Expr& input) {
  const Numbering numbering(expressions);
  std::vector<Scopes> scopes(numbering.size());
  std::vector<std::uint32_t> reads(numbering.size());
  for (std::size_t id = 0; id < numbering.size(); ++id) {
    const Node& node = *numbering.nodes()[id].node();
    if (&node == input.node()) {
      scopes[id].resize(node.size);
      for (std::uint32_t i = 0; i < node.size; ++i) scopes[id][i].insert(i);
    }
    for (std::size_t k = 0; k < node.arguments.size(); ++k) {
      const std::uint32_t argument = numbering[node.arguments[k]];
      if (scopes[argument].empty()) continue;
      scopes[id].resize(node.size);
      insert_through(node, k, scopes[argument], scopes[id]);
      if (++reads[argument] == numbering.uses(node.arguments[k])) scopes[argument] = Scopes();
    }
  }
  std::vector<Scopes> results;
  for (const Expr& expression : expressions) results.push_back(scopes[numbering[expression]]);
  return results;
}

}  // namespace pushforward
