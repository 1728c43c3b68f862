#include "distributions/range.hpp"

#include "pushforward/numerics/error.hpp"

namespace pushforward::formulas {
namespace {

Tensor expect_tail(const Distribution& distribution, Tensor tail) {
  if (tail) return tail;
  throw InputError("this needs the CDF of " + distribution.family->name() +
                   ", which is not available");
}

Tensor log_up_to(const Distribution& d, In x) { return expect_tail(d, d.family->log_cdf(d, x)); }
Tensor log_above(const Distribution& d, In x) { return expect_tail(d, d.family->log_ccdf(d, x)); }

struct Interval {
  Tensor log_mass;
  /// Whether the density is constant on it, and the CDF too coarse to measure it.
  Tensor level = 0;
};

Interval measure_range(const Range& range) {
  const auto& [d, above, up_to] = range;
  if (!above) return {up_to ? log_up_to(d, up_to) : Tensor(0)};
  const Tensor from_above = log_above(d, above);
  if (!up_to) return {from_above};
  // Subtract within the smaller tail.
  const Tensor from_below = log_up_to(d, up_to);
  const Tensor left = less(from_below, from_above);
  const Tensor with = select(left, from_below, from_above);
  const Tensor without = select(left, log_up_to(d, above), log_above(d, up_to));
  if (d.family->support(d).kind == Support::Kind::kInteger) return {log_diff_exp(with, without)};

  // The difference keeps half of its digits down to here, where the midpoint rule is already exact.
  constexpr double kCancelling = 1e-8;
  constexpr double kLevel = 1e-4;
  const Tensor middle = d.family->log_density(d, (above + up_to) / 2);
  const Tensor level = less(with - without, kCancelling) *
                       less(abs(middle - d.family->log_density(d, above)), kLevel);
  return {select(level, middle + log(up_to - above), log_diff_exp(with, without)), level};
}

}  // namespace

Tensor Range::log_mass() const { return measure_range(*this).log_mass; }

Tensor Range::quantile_of_logs(In log_p, In log_q) const {
  const auto [mass, level] = measure_range(*this);
  const Tensor lower =
      above ? log_add_exp(log_up_to(distribution, above), log_p + mass) : log_p + mass;
  const Tensor upper =
      up_to ? log_add_exp(log_above(distribution, up_to), log_q + mass) : log_q + mass;
  // Only the smaller tail is known to full precision.
  const Tensor left = less(lower, upper);
  const Tensor rest = log1m_exp(select(left, lower, upper));
  const Tensor x = distribution.family->quantile_of_logs(distribution, select(left, lower, rest),
                                                         select(left, rest, upper));
  return above && up_to ? select(level, above * exp(log_q) + up_to * exp(log_p), x) : x;
}

}  // namespace pushforward::formulas
