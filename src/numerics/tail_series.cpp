#include "numerics/tail_series.hpp"

#include <cmath>
#include <limits>
#include <utility>

namespace pushforward::tail_series {
namespace {

constexpr int kMaxTerms = 1'000'000;
constexpr double kUndefined = std::numeric_limits<double>::quiet_NaN();

Dual operator+(Dual a, Dual b) { return {a.value + b.value, a.slope + b.slope}; }
Dual operator-(Dual a, Dual b) { return {a.value - b.value, a.slope - b.slope}; }
Dual operator*(Dual a, Dual b) {
  return {a.value * b.value, a.slope * b.value + a.value * b.slope};
}
Dual operator/(Dual a, Dual b) {
  const double ratio = a.value / b.value;
  return {ratio, (a.slope - ratio * b.slope) / b.value};
}
Dual log(Dual a) { return {std::log(a.value), a.slope / a.value}; }
Dual inv_logit(Dual a) {
  const double value = 1 / (1 + std::exp(-a.value));
  return {value, a.slope * value / (1 + std::exp(a.value))};
}
Dual log1p_exp(Dual a) {
  const double value = std::fmax(a.value, 0) + std::log1p(std::exp(-std::abs(a.value)));
  return {value, a.slope * std::exp(a.value - value)};
}

bool in_domain(Dual x) { return x.value >= 0 && std::isfinite(x.value); }

/// Whether a change is lost in the total. So is NaN, which ends the search.
bool negligible(Dual change, Dual total) {
  constexpr double kRounding = 1e-15;
  const double size = std::abs(total.value);
  return !(std::abs(change.value) > kRounding * size ||
           std::abs(change.slope) > kRounding * (size + std::abs(total.slope)));
}

/// log(1 / (b₀ + a₁ / (b₁ + a₂ / ...))) by Lentz's method, where terms(n) is (aₙ, bₙ).
template <typename Terms>
Dual log_reciprocal_fraction(Dual first, const Terms& terms) {
  Dual fraction = first;
  Dual c = first;
  Dual d = 0;
  for (int n = 1; n < kMaxTerms; ++n) {
    const auto [a, b] = terms(n);
    d = 1 / (b + a * d);
    c = b + a / c;
    const Dual factor = c * d;
    fraction = fraction * factor;
    if (negligible(factor - 1, 1)) return 0 - log(fraction);
  }
  return {kUndefined, kUndefined};
}

}  // namespace

Dual gamma(Dual a, Dual x) {
  if (!in_domain(a) || !in_domain(x)) return {kUndefined, kUndefined};
  if (x.value >= a.value + 1) {
    const Dual first = x - a + 1;
    return log_reciprocal_fraction(first,
                                   [&](double n) { return std::pair(n * (a - n), first + 2 * n); });
  }
  Dual term = 1;
  Dual total = 1;
  for (int n = 1; n < kMaxTerms; ++n) {
    term = term * (x / (a + n));
    total = total + term;
    if (negligible(term, total)) return log(total) - log(a);
  }
  return {kUndefined, kUndefined};
}

Dual beta(Dual a, Dual b, Dual log_odds) {
  if (!in_domain(a) || !in_domain(b) || std::isnan(log_odds.value)) return {kUndefined, kUndefined};
  const Dual x = inv_logit(log_odds);
  const Dual y = inv_logit(0 - log_odds);
  // The terms d₂ₘ and -d₂ₘ₊₁ of the usual fraction 1 / (1 + d₁ / (1 + d₂ / ...)), taken in pairs.
  const auto even = [&](double m) { return m * (b - m) / (a + (2 * m - 1)) * (x / (a + 2 * m)); };
  const auto odd_over_x = [&](double m) {
    return (a + m) / (a + 2 * m) * ((a + b + m) / (a + (2 * m + 1)));
  };
  // 1 + d₂ₘ₊₁, which would cancel for x near 1.
  const auto rest = [&](double m, Dual odd) {
    if (x.value < 0.5) return 1 - odd * x;
    return (a * (2 * m + 1 - b) + m * (3 * m + 2 - b)) / (a + 2 * m) / (a + (2 * m + 1)) + odd * y;
  };
  Dual odd = odd_over_x(0);
  const auto terms = [&](double m) {
    const Dual middle = even(m);
    const Dual top = std::exchange(odd, odd_over_x(m)) * x * middle;
    return std::pair(top, rest(m, odd) + middle);
  };
  return log_reciprocal_fraction(rest(0, odd), terms) - log(a);
}

Dual beta_binomial(Dual k, Dual n, Dual a, Dual b) {
  if (!(k.value <= n.value && k.value < kMaxTerms)) return {kUndefined, kUndefined};
  Dual total = 0;
  for (int j = 1; j <= k.value; ++j) {
    total = log1p_exp(total + log(j * (n - j + b) / ((n - (j - 1)) * (a + (j - 1)))));
  }
  return total;
}

}  // namespace pushforward::tail_series
