// Elementary functions of a Pack, to within 4 ulp. Highway's are unguarded outside their ranges, so
// each one here sends a Pack with an unusual lane to <cmath>, for those lanes alone.
#if defined(PUSHFORWARD_MATH_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef PUSHFORWARD_MATH_INL
#undef PUSHFORWARD_MATH_INL
#else
#define PUSHFORWARD_MATH_INL
#endif

#include <hwy/contrib/math/math-inl.h>

#include <cmath>
#include <limits>

#include "numerics/pack-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace pushforward::HWY_NAMESPACE {

/// `fast`, but exact(x) in each lane where x is not between `lower` and `upper`.
HWY_NOINLINE inline Lanes mend(const Lanes& x, Lanes fast, double lower, double upper,
                               double (*exact)(double)) {
  for (std::size_t lane = 0; lane < kLanes; ++lane) {
    if (!(x[lane] >= lower && x[lane] <= upper)) fast[lane] = exact(x[lane]);
  }
  return fast;
}

#undef PUSHFORWARD_GUARDED
#define PUSHFORWARD_GUARDED(name, Highway, lower, upper)                   \
  HWY_INLINE Pack name(const Pack& x) {                                    \
    Pack fast;                                                             \
    PUSHFORWARD_EACH_PART fast.part[p] = hn::Highway(Tag(), x.part[p]);    \
    if (HWY_LIKELY(all((x >= (lower)) & (x <= (upper))))) return fast;     \
    return mend(to_lanes(x), to_lanes(fast), (lower), (upper), std::name); \
  }

PUSHFORWARD_GUARDED(exp, Exp, -700.0, 700.0)
PUSHFORWARD_GUARDED(expm1, Expm1, -700.0, 700.0)
PUSHFORWARD_GUARDED(log, Log, 1e-300, 1e300)
PUSHFORWARD_GUARDED(log1p, Log1p, -1 + 1e-15, 1e300)
PUSHFORWARD_GUARDED(tanh, Tanh, -300.0, 300.0)
PUSHFORWARD_GUARDED(sin, Sin, -39000.0, 39000.0)
PUSHFORWARD_GUARDED(cos, Cos, -39000.0, 39000.0)
PUSHFORWARD_GUARDED(atan, Atan, -1e300, 1e300)

/// exp(-x) for x >= 0, with no branch: results below 1e-304 are zero.
HWY_INLINE Pack exp_of_negative(const Pack& x) {
  Pack fast;
  PUSHFORWARD_EACH_PART fast.part[p] = hn::Exp(Tag(), hn::Neg(x.part[p]));
  return select(x <= 700.0, fast, select(is_nan(x), x, 0.0));
}

HWY_INLINE Pack inv_logit(const Pack& x) {
  const Pack small = exp(-abs(x));
  return select(x < 0.0, small, 1.0) / (1.0 + small);
}

HWY_INLINE Pack log1p_exp(const Pack& x) { return select(x > 0.0, x, 0.0) + log1p(exp(-abs(x))); }

}  // namespace pushforward::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
