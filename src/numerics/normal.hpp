#pragma once

namespace pushforward {

/// Φ(x), for one number.
double normal_cdf(double x);
/// Φ⁻¹(p): infinite at 0 and 1, and NaN beyond them.
double normal_quantile(double p);

}  // namespace pushforward
