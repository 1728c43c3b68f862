#pragma once

/// The series and continued fractions in the tails of distributions. Each is the log of a tail over
/// its leading factor, so it never underflows. Boost.Math has neither that form nor derivatives in
/// the shapes. One that has not converged after a million terms is NaN.
namespace pushforward::tail_series {

/// A number with its derivative in one direction.
struct Dual {
  Dual(double number, double derivative = 0) : value(number), slope(derivative) {}
  double value;
  double slope;
};

/// P(a, x) if x < a + 1, else Q(a, x), over xᵃ e⁻ˣ / Γ(a).
Dual gamma(Dual a, Dual x);
/// I_x(a, b) over xᵃ (1 - x)ᵇ / B(a, b), from logit(x). It converges quickly for odds below (a + 1)
/// / (b + 1).
Dual beta(Dual a, Dual b, Dual log_odds);
/// P(X <= k) over P(X = k), for a beta-binomial X.
Dual beta_binomial(Dual k, Dual n, Dual a, Dual b);

}  // namespace pushforward::tail_series
