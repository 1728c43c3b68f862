#define PUSHFORWARD_SIMD_FILE "numerics/lane_functions.cpp"
#include "numerics/simd.hpp"

#include <algorithm>

#include "numerics/lane_functions.hpp"
#include "numerics/math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace pushforward::HWY_NAMESPACE {
namespace {

using lane_functions::Arguments;

/// Factors in one product: this many between 1e-9 and 1e9 stay in range.
constexpr std::size_t kFactors = 32;

HWY_INLINE Pack larger(const Pack& a, const Pack& b) { return select((a > b) | is_nan(a), a, b); }

/// The arguments of log(exp(a) + exp(b)), where b is either given or zero.
template <bool kHasB>
struct Exponents {
  HWY_INLINE Pack a(std::size_t i) const { return arguments[0][i]; }
  HWY_INLINE Pack b(std::size_t i) const { return kHasB ? Pack(arguments[1][i]) : Pack(0.0); }
  HWY_INLINE Pack ratio(std::size_t i) const { return arguments[kHasB ? 2 : 1][i]; }
  Arguments arguments;
};

template <bool kHasB>
void ratios(Exponents<kHasB> x, Lanes* result, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) {
    // Equal infinities have the ratio 1, not NaN.
    const Pack gap = kHasB ? select(x.a(i) == x.b(i), 0.0, abs(x.a(i) - x.b(i))) : abs(x.a(i));
    store(exp_of_negative(gap), result[i]);
  }
}

template <bool kHasB>
void log_sums(Exponents<kHasB> x, Lanes* result, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) {
    store(larger(x.a(i), x.b(i)) + log1p(x.ratio(i)), result[i]);
  }
}

template <bool kHasB>
Lanes total_of_log_sums(Exponents<kHasB> x, std::size_t count) {
  Pack total = 0.0;
  for (std::size_t first = 0; first < count; first += kFactors) {
    Pack product = 1.0;
    for (std::size_t i = first; i < std::min(first + kFactors, count); ++i) {
      total += max(x.a(i), x.b(i));  // A NaN comes through the ratio.
      product = fma(product, x.ratio(i), product);
    }
    total += log(product);
  }
  return to_lanes(total);
}

template <bool kHasB>
void shares(Exponents<kHasB> x, Lanes* result, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) {
    store(select(x.a(i) < x.b(i), x.ratio(i), 1.0) / (1.0 + x.ratio(i)), result[i]);
  }
}

}  // namespace

void pow_lanes(Arguments x, Lanes* result, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) {
    const Pack base = x[0][i];
    const Pack exponent = x[1][i];
    // Whole powers of whole numbers must come out whole, so they go to <cmath> too.
    const Mask whole = (base == floor(base)) & (exponent == floor(exponent));
    const Mask usual = (base > 0.0) & is_finite(base) & is_finite(exponent) & !whole;
    store(exp(exponent * log(select(usual, base, 1.0))), result[i]);
    if (all(usual)) continue;
    const Lanes done = to_lanes(select(usual, 1.0, 0.0));
    for (std::size_t lane = 0; lane < kLanes; ++lane) {
      if (done[lane] == 0) result[i][lane] = std::pow(x[0][i][lane], x[1][i][lane]);
    }
  }
}

void min_lanes(Arguments x, Lanes* result, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) store(-larger(-Pack(x[0][i]), -Pack(x[1][i])), result[i]);
}

void max_lanes(Arguments x, Lanes* result, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) store(larger(x[0][i], x[1][i]), result[i]);
}

Lanes sum_log_lanes(Arguments x, std::size_t count) {
  Pack total = 0.0;
  for (std::size_t first = 0; first < count; first += kFactors) {
    const std::size_t end = std::min(first + kFactors, count);
    Pack product = 1.0;
    Pack lowest = 1.0;
    Pack highest = 1.0;
    for (std::size_t i = first; i < end; ++i) {
      product *= x[0][i];
      lowest = min(lowest, x[0][i]);
      highest = max(highest, x[0][i]);
    }
    const Mask safe = (lowest >= 1e-9) & (highest <= 1e9);
    Pack one_by_one = 0.0;
    if (!all(safe)) {
      for (std::size_t i = first; i < end; ++i) one_by_one += log(Pack(x[0][i]));
    }
    total += select(safe, log(product), one_by_one);
  }
  return to_lanes(total);
}

void smaller_ratio_lanes(Arguments x, Lanes* y, std::size_t n) { ratios<true>({x}, y, n); }
void log_add_exp_lanes(Arguments x, Lanes* y, std::size_t n) { log_sums<true>({x}, y, n); }
Lanes sum_log_add_exp_lanes(Arguments x, std::size_t n) { return total_of_log_sums<true>({x}, n); }
void share_of_first_lanes(Arguments x, Lanes* y, std::size_t n) { shares<true>({x}, y, n); }

void smaller_ratio_to_one_lanes(Arguments x, Lanes* y, std::size_t n) { ratios<false>({x}, y, n); }
void log1p_exp_lanes(Arguments x, Lanes* y, std::size_t n) { log_sums<false>({x}, y, n); }
Lanes sum_log1p_exp_lanes(Arguments x, std::size_t n) { return total_of_log_sums<false>({x}, n); }
void inv_logit_lanes(Arguments x, Lanes* y, std::size_t n) { shares<false>({x}, y, n); }

}  // namespace pushforward::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pushforward {

#define PUSHFORWARD_DISPATCH_EACH(name)                                      \
  HWY_EXPORT(name##_lanes);                                                  \
  void lane_functions::name(Arguments x, Lanes* result, std::size_t count) { \
    HWY_DYNAMIC_DISPATCH(name##_lanes)(x, result, count);                    \
  }
#define PUSHFORWARD_DISPATCH_SUM(name)                         \
  HWY_EXPORT(name##_lanes);                                    \
  Lanes lane_functions::name(Arguments x, std::size_t count) { \
    return HWY_DYNAMIC_DISPATCH(name##_lanes)(x, count);       \
  }

PUSHFORWARD_DISPATCH_EACH(pow)
PUSHFORWARD_DISPATCH_EACH(min)
PUSHFORWARD_DISPATCH_EACH(max)
PUSHFORWARD_DISPATCH_SUM(sum_log)
PUSHFORWARD_DISPATCH_EACH(smaller_ratio)
PUSHFORWARD_DISPATCH_EACH(log_add_exp)
PUSHFORWARD_DISPATCH_SUM(sum_log_add_exp)
PUSHFORWARD_DISPATCH_EACH(share_of_first)
PUSHFORWARD_DISPATCH_EACH(smaller_ratio_to_one)
PUSHFORWARD_DISPATCH_EACH(log1p_exp)
PUSHFORWARD_DISPATCH_SUM(sum_log1p_exp)
PUSHFORWARD_DISPATCH_EACH(inv_logit)

}  // namespace pushforward
#endif
