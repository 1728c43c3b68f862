// Families on the real line. Each is a standard form, given a location and a scale.
#include "distributions/definition.hpp"

namespace pushforward::formulas {
namespace {

/// The formula f(z, shapes...) of a standard form, as one of (x, shapes..., location, scale).
Formula<Tensor> at_standard_score(const Formula<Tensor>& f, double sign = 1) {
  return [=](const Tensors& x) {
    const Tensor z = (x[0] - x[x.size() - 2]) / x.back();
    return f({sign > 0 ? z : -z}, std::span(x).subspan(1, x.size() - 3));
  };
}

/// location + scale * f(all the values before those two).
Formula<Tensor> shifted_and_scaled(const Formula<Tensor>& f) {
  if (!f) return {};
  return [=](const Tensors& x) {
    return x[x.size() - 2] + x.back() * f({}, std::span(x).first(x.size() - 2));
  };
}

/// Adds a location and a scale to the parameters. A form without a log_ccdf is symmetric.
Definition with_location_and_scale(const Definition& standard) {
  const bool symmetric = !standard.log_ccdf;
  Definition family = standard;
  family.parameters.push_back({"location", kReal});
  family.parameters.push_back({"scale", kPositive});
  family.log_density = [f = at_standard_score(standard.log_density)](const Tensors& x) {
    return f({}, x) - log(x.back());
  };
  family.log_cdf = at_standard_score(standard.log_cdf);
  family.log_ccdf =
      symmetric ? at_standard_score(standard.log_cdf, -1) : at_standard_score(standard.log_ccdf);
  family.quantile = shifted_and_scaled(standard.quantile);
  family.draw = shifted_and_scaled(standard.draw);
  family.standardised = [symmetric, name = standard.name](const Tensors& x) {
    Tensors unit(x.begin(), x.end() - 2);
    unit.insert(unit.end(), {0.0, 1.0});
    return Standardised{x[x.size() - 2], x.back(), make_source(name, unit), false, symmetric};
  };
  return family;
}

/// The log CDF of a symmetric form, from log_tail(s) = log P(Z > s) for s >= 0.
template <typename Tail>
Tensor symmetric_log_cdf(In z, const Tail& log_tail) {
  const Tensor left = less(z, 0);
  const Tensor tail = log_tail(select(left, -z, z));
  return select(left, tail, log1m_exp(tail));
}

/// The quantile of a symmetric form, from the inverse of that log_tail.
template <typename Inverse>
Tensor symmetric_quantile(In log_p, In log_q, const Inverse& inverse) {
  const Tensor left = less(log_p, log_q);
  return select(left, -1, 1) * inverse(select(left, log_p, log_q));
}

Definition standard_normal() {
  return {.name = "normal",
          .log_density = [](In z) { return -0.5 * square(z) - kLogTwoPi / 2; },
          .log_cdf = [](In z) { return log_normal_cdf(z); },
          .quantile =
              [](In log_p, In log_q) {
                return symmetric_quantile(log_p, log_q,
                                          [](In tail) { return -normal_quantile_of_log(tail); });
              },
          .draw = [](In u) { return normal_quantile(u); }};
}

Tensor student_t_log_peak(In nu) { return log_rising_factorial(nu / 2, 0.5) - 0.5 * log(nu * kPi); }

Tensor student_t_log_drop(In z, In nu) {
  // A sum of logs is evaluated as the log of a product. That loses ν ulps, which log1p does not.
  constexpr double kModerate = 1000;
  const Tensor excess = square(z) * (1 / nu);
  return (nu + 1) / 2 * (always(less(nu, kModerate)) ? log(1 + excess) : log1p(excess));
}

Tensor student_t_log_tail(In s, In nu) {
  // The incomplete beta function has no gradient at s = 0, where the tail is linear.
  constexpr double kLinear = 1e-9;
  return select(less(s, kLinear), -2 * s * exp(student_t_log_peak(nu)),
                log_inc_beta_logit(nu / 2, 0.5, log(nu) - 2 * log(s))) -
         kLogTwo;
}

Definition standard_student_t() {
  return {
      .name = "student_t",
      .parameters = {{"degrees of freedom", kPositive}},
      .log_density = [](In z, In nu) { return student_t_log_peak(nu) - student_t_log_drop(z, nu); },
      .log_cdf =
          [](In z, In nu) {
            return symmetric_log_cdf(z, [&](In s) { return student_t_log_tail(s, nu); });
          },
      .draw =
          [](In u, In nu) {
            return normal_quantile(u) *
                   sqrt(nu / 2 / above_zero(gamma_draw(more_uniforms(u), nu / 2)));
          }};
}

Definition standard_cauchy() {
  return {
      .name = "cauchy",
      .log_density = [](In z) { return -student_t_log_drop(z, 1) - log(Tensor(kPi)); },
      .log_cdf =
          [](In z) { return symmetric_log_cdf(z, [](In s) { return log(atan2(1, s) / kPi); }); },
      .quantile =
          [](In log_p, In log_q) {
            return symmetric_quantile(
                log_p, log_q, [](In tail) { return cos(kPi * exp(tail)) / sin(kPi * exp(tail)); });
          }};
}

Definition standard_double_exponential() {
  return {.name = "double_exponential",
          .log_density = [](In z) { return -abs(z) - kLogTwo; },
          .log_cdf = [](In z) { return symmetric_log_cdf(z, [](In s) { return -s - kLogTwo; }); },
          .quantile =
              [](In log_p, In log_q) {
                return symmetric_quantile(log_p, log_q, [](In tail) { return -tail - kLogTwo; });
              }};
}

Definition standard_logistic() {
  return {.name = "logistic",
          .log_density = [](In z) { return z - 2 * log1p_exp(z); },
          .log_cdf = [](In z) { return log_inv_logit(z); },
          .quantile = [](In log_p, In log_q) { return log_p - log_q; }};
}

Definition standard_gumbel() {
  return {.name = "gumbel",
          .log_density = [](In z) { return -z - exp(-z); },
          .log_cdf = [](In z) { return -exp(-z); },
          .log_ccdf = [](In z) { return log_inv_cloglog(-z); },
          .quantile = [](In log_p, In log_q) { return -cloglog_of_logs(log_q, log_p); }};
}

/// The family of exp(X).
Definition exponentiated(const Definition& base, std::string name) {
  const auto at_log = [](const Formula<Tensor>& f) {
    return [=](const Tensors& x) { return f({log(x[0])}, std::span(x).subspan(1)); };
  };
  return {.name = std::move(name),
          .parameters = base.parameters,
          .support = [] { return Support{.lower = 0}; },
          .log_density =
              [f = at_log(base.log_density)](const Tensors& x) {
                return select(equal(x[0], 0), -kInfinity, f(x) - log(x[0]));
              },
          .log_cdf = at_log(base.log_cdf),
          .log_ccdf = at_log(base.log_ccdf),
          .quantile = [f = base.quantile](const Tensors& x) { return exp(f({}, x)); },
          .draw = [f = base.draw](const Tensors& x) { return exp(f({}, x)); },
          .standardised =
              [f = base.standardised](const Tensors& x) {
                Standardised form = f({}, x);
                form.exponentiated = true;
                return form;
              }};
}

Definition skew_normal_family() {
  return {.name = "skew_normal",
          .parameters = {{"location", kReal}, {"scale", kPositive}, {"shape", kReal}},
          .log_density =
              [](In x, In xi, In omega, In alpha) {
                const Tensor z = (x - xi) / omega;
                return log_normal_cdf(alpha * z) - 0.5 * square(z) - log(omega) +
                       (kLogTwo - kLogTwoPi / 2);
              },
          .draw =
              [](In u, In xi, In omega, In alpha) {
                const Tensor mixed =
                    alpha * abs(normal_quantile(u)) + normal_quantile(more_uniforms(u));
                return xi + omega * mixed / sqrt(1 + square(alpha));
              }};
}

}  // namespace

std::vector<Definition> real_families() {
  const Definition normal = with_location_and_scale(standard_normal());
  return {normal,
          reparameterised(normal,
                          [] {
                            return Tensors{0.0, 1.0};
                          },
                          {.name = "std_normal"}),
          exponentiated(normal, "lognormal"),
          with_location_and_scale(standard_student_t()),
          with_location_and_scale(standard_cauchy()),
          with_location_and_scale(standard_double_exponential()),
          with_location_and_scale(standard_logistic()),
          with_location_and_scale(standard_gumbel()),
          skew_normal_family(),
          {.name = "flat", .log_density = [](In) { return Tensor(0); }}};
}

}  // namespace pushforward::formulas
