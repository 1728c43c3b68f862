#pragma once

#include <limits>
#include <numbers>

#include "pushforward/distributions/distribution.hpp"
#include "pushforward/graph/matrix.hpp"
#include "pushforward/graph/special.hpp"

/// The pieces that distributions' formulas share.
namespace pushforward::formulas {

using In = const Tensor&;

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr double kPi = std::numbers::pi;
inline constexpr double kLogTwo = std::numbers::ln2;
inline constexpr double kLogTwoPi = 1.8378770664093454836;

/// Whether a condition is known to hold in every element.
bool always(In condition);

/// `x`, moved into the bounds that are not empty.
Tensor clamp(In x, In lower, In upper);
/// `x`, or the least normal number if it has underflowed, so that a draw stays inside its support.
Tensor above_zero(In x);

/// 1, 2, ..., count.
Tensor one_to(std::size_t count);

/// log(1 - exp(-exp(x))), and its inverse from log p and log(1 - p).
Tensor log_inv_cloglog(In x);
Tensor cloglog_of_logs(In log_p, In log_q);

/// The log CDF and its complement at `x`: as given inside the support, and 0 or -∞ outside it.
Tensor extend_log_cdf(const Support& support, In x, In inside);
Tensor extend_log_ccdf(const Support& support, In x, In inside);

/// New uniforms: one for each element of `count` draws, or of `u`.
Tensor uniforms(const Shape& shape, std::size_t count);
Tensor more_uniforms(In u);

// Exact draws from the uniforms `u`.

/// With rate 1. Its gradient in the shape is implicit (Figurnov, Mohamed and Mnih 2018).
Tensor gamma_draw(In u, In shape);
/// Its log, which does not underflow when the shape is small.
Tensor log_gamma_draw(In u, In shape);
Tensor beta_draw(In u, In a, In b);
Tensor poisson_draw(In u, In mean);
Tensor binomial_draw(In u, In trials, In chance);

}  // namespace pushforward::formulas
