#define PUSHFORWARD_SIMD_FILE "numerics/vector_math.cpp"
#include "numerics/simd.hpp"

#include "numerics/math-inl.hpp"
#include "numerics/vector_math.hpp"

// clang-format off
#define PUSHFORWARD_EACH_FUNCTION(X) \
  X(exp) X(expm1) X(log) X(log1p) X(tanh) X(sin) X(cos) X(atan) X(abs) X(floor) X(inv_logit) \
  X(log1p_exp)
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace pushforward::HWY_NAMESPACE {

#define PUSHFORWARD_DEFINE(name)                                                   \
  void name##_each(std::span<const Lanes> x, std::span<Lanes> result) {            \
    for (std::size_t i = 0; i < x.size(); ++i) store(name(Pack(x[i])), result[i]); \
  }
PUSHFORWARD_EACH_FUNCTION(PUSHFORWARD_DEFINE)

}  // namespace pushforward::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pushforward {

#define PUSHFORWARD_DISPATCH(name)                                            \
  HWY_EXPORT(name##_each);                                                    \
  void vector_math::name(std::span<const Lanes> x, std::span<Lanes> result) { \
    HWY_DYNAMIC_DISPATCH(name##_each)(x, result);                             \
  }
PUSHFORWARD_EACH_FUNCTION(PUSHFORWARD_DISPATCH)

}  // namespace pushforward
#endif
