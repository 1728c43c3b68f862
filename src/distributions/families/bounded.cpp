// Families on an interval or on the circle.
#include <array>
#include <cmath>

#include "distributions/definition.hpp"
#include "distributions/inversion.hpp"
#include "numerics/vector_variates.hpp"

namespace pushforward::formulas {
namespace {

Definition uniform_family() {
  return {
      .name = "uniform",
      .parameters = {{"lower bound", kReal}, {"upper bound", kReal}},
      .support = [](In a, In b) { return Support{.lower = a, .upper = b}; },
      .requirement =
          [](In a, In b) {
            return Requirement{less(0, b - a) * less(b - a, kInfinity), b - a,
                               "the upper bound minus the lower must be positive and finite"};
          },
      .log_density = [](In, In a, In b) { return -log(b - a); },
      .log_cdf = [](In x, In a, In b) { return -log1p((b - x) / (x - a)); },
      .log_ccdf = [](In x, In a, In b) { return -log1p((x - a) / (b - x)); },
      .quantile = [](In log_p, In log_q, In a, In b) { return a * exp(log_q) + b * exp(log_p); },
      .draw = [](In u, In a, In b) { return a + (b - a) * u; }};
}

Definition beta_family() {
  return {
      .name = "beta",
      .parameters = {{"first shape", kPositive}, {"second shape", kPositive}},
      .support = [] { return Support{.lower = 0, .upper = 1}; },
      .log_density =
          [](In x, In a, In b) {
            return multiply_or_zero(a - 1, log(x)) + multiply_or_zero(b - 1, log1p(-x)) -
                   lbeta(a, b);
          },
      .log_cdf = [](In x, In a, In b) { return log_inc_beta_logit(a, b, logit(x)); },
      .log_ccdf = [](In x, In a, In b) { return log_inc_beta_logit(b, a, -logit(x)); },
      .draw = [](In u, In a,
                 In b) { return min(above_zero(beta_draw(u, a, b)), std::nextafter(1.0, 0.0)); }};
}

Tensor wrap_angle(In x) { return x - 2 * kPi * floor((x + kPi) / (2 * kPi)); }

Tensor von_mises_log_density(In x, In mu, In kappa) {
  return -2 * kappa * square(sin((x - mu) / 2)) - log_scaled_bessel_i0(kappa) - kLogTwoPi;
}

/// log P(a < X < b) by the tanh-sinh rule, whose nodes crowd at the ends, on each side of the mode.
Tensor von_mises_log_mass(In a, In b, In mu, In kappa) {
  // The outermost weights are below 1e-16, and the error below 1e-9 up to a concentration of
  // 10,000.
  constexpr double kSpacing = 1.0 / 24;
  constexpr std::size_t kHalf = 78;
  const Tensor t = (one_to(2 * kHalf - 1) - kHalf) * kSpacing;
  const Tensor s = kPi / 2 * (exp(t) - exp(-t));
  const Tensor log_weights =
      log(kSpacing * kPi / 2 * (exp(t) + exp(-t)) * inv_logit(s) * inv_logit(-s));
  const auto piece = [&](In from, In to) {
    const Tensor terms =
        log_weights + von_mises_log_density(from + (to - from) * inv_logit(s), mu, kappa);
    return select(equal(from, to), -kInfinity, log(to - from) + log_sum_exp(terms));
  };
  const Tensor mode = clamp(wrap_angle(mu), a, b);
  return log_add_exp(piece(a, mode), piece(mode, b));
}

constexpr Primitive kVonMisesVariate{
    "von_mises_draw", vector_variates::von_mises,
    [](std::size_t which, std::span<const Expr> arguments, const Expr& draw) {
      const auto tail = [](std::span<const Tensor> x) {
        return von_mises_log_mass(abs(x[0]), kPi, 0, x[1]);
      };
      return which == 1 ? implicit_slopes(tail, draw, arguments.last(1))[0] : Expr();
    }};

Definition von_mises_family() {
  return {.name = "von_mises",
          .parameters = {{"location", kReal}, {"concentration", kNonNegative}},
          .support =
              [] {
                return Support{Support::Kind::kCircle, -kPi, kPi};
              },
          .log_density = von_mises_log_density,
          .log_cdf = [](In x, In mu, In kappa) { return von_mises_log_mass(-kPi, x, mu, kappa); },
          .log_ccdf = [](In x, In mu, In kappa) { return von_mises_log_mass(x, kPi, mu, kappa); },
          .draw =
              [](In u, In mu, In kappa) {
                return wrap_angle(mu + pushforward::apply(kVonMisesVariate, std::array{u, kappa}));
              }};
}

}  // namespace

std::vector<Definition> bounded_families() {
  return {uniform_family(), beta_family(),
          reparameterised(beta_family(),
                          [](In mu, In kappa) {
                            return Tensors{mu * kappa, (1 - mu) * kappa};
                          },
                          {.name = "beta_proportion",
                           .parameters = {{"mean", kProbability}, {"precision", kPositive}}}),
          von_mises_family()};
}

}  // namespace pushforward::formulas
