// Families on a half line. The lognormal is with the normal, in real.cpp.
#include "distributions/definition.hpp"

namespace pushforward::formulas {
namespace {

Support half_line() { return {.lower = 0}; }

Definition exponential_family() {
  return {.name = "exponential",
          .parameters = {{"rate", kPositive}},
          .support = half_line,
          .log_density = [](In x, In rate) { return log(rate) - rate * x; },
          .log_cdf = [](In x, In rate) { return log1m_exp(-rate * x); },
          .log_ccdf = [](In x, In rate) { return -rate * x; },
          .quantile = [](In, In log_q, In rate) { return -log_q / rate; },
          .draw = [](In u, In rate) { return -log(u) / rate; },
          .standardised =
              [](In rate) {
                return Standardised{0, 1 / rate, make_source("exponential", {1.0})};
              }};
}

Definition gamma_family() {
  return {.name = "gamma",
          .parameters = {{"shape", kPositive}, {"rate", kPositive}},
          .support = half_line,
          .log_density =
              [](In x, In a, In rate) {
                return a * log(rate) - lgamma(a) + multiply_or_zero(a - 1, log(x)) - rate * x;
              },
          .log_cdf = [](In x, In a, In rate) { return log_gamma_p(a, rate * x); },
          .log_ccdf = [](In x, In a, In rate) { return log_gamma_q(a, rate * x); },
          .draw = [](In u, In a, In rate) { return above_zero(gamma_draw(u, a) / rate); },
          .standardised =
              [](In a, In rate) {
                return Standardised{0, 1 / rate, make_source("gamma", {a, 1})};
              }};
}

Definition inv_gamma_family() {
  return {.name = "inv_gamma",
          .parameters = {{"shape", kPositive}, {"scale", kPositive}},
          .support = half_line,
          .log_density =
              [](In x, In a, In scale) {
                return select(equal(x, 0), -kInfinity,
                              a * log(scale) - lgamma(a) - (a + 1) * log(x) - scale / x);
              },
          .log_cdf = [](In x, In a, In scale) { return log_gamma_q(a, scale / x); },
          .log_ccdf = [](In x, In a, In scale) { return log_gamma_p(a, scale / x); },
          .draw = [](In u, In a, In scale) { return 1 / above_zero(gamma_draw(u, a) / scale); },
          .standardised =
              [](In a, In scale) {
                return Standardised{0, scale, make_source("inv_gamma", {a, 1})};
              }};
}

Definition weibull_family() {
  return {
      .name = "weibull",
      .parameters = {{"shape", kPositive}, {"scale", kPositive}},
      .support = half_line,
      .log_density =
          [](In x, In k, In scale) {
            const Tensor y = log(x) - log(scale);
            return log(k) - log(scale) + multiply_or_zero(k - 1, y) - exp(k * y);
          },
      .log_cdf = [](In x, In k, In scale) { return log_inv_cloglog(k * (log(x) - log(scale))); },
      .log_ccdf = [](In x, In k, In scale) { return -exp(k * (log(x) - log(scale))); },
      .quantile = [](In log_p, In log_q, In k,
                     In scale) { return scale * exp(cloglog_of_logs(log_p, log_q) / k); },
      .standardised =
          [](In k, In scale) {
            return Standardised{0, scale, make_source("weibull", {k, 1})};
          }};
}

Definition pareto_family() {
  return {
      .name = "pareto",
      .parameters = {{"minimum", kPositive}, {"shape", kPositive}},
      .support = [](In least, In) { return Support{.lower = least}; },
      .log_density = [](In x, In least,
                        In a) { return log(a) + a * log(least) - (a + 1) * log(x); },
      .log_cdf = [](In x, In least, In a) { return log1m_exp(-a * log1p((x - least) / least)); },
      .log_ccdf = [](In x, In least, In a) { return -a * log1p((x - least) / least); },
      .quantile = [](In, In log_q, In least, In a) { return least * exp(-log_q / a); }};
}

}  // namespace

std::vector<Definition> positive_families() {
  return {
      exponential_family(),
      gamma_family(),
      reparameterised(gamma_family(),
                      [](In nu) {
                        return Tensors{nu / 2, 0.5};
                      },
                      {.name = "chi_square", .parameters = {{"degrees of freedom", kPositive}}}),
      inv_gamma_family(),
      weibull_family(),
      reparameterised(weibull_family(),
                      [](In scale) {
                        return Tensors{2, std::numbers::sqrt2 * scale};
                      },
                      {.name = "rayleigh", .parameters = {{"scale", kPositive}}}),
      pareto_family()};
}

}  // namespace pushforward::formulas
