// Random123 has no vector form of Philox, so its rounds are written out here. A test holds the two
// to the same bits.
#define PUSHFORWARD_SIMD_FILE "numerics/random_lanes.cpp"
#include "numerics/simd.hpp"

#include <Random123/philox.h>
#include <hwy/contrib/math/math-inl.h>

#include <numbers>

#include "numerics/philox.hpp"
#include "pushforward/numerics/random.hpp"

HWY_BEFORE_NAMESPACE();
namespace pushforward::HWY_NAMESPACE {
namespace {

// A 32-bit word of Philox lives in the low half of a 64-bit lane. The high half holds anything.
using WordTag = hn::RebindToUnsigned<Tag>;
using Word = hn::Vec<WordTag>;

HWY_INLINE Word word(std::uint64_t value) { return hn::Set(WordTag(), value); }

HWY_INLINE Word full_product(Word a, std::uint32_t b) {
  const hn::CappedTag<std::uint32_t, 2 * kWidth> halves;
  return hn::MulEven(hn::BitCast(halves, a), hn::Set(halves, b));
}

HWY_INLINE Vector unit_interval(Word high, Word low) {
  const Word bits = hn::Or(hn::ShiftLeft<32>(high), hn::And(low, word(0xFFFF'FFFF)));
  const Word scaled = hn::Or(hn::ShiftRight<philox::kSpareBits>(bits), word(philox::kBitsOfOne));
  return hn::Sub(hn::BitCast(Tag(), scaled), hn::Set(Tag(), philox::kBelowOne));
}

struct PackPair {
  Pack first;
  Pack second;
};

HWY_INLINE PackPair uniform_pair(std::uint64_t key, std::uint64_t counter) {
  Word x[kParts][4];
  PUSHFORWARD_EACH_PART {
    x[p][0] = word(counter);
    x[p][1] = word(counter >> 32);
    x[p][2] = hn::Iota(WordTag(), p * kWidth);
    x[p][3] = word(static_cast<std::uint64_t>(philox::Purpose::kDraw));
  }
  Word low_key = word(key);
  Word high_key = word(key >> 32);
  for (int round = 0; round < philox::kRounds; ++round) {
    PUSHFORWARD_EACH_PART {
      const Word a = full_product(x[p][0], PHILOX_M4x32_0);
      const Word b = full_product(x[p][2], PHILOX_M4x32_1);
      x[p][0] = hn::Xor(hn::ShiftRight<32>(b), hn::Xor(x[p][1], low_key));
      x[p][1] = b;
      x[p][2] = hn::Xor(hn::ShiftRight<32>(a), hn::Xor(x[p][3], high_key));
      x[p][3] = a;
    }
    low_key = hn::Add(low_key, word(PHILOX_W32_0));
    high_key = hn::Add(high_key, word(PHILOX_W32_1));
  }
  PackPair pair;
  PUSHFORWARD_EACH_PART {
    pair.first.part[p] = unit_interval(x[p][0], x[p][1]);
    pair.second.part[p] = unit_interval(x[p][2], x[p][3]);
  }
  return pair;
}

/// Box and Muller's transform.
HWY_INLINE PackPair normal_pair(std::uint64_t key, std::uint64_t counter) {
  const PackPair u = uniform_pair(key, counter);
  // A sine and a cosine of at most an eighth of a turn follow from each other without loss, and two
  // doublings spread that angle round the circle.
  const Pack angle = (u.second - 0.5) * (std::numbers::pi / 2);
  Pack log_u;
  Pack sine;
  PUSHFORWARD_EACH_PART {
    log_u.part[p] = hn::Log(Tag(), u.first.part[p]);
    sine.part[p] = hn::Sin(Tag(), angle.part[p]);
  }
  const Pack sine_2 = 2.0 * sine * sqrt(fnma(sine, sine, 1.0));
  const Pack cosine_2 = fnma(2.0 * sine, sine, 1.0);
  const Pack radius = sqrt(-2.0 * log_u);
  return {radius * 2.0 * sine_2 * cosine_2, radius * fnma(2.0 * sine_2, sine_2, 1.0)};
}

template <PackPair draw_pair(std::uint64_t, std::uint64_t)>
HWY_INLINE void fill_pairs(Random& random, std::span<Lanes> values) {
  Random local = random;  // Stores to `values` cannot alias a copy.
  for (std::size_t i = 0; i < values.size(); i += 2) {
    const PackPair pair = draw_pair(local.key, local.counter++);
    store(pair.first, values[i]);
    if (i + 1 < values.size()) store(pair.second, values[i + 1]);
  }
  random = local;
}

}  // namespace

void fill_with_uniforms(Random& random, std::span<Lanes> values) {
  fill_pairs<uniform_pair>(random, values);
}

void fill_with_normals(Random& random, std::span<Lanes> values) {
  fill_pairs<normal_pair>(random, values);
}

}  // namespace pushforward::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pushforward {

HWY_EXPORT(fill_with_uniforms);
void Random::fill_uniform(std::span<Lanes> values) {
  HWY_DYNAMIC_DISPATCH(fill_with_uniforms)(*this, values);
}

HWY_EXPORT(fill_with_normals);
void Random::fill_normal(std::span<Lanes> values) {
  HWY_DYNAMIC_DISPATCH(fill_with_normals)(*this, values);
}

}  // namespace pushforward
#endif
