#pragma once

#include <array>

#include "graph/ode_solver.hpp"

// The coefficients of Dormand and Prince (1980), with Shampine's (1986) interpolant of order 4.
namespace pushforward::dormand_prince {

using Row = std::array<double, kStages>;

inline constexpr Row kC{0, 1.0 / 5, 3.0 / 10, 4.0 / 5, 8.0 / 9, 1, 1};
/// The last stage is at the new state.
inline constexpr std::array<Row, kStages> kA{{
    {},
    {1.0 / 5},
    {3.0 / 40, 9.0 / 40},
    {44.0 / 45, -56.0 / 15, 32.0 / 9},
    {19372.0 / 6561, -25360.0 / 2187, 64448.0 / 6561, -212.0 / 729},
    {9017.0 / 3168, -355.0 / 33, 46732.0 / 5247, 49.0 / 176, -5103.0 / 18656},
    {35.0 / 384, 0, 500.0 / 1113, 125.0 / 192, -2187.0 / 6784, 11.0 / 84},
}};
/// The weights of order 5 minus those of order 4.
inline constexpr Row kError{71.0 / 57600,      0,          -71.0 / 16695, 71.0 / 1920,
                            -17253.0 / 339200, 22.0 / 525, -1.0 / 40};

/// The weights of the slopes that lead to the state at a share θ of a step of size h: the cubic
/// through both ends' states and slopes, plus a quartic bump.
[[gnu::always_inline]] constexpr Row dense_weights(double theta, double h) {
  constexpr Row kBump{-12715105075.0 / 11282082432,  0,
                      87487479700.0 / 32700410799,   -10690763975.0 / 1880347072,
                      701980252875.0 / 199316789632, -1453857185.0 / 822651844,
                      69997945.0 / 29380423};
  const double both = theta * (1 - theta);
  Row weights{};
  _Pragma("GCC unroll 7") for (std::size_t s = 0; s < kStages; ++s) {
    weights[s] = h * theta * theta * (3 - 2 * theta) * kA.back()[s] + h * both * both * kBump[s];
  }
  weights.front() += h * both * (1 - theta);
  weights.back() -= h * both * theta;
  return weights;
}

}  // namespace pushforward::dormand_prince
