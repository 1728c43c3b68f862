#pragma once

#include <vector>

#include "pushforward/graph/expr.hpp"

namespace pushforward {

/// value[destinations[i]] is input[positions[i]].
struct Origin {
  const Node* input = nullptr;
  Positions positions;
  Positions destinations;
};

/// The elements of `value` that are elements of inputs, merely rearranged: one Origin an input.
std::vector<Origin> find_origins(const Expr& value);

}  // namespace pushforward
