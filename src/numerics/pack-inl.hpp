// Lanes in registers, so that vector code reads like its formula. Compiled once per target.
#if defined(PUSHFORWARD_PACK_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef PUSHFORWARD_PACK_INL
#undef PUSHFORWARD_PACK_INL
#else
#define PUSHFORWARD_PACK_INL
#endif

#include <hwy/highway.h>

#include <cstddef>

#include "pushforward/numerics/lanes.hpp"

HWY_BEFORE_NAMESPACE();
namespace pushforward::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Tag = hn::CappedTag<double, kLanes>;
using Vector = hn::Vec<Tag>;
constexpr std::size_t kWidth = hn::MaxLanes(Tag());
constexpr std::size_t kParts = kLanes / kWidth;

// Runs a statement for each native vector `p` of a Pack, unrolled so that they stay in registers.
#undef PUSHFORWARD_EACH_PART
#define PUSHFORWARD_EACH_PART _Pragma("GCC unroll 8") for (std::size_t p = 0; p < kParts; ++p)

/// kLanes numbers. It converts from a double, which it repeats, and from Lanes, which it loads.
struct Pack {
  Vector part[kParts];

  Pack() = default;
  HWY_INLINE Pack(double value) { PUSHFORWARD_EACH_PART part[p] = hn::Set(Tag(), value); }
  HWY_INLINE Pack(const Lanes& lanes) {
    PUSHFORWARD_EACH_PART part[p] = hn::Load(Tag(), lanes.values.data() + p * kWidth);
  }
};

/// kLanes truth values.
struct Mask {
  hn::Mask<Tag> part[kParts];
};

HWY_INLINE void store(const Pack& a, Lanes& lanes) {
  PUSHFORWARD_EACH_PART hn::Store(a.part[p], Tag(), lanes.values.data() + p * kWidth);
}

// Defines `signature` by what it does to each native vector.
#undef PUSHFORWARD_PARTWISE
#define PUSHFORWARD_PARTWISE(Result, signature, formula) \
  HWY_INLINE Result signature {                          \
    Result result;                                       \
    PUSHFORWARD_EACH_PART result.part[p] = (formula);    \
    return result;                                       \
  }

PUSHFORWARD_PARTWISE(Pack, operator+(const Pack& a, const Pack& b), hn::Add(a.part[p], b.part[p]))
PUSHFORWARD_PARTWISE(Pack, operator-(const Pack& a, const Pack& b), hn::Sub(a.part[p], b.part[p]))
PUSHFORWARD_PARTWISE(Pack, operator*(const Pack& a, const Pack& b), hn::Mul(a.part[p], b.part[p]))
PUSHFORWARD_PARTWISE(Pack, operator/(const Pack& a, const Pack& b), hn::Div(a.part[p], b.part[p]))
PUSHFORWARD_PARTWISE(Pack, operator-(const Pack& a), hn::Neg(a.part[p]))
/// a * b + c.
PUSHFORWARD_PARTWISE(Pack, fma(const Pack& a, const Pack& b, const Pack& c),
                     hn::MulAdd(a.part[p], b.part[p], c.part[p]))
/// c - a * b.
PUSHFORWARD_PARTWISE(Pack, fnma(const Pack& a, const Pack& b, const Pack& c),
                     hn::NegMulAdd(a.part[p], b.part[p], c.part[p]))
PUSHFORWARD_PARTWISE(Pack, sqrt(const Pack& a), hn::Sqrt(a.part[p]))
PUSHFORWARD_PARTWISE(Pack, abs(const Pack& a), hn::Abs(a.part[p]))
PUSHFORWARD_PARTWISE(Pack, floor(const Pack& a), hn::Floor(a.part[p]))
PUSHFORWARD_PARTWISE(Pack, copysign(const Pack& a, const Pack& sign),
                     hn::CopySign(a.part[p], sign.part[p]))
/// What these two give for NaN depends on the CPU.
PUSHFORWARD_PARTWISE(Pack, min(const Pack& a, const Pack& b), hn::Min(a.part[p], b.part[p]))
PUSHFORWARD_PARTWISE(Pack, max(const Pack& a, const Pack& b), hn::Max(a.part[p], b.part[p]))

PUSHFORWARD_PARTWISE(Mask, operator<(const Pack& a, const Pack& b), hn::Lt(a.part[p], b.part[p]))
PUSHFORWARD_PARTWISE(Mask, operator<=(const Pack& a, const Pack& b), hn::Le(a.part[p], b.part[p]))
PUSHFORWARD_PARTWISE(Mask, operator>(const Pack& a, const Pack& b), hn::Gt(a.part[p], b.part[p]))
PUSHFORWARD_PARTWISE(Mask, operator>=(const Pack& a, const Pack& b), hn::Ge(a.part[p], b.part[p]))
PUSHFORWARD_PARTWISE(Mask, operator==(const Pack& a, const Pack& b), hn::Eq(a.part[p], b.part[p]))
PUSHFORWARD_PARTWISE(Mask, is_nan(const Pack& a), hn::IsNaN(a.part[p]))
PUSHFORWARD_PARTWISE(Mask, is_finite(const Pack& a), hn::IsFinite(a.part[p]))
PUSHFORWARD_PARTWISE(Mask, operator&(const Mask& a, const Mask& b), hn::And(a.part[p], b.part[p]))
PUSHFORWARD_PARTWISE(Mask, operator|(const Mask& a, const Mask& b), hn::Or(a.part[p], b.part[p]))
PUSHFORWARD_PARTWISE(Mask, operator!(const Mask& a), hn::Not(a.part[p]))
PUSHFORWARD_PARTWISE(Pack, select(const Mask& condition, const Pack& a, const Pack& b),
                     hn::IfThenElse(condition.part[p], a.part[p], b.part[p]))

HWY_INLINE Pack& operator+=(Pack& a, const Pack& b) { return a = a + b; }
HWY_INLINE Pack& operator-=(Pack& a, const Pack& b) { return a = a - b; }
HWY_INLINE Pack& operator*=(Pack& a, const Pack& b) { return a = a * b; }

HWY_INLINE bool any(const Mask& mask) {
  auto joined = mask.part[0];
  PUSHFORWARD_EACH_PART joined = hn::Or(joined, mask.part[p]);
  return !hn::AllFalse(Tag(), joined);
}
HWY_INLINE bool all(const Mask& mask) { return !any(!mask); }

HWY_INLINE Lanes to_lanes(const Pack& a) {
  Lanes lanes;
  store(a, lanes);
  return lanes;
}

}  // namespace pushforward::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
