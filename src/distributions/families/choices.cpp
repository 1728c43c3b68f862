// Families that choose one of a few outcomes.
#include <array>
#include <cmath>

#include "distributions/definition.hpp"

namespace pushforward::formulas {
namespace {

Support outcomes_to(std::size_t count) {
  return {Support::Kind::kInteger, 1, static_cast<double>(count)};
}

Tensor element_at(In vector, In position) { return index(vector, std::array{position}); }

/// `first` plus the number of `thresholds` below x, or NaN if any of them is.
Tensor outcome_of(In x, In thresholds, double first) {
  const Tensor passed =
      select(less_equal(x, thresholds), 0, select(less(thresholds, x), 1, std::nan("")));
  return first + (thresholds.rank() == 0 ? passed : sum_last(passed));
}

Definition bernoulli_logit_family() {
  return {.name = "bernoulli_logit",
          .parameters = {{"log odds", kReal}},
          .support =
              [] {
                return Support{Support::Kind::kInteger, 0, 1};
              },
          .log_density = [](In k, In eta) { return -log1p_exp((1 - 2 * k) * eta); },
          .log_cdf = [](In, In eta) { return log_inv_logit(-eta); },
          .log_ccdf = [](In, In eta) { return log_inv_logit(eta); },
          .quantile = [](In log_p, In log_q, In eta) { return outcome_of(log_p - log_q, -eta, 0); },
          .draw = [](In u, In eta) { return outcome_of(u, inv_logit(-eta), 0); }};
}

Definition bernoulli_family() {
  return reparameterised(bernoulli_logit_family(), [](In p) { return Tensors{logit(p)}; },
                         {.name = "bernoulli",
                          .parameters = {{"probability", kProbability}},
                          .log_density = [](In k, In p) { return log(select(k, p, 1 - p)); },
                          .draw = [](In u, In p) { return outcome_of(u, 1 - p, 0); }});
}

Tensor categorical_quantile(In u, In p) {
  return outcome_of(u * sum(p), segment(cumulative_sum(p), 0, p.size() - 1), 1);
}

Definition categorical_family() {
  return {.name = "categorical",
          .parameters = {{"probabilities", kSimplex}},
          .support = [](In p) { return outcomes_to(p.size()); },
          .log_density =
              [](In k, In p) {
                return p.flat().size() <= k.repeats() ? element_at(log(p), k - 1)
                                                      : log(element_at(p, k - 1));
              },
          .log_cdf = [](In k, In p) { return log(sum(less_equal(one_to(p.size()), k) * p)); },
          .log_ccdf = [](In k, In p) { return log(sum(less(k, one_to(p.size())) * p)); },
          .quantile = [](In log_p, In, In p) { return categorical_quantile(exp(log_p), p); },
          .draw = categorical_quantile};
}

Definition categorical_logit_family() {
  return reparameterised(
      categorical_family(), [](In eta) { return Tensors{softmax(eta)}; },
      {.name = "categorical_logit",
       .parameters = {{"log odds", kRealVector}},
       .log_density = [](In k, In eta) { return element_at(eta, k - 1) - log_sum_exp(eta); }});
}

/// The cutpoint above outcome k, which is -∞ for k <= 0 and ∞ from the last outcome on.
Tensor cutpoint_above(In k, In cutpoints) {
  const Tensor padded =
      concatenate(std::array{Tensor(Array{-kInfinity}), cutpoints, Tensor(Array{kInfinity})});
  return element_at(padded, clamp(k, 0, static_cast<double>(padded.size() - 1)));
}

Definition ordered_logistic_family() {
  return {.name = "ordered_logistic",
          .parameters = {{"location", kReal}, {"cutpoints", kIncreasingVector}},
          .support = [](In, In c) { return outcomes_to(c.size() + 1); },
          .log_density =
              [](In k, In eta, In c) {
                const Tensor below = cutpoint_above(k - 1, c);
                const Tensor above = cutpoint_above(k, c);
                return log_inv_logit(above - eta) + log_inv_logit(eta - below) +
                       log1m_exp(below - above);
              },
          .log_cdf = [](In k, In eta, In c) { return log_inv_logit(cutpoint_above(k, c) - eta); },
          .log_ccdf = [](In k, In eta, In c) { return log_inv_logit(eta - cutpoint_above(k, c)); },
          .quantile = [](In log_p, In log_q, In eta,
                         In c) { return outcome_of(eta + log_p - log_q, c, 1); }};
}

Definition discrete_range_family() {
  return {.name = "discrete_range",
          .parameters = {{"lower bound", kInteger}, {"upper bound", kInteger}},
          .support =
              [](In a, In b) {
                return Support{Support::Kind::kInteger, a, b};
              },
          .requirement =
              [](In a, In b) {
                return Requirement{less_equal(a, b), b - a,
                                   "the upper bound minus the lower must not be negative"};
              },
          .log_density = [](In, In a, In b) { return -log(b - a + 1); },
          .log_cdf = [](In k, In a, In b) { return log((k - a + 1) / (b - a + 1)); },
          .log_ccdf = [](In k, In a, In b) { return log((b - k) / (b - a + 1)); },
          .draw = [](In u, In a, In b) { return min(a + floor(u * (b - a + 1)), b); }};
}

}  // namespace

std::vector<Definition> choice_families() {
  return {bernoulli_family(),         bernoulli_logit_family(),  categorical_family(),
          categorical_logit_family(), ordered_logistic_family(), discrete_range_family()};
}

}  // namespace pushforward::formulas
