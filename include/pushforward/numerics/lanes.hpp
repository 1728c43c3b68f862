#pragma once

#include <array>
#include <cstddef>

namespace pushforward {

/// Points evaluated side by side. It is the same on every CPU, so layouts never depend on one.
inline constexpr std::size_t kLanes = 8;

/// One number for each of kLanes chains, particles or simulations: one cache line.
struct alignas(64) Lanes {
  std::array<double, kLanes> values{};

  static constexpr Lanes all(double value) {
    Lanes lanes;
    lanes.values.fill(value);
    return lanes;
  }
  constexpr double& operator[](std::size_t lane) { return values[lane]; }
  constexpr double operator[](std::size_t lane) const { return values[lane]; }
};

/// The number of groups of kLanes that hold `points`.
constexpr std::size_t blocks_for(std::size_t points) { return (points + kLanes - 1) / kLanes; }

}  // namespace pushforward
