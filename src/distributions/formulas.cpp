#include "distributions/formulas.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "numerics/vector_variates.hpp"

namespace pushforward::formulas {
namespace {

/// Below this, exp(x) is lost beside 1.
constexpr double kLogEpsilon = -37;

constexpr Primitive kGammaVariate{
    "gamma_draw", vector_variates::gamma,
    [](std::size_t which, std::span<const Expr> x, const Expr& draw) {
      if (which != 2) return Expr();
      return gamma_quantile_slope({x[2], {x[2].size()}}, {draw, {draw.size()}}).flat();
    }};
constexpr Primitive kPoissonVariate{"poisson_draw", vector_variates::poisson, nullptr};
constexpr Primitive kBinomialVariate{"binomial_draw", vector_variates::binomial, nullptr};

Tensor gamma_draw_from_one(In u, In shape) {
  return pushforward::apply(kGammaVariate, std::array{u, normal_quantile(more_uniforms(u)), shape});
}

Tensor extend_tail(const Support& support, In x, In inside, double below, double above) {
  const Tensor lower = support.lower ? support.lower : Tensor(-kInfinity);
  const Tensor upper = support.upper ? support.upper : Tensor(kInfinity);
  const Tensor is_below =
      support.kind == Support::Kind::kInteger ? less(x, lower) : less_equal(x, lower);
  return select(is_below, below, select(less_equal(upper, x), above, inside));
}

}  // namespace

bool always(In condition) {
  return condition.is_constant() &&
         std::ranges::all_of(condition.flat().constant().values(), [](double x) { return x != 0; });
}

Tensor clamp(In x, In lower, In upper) {
  const Tensor raised = lower ? max(x, lower) : x;
  return upper ? min(raised, upper) : raised;
}

Tensor above_zero(In x) { return max(x, std::numeric_limits<double>::min()); }

Tensor one_to(std::size_t count) {
  std::vector<double> values(count);
  std::iota(values.begin(), values.end(), 1.0);
  return Array(std::move(values));
}

Tensor log_inv_cloglog(In x) { return select(less(x, kLogEpsilon), x, log1m_exp(-exp(x))); }

Tensor cloglog_of_logs(In log_p, In log_q) {
  return select(less(log_p, kLogEpsilon), log_p, log(-log_q));
}

Tensor extend_log_cdf(const Support& support, In x, In inside) {
  return extend_tail(support, x, inside, -kInfinity, 0);
}

Tensor extend_log_ccdf(const Support& support, In x, In inside) {
  return extend_tail(support, x, inside, 0, -kInfinity);
}

Tensor uniforms(const Shape& shape, std::size_t count) {
  return {Expr::noise(count * element_count(shape)), shape, count};
}

Tensor more_uniforms(In u) { return uniforms(u.shape(), u.repeats()); }

Tensor gamma_draw(In u, In shape) {
  return always(less_equal(1, shape)) ? gamma_draw_from_one(u, shape)
                                      : exp(log_gamma_draw(u, shape));
}

Tensor log_gamma_draw(In u, In shape) {
  if (always(less_equal(1, shape))) return log(gamma_draw_from_one(u, shape));
  return log(gamma_draw_from_one(u, shape + 1)) + log(more_uniforms(u)) / shape;
}

Tensor beta_draw(In u, In a, In b) {
  return inv_logit(log_gamma_draw(u, a) - log_gamma_draw(more_uniforms(u), b));
}

Tensor poisson_draw(In u, In mean) {
  return pushforward::apply(kPoissonVariate, std::array{u, mean});
}

Tensor binomial_draw(In u, In trials, In chance) {
  return pushforward::apply(kBinomialVariate, std::array{u, trials, chance});
}

}  // namespace pushforward::formulas
