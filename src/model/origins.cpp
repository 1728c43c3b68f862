#include "model/origins.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <unordered_map>
#include <utility>

#include "pushforward/graph/node.hpp"

namespace pushforward {
namespace {

/// Shares the elements of a concatenation among its parts.
void split_among_parts(const Origin& whole, std::vector<Origin>& pending) {
  const std::vector<Expr>& parts = whole.input->arguments;
  std::vector<std::size_t> starts{0};
  for (const Expr& part : parts) starts.push_back(starts.back() + part.size());
  std::map<std::size_t, Origin> shares;
  for (std::size_t i = 0; i < whole.positions.size(); ++i) {
    const std::size_t part =
        std::upper_bound(starts.begin(), starts.end(), whole.positions[i]) - starts.begin() - 1;
    Origin& share = shares[part];
    share.input = parts[part].node();
    share.positions.push_back(whole.positions[i] - starts[part]);
    share.destinations.push_back(whole.destinations[i]);
  }
  for (auto& [part, share] : shares) pending.push_back(std::move(share));
}

}  // namespace

std::vector<Origin> find_origins(const Expr& value) {
  Positions all(value.size());
  std::iota(all.begin(), all.end(), 0);
  std::vector<Origin> pending{{value.node(), all, all}};
  std::vector<Origin> origins;
  std::unordered_map<const Node*, std::size_t> numbers;
  while (!pending.empty()) {
    Origin next = std::move(pending.back());
    pending.pop_back();
    const Node& node = *next.input;
    if (node.op == Op::kSlice || node.op == Op::kGather) {
      for (auto& position : next.positions) {
        position = node.op == Op::kSlice ? position + node.first() : node.positions()[position];
      }
      next.input = node.arguments[0].node();
      pending.push_back(std::move(next));
    } else if (node.op == Op::kConcatenate) {
      split_among_parts(next, pending);
    } else if (node.op == Op::kInput) {
      const auto [entry, fresh] = numbers.try_emplace(&node, origins.size());
      Origin& origin = fresh ? origins.emplace_back(Origin{&node}) : origins[entry->second];
      origin.positions.insert(origin.positions.end(), next.positions.begin(), next.positions.end());
      origin.destinations.insert(origin.destinations.end(), next.destinations.begin(),
                                 next.destinations.end());
    }
  }
  return origins;
}

}  // namespace pushforward
