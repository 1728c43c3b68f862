#define PUSHFORWARD_SIMD_FILE "numerics/vector_variates.cpp"
#include "numerics/simd.hpp"

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>

#include "numerics/math-inl.hpp"
#include "numerics/vector_variates.hpp"
#include "pushforward/numerics/random.hpp"

HWY_BEFORE_NAMESPACE();
namespace pushforward::HWY_NAMESPACE {
namespace {

constexpr double kNoDraw = std::numeric_limits<double>::quiet_NaN();
constexpr double kEndless = std::numeric_limits<double>::infinity();
/// Up to this mean, a search in all lanes at once is cheaper than a gamma draw in each.
constexpr double kSearchMean = 32;
/// A loop that is left with probability over 0.4 in each round never takes this many.
constexpr int kMaxRounds = 200;

Random stream_of(double u) { return {std::bit_cast<std::uint64_t>(u)}; }

/// k and 1 / (k + 1).
struct Step {
  double count;
  double reciprocal;
};
constexpr auto kSteps = [] {
  std::array<Step, kMaxRounds> steps{};
  for (int k = 0; k < kMaxRounds; ++k) steps[k] = {static_cast<double>(k), 1.0 / (k + 1)};
  return steps;
}();

/// Inverts the CDF of the masses p(0) = `mass`, p(k + 1) = p(k) (a - b k) / (k + 1).
HWY_INLINE Pack search_count(const Pack& u, Pack mass, const Pack& a, const Pack& b) {
  // Asking whether to go on costs a wrong guess of the branch, which is dearer than a few steps.
  constexpr int kStride = 4;
  // Ends the search for a u that rounding has left above the total.
  constexpr double kNegligible = 1e-30;
  Pack count = 0.0;
  Pack rest = u - mass;
  for (int k = 0; k < kMaxRounds && any((rest > 0.0) & (mass > kNegligible)); k += kStride) {
    _Pragma("GCC unroll 4") for (int j = k; j < k + kStride; ++j) {
      count += select((rest > 0.0) & (mass > kNegligible), 1.0, 0.0);
      mass *= fnma(b, kSteps[j].count, a) * kSteps[j].reciprocal;
      rest -= mass;
    }
  }
  return count;
}

/// offset + sign X, for X ~ Binomial(trials, rate), or X ~ Poisson(rate) if trials is infinite.
struct Count {
  double trials;
  double rate;
  double offset = 0;
  double sign = 1;

  /// Makes the mean of X small, by drawing the arrival time, or the order statistic, that lies
  /// nearest to it (Devroye 1986, chapter X). Each round leaves about the square root of the mean.
  void reduce(Random random) {
    for (int round = 0; round < kMaxRounds; ++round) {
      const bool poisson = trials == kEndless;
      if (!poisson && rate > 0.5) *this = {trials, 1 - rate, offset + sign * trials, -sign};
      const double mean = poisson ? rate : trials * rate;
      if (mean <= kSearchMean) return;
      const double rank = std::floor(mean);
      double at = random.gamma(rank);
      if (!poisson) at /= at + random.gamma(trials + 1 - rank);
      if (at < rate) {
        *this = {trials - rank, (rate - at) / (poisson ? 1 : 1 - at), offset + sign * rank, sign};
      } else {
        *this = {rank - 1, rate / at, offset, sign};
      }
    }
  }
};

Pack draw_count(const Lanes& u, Lanes trials, Lanes rate, const Mask& valid) {
  Lanes offset;
  Lanes sign;
  store(select(valid, trials, 0.0), trials);
  store(select(valid, rate, 0.0), rate);
  for (std::size_t lane = 0; lane < kLanes; ++lane) {
    Count count{trials[lane], rate[lane]};
    count.reduce(stream_of(u[lane]));
    trials[lane] = count.trials;
    rate[lane] = count.rate;
    offset[lane] = count.offset;
    sign[lane] = count.sign;
  }
  const Mask poisson = Pack(trials) == kEndless;
  const Pack chance = select(poisson, 0.0, rate);
  const Pack odds = chance / (1.0 - chance);
  const Pack none = exp(select(poisson, -Pack(rate), trials * log1p(-chance)));
  const Pack rest = search_count(u, none, select(poisson, rate, trials * odds), odds);
  return select(valid, fma(sign, min(rest, trials), offset), kNoDraw);
}

}  // namespace

/// Marsaglia and Tsang (2000). The few lanes whose first proposal fails start again on their own.
void gamma_variates(const Lanes* const* x, Lanes* result, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) {
    const Pack z = x[1][i];
    const Pack d = Pack(x[2][i]) - 1.0 / 3;
    const Pack root = 1.0 + z / sqrt(9.0 * d);
    const Pack v = select(root > 0.0, root * root * root, 1.0);
    const Mask accepted = (root > 0.0) & (log(x[0][i]) < fma(d, 1.0 - v + log(v), 0.5 * z * z));
    store(select(accepted, d * v, kNoDraw), result[i]);
    if (all(accepted)) continue;
    for (std::size_t lane = 0; lane < kLanes; ++lane) {
      const double shape = x[2][i][lane];
      if (std::isnan(result[i][lane]) && shape >= 1 && shape < kEndless) {
        result[i][lane] = stream_of(x[0][i][lane]).gamma(shape);
      }
    }
  }
}

void poisson_variates(const Lanes* const* x, Lanes* result, std::size_t count) {
  // In a loop of their own the exponentials overlap.
  for (std::size_t i = 0; i < count; ++i) store(exp(-min(x[1][i], kSearchMean)), result[i]);
  for (std::size_t i = 0; i < count; ++i) {
    const Pack mean = x[1][i];
    if (all((mean >= 0.0) & (mean <= kSearchMean))) {
      store(search_count(x[0][i], result[i], mean, 0.0), result[i]);
    } else {
      const Mask valid = (mean >= 0.0) & is_finite(mean);
      store(draw_count(x[0][i], Lanes::all(kEndless), x[1][i], valid), result[i]);
    }
  }
}

void binomial_variates(const Lanes* const* x, Lanes* result, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) {
    const Pack trials = x[1][i];
    const Pack chance = x[2][i];
    const Mask valid = (trials >= 0.0) & is_finite(trials) & (trials == floor(trials)) &
                       (chance >= 0.0) & (chance <= 1.0);
    store(draw_count(x[0][i], x[1][i], x[2][i], valid), result[i]);
  }
}

/// Rejection of exp(-2κ sin²(θ/2)) from under 1 or, when κ > 1, from under exp(-2κ (θ/π)²).
double von_mises_variate(Random random, double kappa) {
  constexpr double kPi = std::numbers::pi;
  for (int round = 0; round < kMaxRounds && kappa >= 0; ++round) {
    const double z = kappa > 1 ? random.normal() : 0;
    const double angle = kPi * (kappa > 1 ? z / (2 * std::sqrt(kappa)) : 2 * random.uniform() - 1);
    const double log_ratio = 0.5 * z * z - 2 * kappa * std::pow(std::sin(angle / 2), 2);
    if (std::abs(angle) < kPi && std::log(random.uniform()) < log_ratio) return angle;
  }
  return kNoDraw;
}

void von_mises_variates(const Lanes* const* x, Lanes* result, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) {
    for (std::size_t lane = 0; lane < kLanes; ++lane) {
      result[i][lane] = von_mises_variate(stream_of(x[0][i][lane]), x[1][i][lane]);
    }
  }
}

}  // namespace pushforward::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pushforward {

#define PUSHFORWARD_DISPATCH_VARIATE(name)                                                      \
  HWY_EXPORT(name##_variates);                                                                  \
  void vector_variates::name(const Lanes* const* arguments, Lanes* result, std::size_t count) { \
    HWY_DYNAMIC_DISPATCH(name##_variates)(arguments, result, count);                            \
  }
PUSHFORWARD_DISPATCH_VARIATE(gamma)
PUSHFORWARD_DISPATCH_VARIATE(poisson)
PUSHFORWARD_DISPATCH_VARIATE(binomial)
PUSHFORWARD_DISPATCH_VARIATE(von_mises)

}  // namespace pushforward
#endif
