#pragma once

#include <cstddef>

// The limits that docs/data.md states.
namespace pushforward::io_limits {

/// A line of a CSV file, or a quoted cell that spans lines.
inline constexpr std::size_t kLineBytes = std::size_t{256} << 20;
inline constexpr std::size_t kColumns = 10'000'000;
/// In one column or array.
inline constexpr std::size_t kValues = 1'000'000'000;
inline constexpr std::size_t kJsonDepth = 32;

}  // namespace pushforward::io_limits
