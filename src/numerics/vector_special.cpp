#define PUSHFORWARD_SIMD_FILE "numerics/vector_special.cpp"
#include "numerics/simd.hpp"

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

#define PUSHFORWARD_DEFINE(name, ...)                                            \
  void name##_each(const Lanes* const* x, Lanes* result, std::size_t count) {    \
    for (std::size_t i = 0; i < count; ++i) store(name(__VA_ARGS__), result[i]); \
  }
PUSHFORWARD_EACH_SPECIAL(PUSHFORWARD_DEFINE)

// Every normal draw comes through here. In two short loops, more rows are in flight at once.
void normal_quantile_each(const Lanes* const* x, Lanes* result, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) {
    const Pack p = x[0][i];
    store(log(select(p < 0.5, p, 1.0 - p)), result[i]);
  }
  for (std::size_t i = 0; i < count; ++i)
    store(normal_quantile_from(Pack(x[0][i]) - 0.5, result[i]), result[i]);
}

}  // namespace pushforward::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pushforward {

#define PUSHFORWARD_DISPATCH(name, ...)                                                        \
  HWY_EXPORT(name##_each);                                                                     \
  void vector_special::name(const Lanes* const* arguments, Lanes* result, std::size_t count) { \
    HWY_DYNAMIC_DISPATCH(name##_each)(arguments, result, count);                               \
  }
PUSHFORWARD_EACH_SPECIAL(PUSHFORWARD_DISPATCH)
PUSHFORWARD_DISPATCH(normal_quantile)

}  // namespace pushforward
#endif
