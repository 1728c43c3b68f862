#pragma once

#include "pushforward/graph/functions.hpp"

namespace pushforward {

// Special functions, element by element, with a gradient in every argument. An argument outside the
// domain gives NaN. A function named log_* stays accurate where the value itself would underflow.

/// log(p / (1 - p)).
Tensor logit(const Tensor& p);
Tensor log_inv_logit(const Tensor& x);
/// log(1 - exp(x)), for x <= 0.
Tensor log1m_exp(const Tensor& x);
/// log(exp(a) - exp(b)), for a >= b.
Tensor log_diff_exp(const Tensor& a, const Tensor& b);

/// log |Γ(x)|.
Tensor lgamma(const Tensor& x);
Tensor digamma(const Tensor& x);
/// log Γ(x + n) - log Γ(x), for x > 0 and x + n > 0, without cancellation when x is large.
Tensor log_rising_factorial(const Tensor& x, const Tensor& n);
Tensor lbeta(const Tensor& a, const Tensor& b);
/// The log of the binomial coefficient.
Tensor lchoose(const Tensor& n, const Tensor& k);

Tensor erf(const Tensor& x);
Tensor erfc(const Tensor& x);
/// Φ, log Φ and the inverse of Φ: Stan's Phi, std_normal_lcdf and inv_Phi.
Tensor normal_cdf(const Tensor& z);
Tensor log_normal_cdf(const Tensor& z);
Tensor normal_quantile(const Tensor& p);
/// The z at which log Φ(z) = log_p.
Tensor normal_quantile_of_log(const Tensor& log_p);

/// The logs of the regularised incomplete gamma functions P(a, x) and Q(a, x) = 1 - P(a, x).
Tensor log_gamma_p(const Tensor& a, const Tensor& x);
Tensor log_gamma_q(const Tensor& a, const Tensor& x);
/// dx/da along a curve on which P(a, x) is constant.
Tensor gamma_quantile_slope(const Tensor& a, const Tensor& x);
/// The log of the regularised incomplete beta function I_x(a, b).
Tensor log_inc_beta(const Tensor& a, const Tensor& b, const Tensor& x);
/// The same from logit(x), which resolves both ends. The other tail is (b, a, -log_odds).
Tensor log_inc_beta_logit(const Tensor& a, const Tensor& b, const Tensor& log_odds);
/// log P(X <= k) - log P(X = k), for a beta-binomial X. It takes k steps.
Tensor log_beta_binomial_tail_ratio(const Tensor& k, const Tensor& n, const Tensor& a,
                                    const Tensor& b);

/// log I₀(x) - |x|, for the modified Bessel function I₀.
Tensor log_scaled_bessel_i0(const Tensor& x);
Tensor log_bessel_i0(const Tensor& x);

}  // namespace pushforward
