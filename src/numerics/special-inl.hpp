// Special functions of a Pack, to about 1e-14: relative, or absolute near a zero.
#if defined(PUSHFORWARD_SPECIAL_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef PUSHFORWARD_SPECIAL_INL
#undef PUSHFORWARD_SPECIAL_INL
#else
#define PUSHFORWARD_SPECIAL_INL
#endif

#include <array>
#include <limits>
#include <numbers>

#include "numerics/math-inl.hpp"
#include "numerics/scalar_special.hpp"

HWY_BEFORE_NAMESPACE();
namespace pushforward::HWY_NAMESPACE {

constexpr double kHalfLogTwoPi = 0.91893853320467274178;

/// c[0] + c[1] x + c[2] x² + ...
template <std::size_t N>
HWY_INLINE Pack polynomial(const Pack& x, const std::array<double, N>& c) {
  Pack value = c[N - 1];
  _Pragma("GCC unroll 24") for (std::size_t i = 2; i <= N; ++i) value = fma(value, x, c[N - i]);
  return value;
}

/// From here on seven terms of Stirling's series reach 1e-15. Smaller arguments move up by as much.
constexpr double kStirlingStart = 8;
/// Outside this range the terms of the gamma functions below would overflow.
constexpr double kGammaLowest = 1e-290;
constexpr double kGammaHighest = 1e290;

/// log Γ(x) - (x - ½) log x + x - ½ log 2π.
HWY_INLINE Pack stirling_remainder(const Pack& x) {
  constexpr std::array kSeries{1.0 / 12,   -1.0 / 360,      1.0 / 1260, -1.0 / 1680,
                               1.0 / 1188, -691.0 / 360360, 1.0 / 156};
  const Pack inverse = 1.0 / x;
  return inverse * polynomial(inverse * inverse, kSeries);
}

/// x (x + 1) ... (x + 7), whose factors pair up from the two ends.
HWY_INLINE Pack rising_eight(const Pack& x) {
  const Pack ends = x * (x + 7.0);
  return ends * (ends + 6.0) * ((ends + 10.0) * (ends + 12.0));
}

inline Pack lgamma(const Pack& x) {
  const Mask small = x < kStirlingStart;
  const Pack y = select(small, x + kStirlingStart, x);
  Pack value = fma(y - 0.5, log(y), kHalfLogTwoPi - y) + stirling_remainder(y);
  if (any(small)) value -= log(select(small, rising_eight(x), 1.0));
  value = select((x == 1.0) | (x == 2.0), 0.0, value);
  if (HWY_LIKELY(all((x >= kGammaLowest) & (x <= kGammaHighest)))) return value;
  return mend(to_lanes(x), to_lanes(value), kGammaLowest, kGammaHighest, scalar_special::lgamma);
}

inline Pack digamma(const Pack& x) {
  constexpr std::array kSeries{1.0 / 12,  -1.0 / 120,     1.0 / 252, -1.0 / 240,
                               1.0 / 132, -691.0 / 32760, 1.0 / 12};
  const Mask small = x < kStirlingStart;
  const Pack y = select(small, x + kStirlingStart, x);
  const Pack inverse = 1.0 / y;
  // The derivative of log rising_eight(x).
  const Pack ends = x * (x + 7.0);
  const Pack slope = fma(2.0, x, 7.0) * polynomial(ends, std::array{720.0, 504.0, 84.0, 4.0});
  const Pack value = log(y) - inverse * fma(inverse, polynomial(inverse * inverse, kSeries), 0.5) -
                     select(small, slope / rising_eight(x), 0.0);
  if (HWY_LIKELY(all((x >= kGammaLowest) & (x <= kGammaHighest)))) return value;
  return mend(to_lanes(x), to_lanes(value), kGammaLowest, kGammaHighest, scalar_special::digamma);
}

/// log Γ(x + n) - log Γ(x).
inline Pack log_rising_factorial(const Pack& x, const Pack& n) {
  // Below this, the plain difference loses under 1e-13.
  constexpr double kCancels = 64;
  const Pack end = x + n;
  const Mask large = (x > kCancels) & (end > kCancels);
  const Pack plain = all(large) ? Pack(0.0) : lgamma(end) - lgamma(x);
  if (!any(large)) return plain;
  const Pack leading = fma(x - 0.5, log1p(n / x), n * (log(end) - 1.0));
  return select(large, leading + (stirling_remainder(end) - stirling_remainder(x)), plain);
}

/// exp(z² / 2) Φ(-z), for z >= 0.
HWY_INLINE Pack scaled_normal_tail(const Pack& z) {
  // The Chebyshev interpolant of (1 + 2x) exp(x²) erfc(x) in t = (x - 4) / (x + 4), to 5e-17.
  constexpr std::array kFit{
      1.2329951186255526,      -0.1396211168405625,    0.015379652102610162,
      0.0680970542546862,      -0.10103906603585294,   0.09373283499865172,
      -0.06633036582050367,    0.0371675155318432,     -0.01619773397992426,
      0.005031970032548692,    -0.0007577737141838837, -0.0001992570041218366,
      0.00015062311785160628,  -2.439811794211229e-05, -1.1225140354421221e-05,
      5.7072395737523334e-06,  2.9805960549635136e-07, -8.218020655513956e-07,
      7.111912430821576e-08,   1.0683442931948345e-07, -1.6357383994526995e-08,
      -1.2544825425810217e-08, 1.5712153661897457e-09, 9.655408265645979e-10};
  const Pack x = z * (std::numbers::sqrt2 / 2);
  return polynomial(1.0 - 8.0 / (x + 4.0), kFit) / fma(4.0, x, 2.0);
}

inline Pack normal_cdf(const Pack& z) {
  const Pack tail = exp(-0.5 * z * z) * scaled_normal_tail(abs(z));
  return select(z < 0.0, tail, 1.0 - tail);
}

inline Pack log_normal_cdf(const Pack& z) {
  const Mask left = z < 0.0;
  const Pack exponent = -0.5 * z * z;
  const Pack scaled = scaled_normal_tail(abs(z));
  // On the right this is log1p(-tail), from the same logarithm and its argument's rounding error.
  const Pack tail = exp(select(left, 0.0, exponent)) * scaled;
  const Pack rest = 1.0 - tail;
  return log(select(left, scaled, rest)) + select(left, exponent, ((1.0 - rest) - tail) / rest);
}

/// φ(z) / Φ(z), the derivative of log Φ.
inline Pack normal_reversed_hazard(const Pack& z) {
  const Mask left = z < 0.0;
  const Pack kernel = exp(select(left, 0.0, -0.5 * z * z));
  const Pack scaled = scaled_normal_tail(abs(z));
  constexpr double kPeak = std::numbers::inv_sqrtpi / std::numbers::sqrt2;
  return kPeak * kernel / select(left, scaled, fnma(kernel, scaled, 1.0));
}

/// The z > 0 with log Φ(-z) = -r², for r > 5.
inline Pack far_normal_quantile(const Pack& r) {
  Pack z = r * std::numbers::sqrt2;
  // Each step of Newton's method squares a relative error that starts below 0.06.
  for (int step = 0; step < 4; ++step) {
    z += fma(r, r, log_normal_cdf(-z)) / normal_reversed_hazard(-z);
  }
  return select(is_finite(z), z, r * std::numbers::sqrt2);
}

/// The normal quantile has two rational approximations, both Wichura's (1988, algorithm AS 241).
/// One is for p within this distance of ½.
constexpr double kCentralQuantiles = 0.425;

struct Fraction {
  Pack top;
  Pack bottom;
};

HWY_INLINE Fraction central_normal_quantile(const Pack& centred) {
  constexpr std::array kCentreTop{
      3.3871328727963666080, 133.14166789178437745, 1971.5909503065514427, 13731.693765509461125,
      45921.953931549871457, 67265.770927008700853, 33430.575583588128105, 2509.0809287301226727};
  constexpr std::array kCentreBottom{1.0,
                                     42.313330701600911252,
                                     687.18700749205790830,
                                     5394.1960214247511077,
                                     21213.794301586595867,
                                     39307.895800092710610,
                                     28729.085735721942674,
                                     5226.4952788528545610};
  const Pack s = fnma(centred, centred, 0.180625);
  return {centred * polynomial(s, kCentreTop), polynomial(s, kCentreBottom)};
}

/// The quantile of p, from p - ½ and log min(p, 1 - p).
HWY_INLINE Pack normal_quantile_from(const Pack& centred, const Pack& log_tail) {
  constexpr std::array kTailTop{1.42343711074968357734,   4.63033784615654529590,
                                5.76949722146069140550,   3.64784832476320460504,
                                1.27045825245236838258,   0.241780725177450611770,
                                0.0227238449892691845833, 7.74545014278341407640e-4};
  constexpr std::array kTailBottom{1.0,
                                   2.05319162663775882187,
                                   1.67638483018380384940,
                                   0.689767334985100004550,
                                   0.148103976427480074590,
                                   0.0151986665636164571966,
                                   5.47593808499534494600e-4,
                                   1.05075007164441684324e-9};
  const Mask central = abs(centred) <= kCentralQuantiles;
  const auto [top, bottom] = central_normal_quantile(centred);
  const Pack r = sqrt(-log_tail);
  const Pack t = r - 1.6;
  Pack size = select(central, top, polynomial(t, kTailTop)) /
              select(central, bottom, polynomial(t, kTailBottom));
  const Mask far = r > 5.0;
  if (HWY_UNLIKELY(any(far))) size = select(far, far_normal_quantile(r), size);
  return copysign(size, centred);
}

inline Pack normal_quantile_of_log(const Pack& log_p) {
  const Pack q = -expm1(log_p);
  return normal_quantile_from(0.5 - q, select(q < 0.5, log(q), log_p));
}

inline Pack log1m_exp(const Pack& x) {
  return select(x > -std::numbers::ln2, log(-expm1(x)), log1p(-exp(x)));
}

}  // namespace pushforward::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
