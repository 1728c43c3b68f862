// Families of counts.
#include "distributions/definition.hpp"

namespace pushforward::formulas {
namespace {

Support naturals() { return {Support::Kind::kInteger, 0}; }
Support up_to_trials(In n) { return {Support::Kind::kInteger, 0, n}; }

Definition poisson_family() {
  return {.name = "poisson",
          .parameters = {{"rate", kNonNegative}},
          .support = naturals,
          .log_density =
              [](In k, In rate) { return multiply_or_zero(k, log(rate)) - rate - lgamma(k + 1); },
          .log_cdf = [](In k, In rate) { return log_gamma_q(k + 1, rate); },
          .log_ccdf = [](In k, In rate) { return log_gamma_p(k + 1, rate); },
          .draw = poisson_draw};
}

Definition poisson_log_family() {
  return reparameterised(
      poisson_family(), [](In eta) { return Tensors{exp(eta)}; },
      {.name = "poisson_log", .parameters = {{"log rate", kReal}}, .log_density = [](In k, In eta) {
         return multiply_or_zero(k, eta) - exp(eta) - lgamma(k + 1);
       }});
}

Definition binomial_logit_family() {
  return {.name = "binomial_logit",
          .parameters = {{"number of trials", kNatural}, {"log odds", kReal}},
          .support = up_to_trials,
          .log_density = [](In k, In n,
                            In eta) { return lchoose(n, k) + k * eta - n * log1p_exp(eta); },
          .log_cdf = [](In k, In n, In eta) { return log_inc_beta_logit(n - k, k + 1, -eta); },
          .log_ccdf = [](In k, In n, In eta) { return log_inc_beta_logit(k + 1, n - k, eta); },
          .draw = [](In u, In n, In eta) { return binomial_draw(u, n, inv_logit(eta)); }};
}

Definition binomial_family() {
  return reparameterised(
      binomial_logit_family(),
      [](In n, In p) {
        return Tensors{n, logit(p)};
      },
      {.name = "binomial",
       .parameters = {{"number of trials", kNatural}, {"probability", kProbability}},
       .log_density =
           [](In k, In n, In p) {
             return lchoose(n, k) + multiply_or_zero(k, log(p)) +
                    multiply_or_zero(n - k, log1p(-p));
           },
       .draw = binomial_draw});
}

Tensor beta_binomial_log_mass(In k, In n, In a, In b) {
  return lchoose(n, k) + log_rising_factorial(a, k) + log_rising_factorial(b, n - k) -
         log_rising_factorial(a + b, n);
}

Tensor beta_binomial_log_cdf(In k, In n, In a, In b) {
  return beta_binomial_log_mass(k, n, a, b) + log_beta_binomial_tail_ratio(k, n, a, b);
}

Definition beta_binomial_family() {
  return {
      .name = "beta_binomial",
      .parameters = {{"number of trials", kNatural},
                     {"first shape", kPositive},
                     {"second shape", kPositive}},
      .support = up_to_trials,
      .log_density = beta_binomial_log_mass,
      .log_cdf = beta_binomial_log_cdf,
      .log_ccdf = [](In k, In n, In a, In b) { return beta_binomial_log_cdf(n - k - 1, n, b, a); },
      .draw = [](In u, In n, In a,
                 In b) { return binomial_draw(u, n, beta_draw(more_uniforms(u), a, b)); }};
}

/// From log(mean / phi) and log(1 + mean / phi).
Tensor neg_binomial_log_mass(In k, In phi, In log_odds, In log_spread) {
  return log_rising_factorial(phi, k) - lgamma(k + 1) + multiply_or_zero(k, log_odds) -
         (k + phi) * log_spread;
}

Definition neg_binomial_2_log_family() {
  return {.name = "neg_binomial_2_log",
          .parameters = {{"log mean", kReal}, {"precision", kPositive}},
          .support = naturals,
          .log_density =
              [](In k, In eta, In phi) {
                const Tensor log_odds = eta - log(phi);
                return neg_binomial_log_mass(k, phi, log_odds, log1p_exp(log_odds));
              },
          .log_cdf = [](In k, In eta,
                        In phi) { return log_inc_beta_logit(phi, k + 1, log(phi) - eta); },
          .log_ccdf = [](In k, In eta,
                         In phi) { return log_inc_beta_logit(k + 1, phi, eta - log(phi)); },
          .draw =
              [](In u, In eta, In phi) {
                return poisson_draw(u, gamma_draw(more_uniforms(u), phi) * (exp(eta) / phi));
              }};
}

Definition neg_binomial_2_family() {
  return reparameterised(neg_binomial_2_log_family(),
                         [](In mu, In phi) {
                           return Tensors{log(mu), phi};
                         },
                         {.name = "neg_binomial_2",
                          .parameters = {{"mean", kNonNegative}, {"precision", kPositive}},
                          .log_density = [](In k, In mu, In phi) {
                            return neg_binomial_log_mass(k, phi, log(mu) - log(phi),
                                                         log1p(mu * (1 / phi)));
                          }});
}

Definition neg_binomial_family() {
  return reparameterised(
      neg_binomial_2_family(),
      [](In shape, In rate) {
        return Tensors{shape / rate, shape};
      },
      {.name = "neg_binomial", .parameters = {{"shape", kPositive}, {"rate", kPositive}}});
}

}  // namespace

std::vector<Definition> count_families() {
  return {poisson_family(),
          poisson_log_family(),
          binomial_family(),
          binomial_logit_family(),
          beta_binomial_family(),
          neg_binomial_2_family(),
          neg_binomial_2_log_family(),
          neg_binomial_family()};
}

}  // namespace pushforward::formulas
