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

}  // namespace

Tensor Range::log_mass() const {
  if (!above) return up_to ? log_up_to(distribution, up_to) : Tensor(0);
  const Tensor from_above = log_above(distribution, above);
  if (!up_to) return from_above;
  // Subtract within the smaller tail.
  const Tensor from_below = log_up_to(distribution, up_to);
  const Tensor left = less(from_below, from_above);
  return log_diff_exp(select(left, from_below, from_above),
                      select(left, log_up_to(distribution, above), log_above(distribution, up_to)));
}

Tensor Range::quantile_of_logs(In log_p, In log_q) const {
  const Tensor mass = log_mass();
  const Tensor lower =
      above ? log_add_exp(log_up_to(distribution, above), log_p + mass) : log_p + mass;
  const Tensor upper =
      up_to ? log_add_exp(log_above(distribution, up_to), log_q + mass) : log_q + mass;
  // Only the smaller tail is known to full precision.
  const Tensor left = less(lower, upper);
  const Tensor rest = log1m_exp(select(left, lower, upper));
  return distribution.family->quantile_of_logs(distribution, select(left, lower, rest),
                                               select(left, rest, upper));
}

}  // namespace pushforward::formulas
