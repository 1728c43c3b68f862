#define PUSHFORWARD_SIMD_FILE "numerics/vector_special.cpp"
#include "numerics/simd.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>

#include "numerics/special-inl.hpp"
#include "numerics/vector_special.hpp"

// clang-format off
#define PUSHFORWARD_EACH_SPECIAL(X) \
  X(lgamma, x[0][i]) X(digamma, x[0][i]) X(log_rising_factorial, x[0][i], x[1][i]) \
  X(normal_cdf, x[0][i]) X(log_normal_cdf, x[0][i]) X(normal_reversed_hazard, x[0][i]) \
  X(normal_quantile_of_log, x[0][i]) X(log1m_exp, x[0][i])
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace pushforward::HWY_NAMESPACE {

#define PUSHFORWARD_DEFINE_SPECIAL(name, ...)                                    \
  void name##_each(const Lanes* const* x, Lanes* result, std::size_t count) {    \
    for (std::size_t i = 0; i < count; ++i) store(name(__VA_ARGS__), result[i]); \
  }
PUSHFORWARD_EACH_SPECIAL(PUSHFORWARD_DEFINE_SPECIAL)

// In two short loops, more rows are in flight at once.
void any_normal_quantiles(const Lanes* p, Lanes* result, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) {
    store(log(select(Pack(p[i]) < 0.5, p[i], 1.0 - p[i])), result[i]);
  }
  for (std::size_t i = 0; i < count; ++i) {
    store(normal_quantile_from(Pack(p[i]) - 0.5, result[i]), result[i]);
  }
}

constexpr std::size_t kQuantileRows = 32;

// The same bits for kQuantileRows rows. Only 15% of uniform draws need the tails' logarithm and
// square root, so those are packed together first.
void mostly_central_normal_quantiles(const Lanes* p, Lanes* result) {
  std::array<std::uint32_t, kQuantileRows * kLanes> places;
  std::size_t count = 0;
  for (std::size_t i = 0; i < kQuantileRows; ++i) {
    const Pack centred = Pack(p[i]) - 0.5;
    const auto [top, bottom] = central_normal_quantile(centred);
    store(top / bottom, result[i]);
    _Pragma("GCC unroll 8") for (std::size_t lane = 0; lane < kLanes; ++lane) {
      places[count] = i * kLanes + lane;
      count += !(std::abs(p[i][lane] - 0.5) <= kCentralQuantiles);
    }
  }
  const std::size_t rows = blocks_for(count);
  std::array<Lanes, kQuantileRows> tails;
  std::array<Lanes, kQuantileRows> quantiles;
  for (std::size_t k = 0; k < rows * kLanes; ++k) {
    const std::size_t place = places[std::min(k, count - 1)];
    tails[k / kLanes][k % kLanes] = p[place / kLanes][place % kLanes];
  }
  any_normal_quantiles(tails.data(), quantiles.data(), rows);
  for (std::size_t k = 0; k < count; ++k) {
    result[places[k] / kLanes][places[k] % kLanes] = quantiles[k / kLanes][k % kLanes];
  }
}

// Every normal draw comes through here.
void normal_quantile_each(const Lanes* const* x, Lanes* result, std::size_t count) {
  std::size_t done = 0;
  for (; done + kQuantileRows <= count; done += kQuantileRows) {
    mostly_central_normal_quantiles(x[0] + done, result + done);
  }
  any_normal_quantiles(x[0] + done, result + done, count - done);
}

}  // namespace pushforward::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pushforward {

#define PUSHFORWARD_DISPATCH_SPECIAL(name, ...)                                                \
  HWY_EXPORT(name##_each);                                                                     \
  void vector_special::name(const Lanes* const* arguments, Lanes* result, std::size_t count) { \
    HWY_DYNAMIC_DISPATCH(name##_each)(arguments, result, count);                               \
  }
PUSHFORWARD_EACH_SPECIAL(PUSHFORWARD_DISPATCH_SPECIAL)
PUSHFORWARD_DISPATCH_SPECIAL(normal_quantile)

}  // namespace pushforward
#endif
