#pragma once

#include "pushforward/algebra/measure.hpp"

/// The built-in distributions, with Stan's names and order of parameters.
/// Written by scripts/write_families.py.
namespace pushforward {

inline Measure bernoulli(const Tensor& probability) {
  return distribution("bernoulli", {probability});
}
inline Measure bernoulli_logit(const Tensor& log_odds) {
  return distribution("bernoulli_logit", {log_odds});
}
inline Measure beta(const Tensor& first_shape, const Tensor& second_shape) {
  return distribution("beta", {first_shape, second_shape});
}
inline Measure beta_binomial(const Tensor& number_of_trials, const Tensor& first_shape,
                             const Tensor& second_shape) {
  return distribution("beta_binomial", {number_of_trials, first_shape, second_shape});
}
inline Measure beta_proportion(const Tensor& mean, const Tensor& precision) {
  return distribution("beta_proportion", {mean, precision});
}
inline Measure binomial(const Tensor& number_of_trials, const Tensor& probability) {
  return distribution("binomial", {number_of_trials, probability});
}
inline Measure binomial_logit(const Tensor& number_of_trials, const Tensor& log_odds) {
  return distribution("binomial_logit", {number_of_trials, log_odds});
}
inline Measure categorical(const Tensor& probabilities) {
  return distribution("categorical", {probabilities});
}
inline Measure categorical_logit(const Tensor& log_odds) {
  return distribution("categorical_logit", {log_odds});
}
inline Measure cauchy(const Tensor& location, const Tensor& scale) {
  return distribution("cauchy", {location, scale});
}
inline Measure chi_square(const Tensor& degrees_of_freedom) {
  return distribution("chi_square", {degrees_of_freedom});
}
inline Measure dirichlet(const Tensor& concentrations) {
  return distribution("dirichlet", {concentrations});
}
inline Measure discrete_range(const Tensor& lower_bound, const Tensor& upper_bound) {
  return distribution("discrete_range", {lower_bound, upper_bound});
}
inline Measure double_exponential(const Tensor& location, const Tensor& scale) {
  return distribution("double_exponential", {location, scale});
}
inline Measure exponential(const Tensor& rate) { return distribution("exponential", {rate}); }
inline Measure flat() { return distribution("flat", {}); }
inline Measure gamma(const Tensor& shape, const Tensor& rate) {
  return distribution("gamma", {shape, rate});
}
inline Measure gumbel(const Tensor& location, const Tensor& scale) {
  return distribution("gumbel", {location, scale});
}
inline Measure inv_gamma(const Tensor& shape, const Tensor& scale) {
  return distribution("inv_gamma", {shape, scale});
}
inline Measure lkj_corr_cholesky(const Tensor& size, const Tensor& shape) {
  return distribution("lkj_corr_cholesky", {size, shape});
}
inline Measure lkj_corr_cholesky(const Tensor& shape) {
  return distribution("lkj_corr_cholesky", {shape});
}
inline Measure logistic(const Tensor& location, const Tensor& scale) {
  return distribution("logistic", {location, scale});
}
inline Measure lognormal(const Tensor& location, const Tensor& scale) {
  return distribution("lognormal", {location, scale});
}
inline Measure multi_normal(const Tensor& mean, const Tensor& covariance) {
  return distribution("multi_normal", {mean, covariance});
}
inline Measure multi_normal_cholesky(const Tensor& mean, const Tensor& cholesky_factor) {
  return distribution("multi_normal_cholesky", {mean, cholesky_factor});
}
inline Measure multi_student_t(const Tensor& degrees_of_freedom, const Tensor& location,
                               const Tensor& scale_matrix) {
  return distribution("multi_student_t", {degrees_of_freedom, location, scale_matrix});
}
inline Measure multinomial(const Tensor& probabilities, const Tensor& total) {
  return distribution("multinomial", {probabilities, total});
}
inline Measure multinomial(const Tensor& probabilities) {
  return distribution("multinomial", {probabilities});
}
inline Measure multinomial_logit(const Tensor& log_odds, const Tensor& total) {
  return distribution("multinomial_logit", {log_odds, total});
}
inline Measure multinomial_logit(const Tensor& log_odds) {
  return distribution("multinomial_logit", {log_odds});
}
inline Measure neg_binomial(const Tensor& shape, const Tensor& rate) {
  return distribution("neg_binomial", {shape, rate});
}
inline Measure neg_binomial_2(const Tensor& mean, const Tensor& precision) {
  return distribution("neg_binomial_2", {mean, precision});
}
inline Measure neg_binomial_2_log(const Tensor& log_mean, const Tensor& precision) {
  return distribution("neg_binomial_2_log", {log_mean, precision});
}
inline Measure normal(const Tensor& location, const Tensor& scale) {
  return distribution("normal", {location, scale});
}
inline Measure ordered_logistic(const Tensor& location, const Tensor& cutpoints) {
  return distribution("ordered_logistic", {location, cutpoints});
}
inline Measure pareto(const Tensor& minimum, const Tensor& shape) {
  return distribution("pareto", {minimum, shape});
}
inline Measure poisson(const Tensor& rate) { return distribution("poisson", {rate}); }
inline Measure poisson_log(const Tensor& log_rate) {
  return distribution("poisson_log", {log_rate});
}
inline Measure rayleigh(const Tensor& scale) { return distribution("rayleigh", {scale}); }
inline Measure skew_normal(const Tensor& location, const Tensor& scale, const Tensor& shape) {
  return distribution("skew_normal", {location, scale, shape});
}
inline Measure std_normal() { return distribution("std_normal", {}); }
inline Measure student_t(const Tensor& degrees_of_freedom, const Tensor& location,
                         const Tensor& scale) {
  return distribution("student_t", {degrees_of_freedom, location, scale});
}
inline Measure uniform(const Tensor& lower_bound, const Tensor& upper_bound) {
  return distribution("uniform", {lower_bound, upper_bound});
}
inline Measure von_mises(const Tensor& location, const Tensor& concentration) {
  return distribution("von_mises", {location, concentration});
}
inline Measure weibull(const Tensor& shape, const Tensor& scale) {
  return distribution("weibull", {shape, scale});
}

}  // namespace pushforward
