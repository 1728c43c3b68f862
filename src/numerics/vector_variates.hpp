#pragma once

#include <cstddef>

#include "pushforward/numerics/lanes.hpp"

/// Exact draws, each a function of its own parameters and of a uniform u. One that needs more
/// randomness takes the bits of u as the key of a stream. A parameter out of range gives NaN.
namespace pushforward::vector_variates {

using Kernel = void(const Lanes* const* arguments, Lanes* result, std::size_t count);

/// From (u, a standard normal draw, a shape of at least 1), with rate 1.
Kernel gamma;
/// From (u, mean).
Kernel poisson;
/// From (u, trials, chance).
Kernel binomial;
/// From (u, concentration), around 0.
Kernel von_mises;

}  // namespace pushforward::vector_variates
