#pragma once

#include <span>
#include <vector>

#include "pushforward/graph/expr.hpp"

namespace pushforward {

/// The same expressions, with one node for each distinct computation.
std::vector<Expr> share(std::span<const Expr> roots);

}  // namespace pushforward
