#pragma once

#include <cstddef>

namespace pushforward {

/// A spherical Student's t of heaviness τ = 1 / ν has the log density
/// constant - (1 + d τ) log(1 + τ |r|²) / (2 τ), which is the normal's as τ goes to 0.
/// This is that constant, less the normal's.
double student_constant(double heaviness, std::size_t dimension);

}  // namespace pushforward
