#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "pushforward/graph/expr.hpp"

namespace pushforward {

/// The same outputs, computed `copies` times side by side, each time with noise of its own: element
/// i of copy k is element i * copies + k. One run of a small program then does the work of many.
/// Empty if the graph is too large to gain from that, or has an input, a matrix or a Routine.
std::optional<std::vector<Expr>> widen(std::span<const Expr> outputs, std::size_t copies);

}  // namespace pushforward
