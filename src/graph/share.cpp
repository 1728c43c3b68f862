#include "graph/share.hpp"

#include <algorithm>
#include <memory_resource>
#include <string_view>
#include <unordered_set>

#include "graph/build.hpp"
#include "graph/numbering.hpp"

namespace pushforward {
namespace {

/// Only this much of a long array is hashed; equality still compares all of it.
constexpr std::size_t kHashedBytes = 256;

template <class T>
std::string_view bytes_of(std::span<const T> values) {
  return {reinterpret_cast<const char*>(values.data()), values.size_bytes()};
}

/// What a node holds, as bytes that are equal when the contents are.
struct DetailBytes {
  std::string_view operator()(std::monostate) const { return {}; }
  std::string_view operator()(const Array& array) const { return bytes_of(array.values()); }
  std::string_view operator()(const SharedPositions& positions) const {
    return bytes_of<std::uint32_t>(*positions);
  }
  template <class NumberOrPointer>
  std::string_view operator()(const NumberOrPointer& value) const {
    return bytes_of<NumberOrPointer>({&value, 1});
  }
};

struct ComputationHash {
  std::size_t operator()(const Expr& a) const {
    const std::string_view detail = std::visit(DetailBytes(), a->detail).substr(0, kHashedBytes);
    std::size_t hash = std::hash<std::string_view>()(detail) + static_cast<std::size_t>(a->op);
    for (const Expr& argument : a->arguments) {
      hash = hash * 0x9e3779b97f4a7c15 + std::hash<const Node*>()(argument.node());
    }
    return hash;
  }
};

bool same_nodes(const std::vector<Expr>& a, const std::vector<Expr>& b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(),
                    [](const Expr& x, const Expr& y) { return x.node() == y.node(); });
}

struct SameComputation {
  bool operator()(const Expr& a, const Expr& b) const {
    return a->op == b->op && a.size() == b.size() && same_nodes(a->arguments, b->arguments) &&
           std::visit(DetailBytes(), a->detail) == std::visit(DetailBytes(), b->detail);
  }
};

}  // namespace

std::vector<Expr> share(std::span<const Expr> roots) {
  const Numbering numbering(roots);
  std::pmr::monotonic_buffer_resource arena;
  std::pmr::unordered_set<Expr, ComputationHash, SameComputation> distinct(&arena);
  distinct.reserve(numbering.size());
  std::vector<Expr> shared;
  shared.reserve(numbering.size());
  std::vector<Expr> arguments;
  for (Expr a : numbering.nodes()) {
    arguments.clear();
    for (const Expr& argument : a->arguments) arguments.push_back(shared[numbering[argument]]);
    if (!same_nodes(arguments, a->arguments)) a = make_node(a->op, a.size(), arguments, a->detail);
    const bool unique = a->op == Op::kInput || a->op == Op::kNoise;
    shared.push_back(unique ? a : *distinct.insert(a).first);
  }
  std::vector<Expr> results;
  for (const Expr& root : roots) results.push_back(shared[numbering[root]]);
  return results;
}

}  // namespace pushforward
