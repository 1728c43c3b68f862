"""The built-in distributions, with Stan's names and order of parameters.

Their arguments broadcast as NumPy's do. Written by scripts/write_families.py.
"""

from ._measure import Measure
from ._sources import distribution
from ._tensor import TensorLike

__all__ = [
    "bernoulli",
    "bernoulli_logit",
    "beta",
    "beta_binomial",
    "beta_proportion",
    "binomial",
    "binomial_logit",
    "categorical",
    "categorical_logit",
    "cauchy",
    "chi_square",
    "dirichlet",
    "discrete_range",
    "double_exponential",
    "exponential",
    "flat",
    "gamma",
    "gumbel",
    "inv_gamma",
    "lkj_corr_cholesky",
    "logistic",
    "lognormal",
    "multi_normal",
    "multi_normal_cholesky",
    "multi_student_t",
    "multinomial",
    "multinomial_logit",
    "neg_binomial",
    "neg_binomial_2",
    "neg_binomial_2_log",
    "normal",
    "ordered_logistic",
    "pareto",
    "poisson",
    "poisson_log",
    "rayleigh",
    "skew_normal",
    "std_normal",
    "student_t",
    "uniform",
    "von_mises",
    "weibull",
]


def bernoulli(probability: TensorLike) -> Measure:
    """bernoulli(probability)."""
    return distribution(bernoulli, probability)


def bernoulli_logit(log_odds: TensorLike) -> Measure:
    """bernoulli_logit(log odds)."""
    return distribution(bernoulli_logit, log_odds)


def beta(first_shape: TensorLike, second_shape: TensorLike) -> Measure:
    """beta(first shape, second shape)."""
    return distribution(beta, first_shape, second_shape)


def beta_binomial(
    number_of_trials: TensorLike, first_shape: TensorLike, second_shape: TensorLike
) -> Measure:
    """beta_binomial(number of trials, first shape, second shape)."""
    return distribution(beta_binomial, number_of_trials, first_shape, second_shape)


def beta_proportion(mean: TensorLike, precision: TensorLike) -> Measure:
    """beta_proportion(mean, precision)."""
    return distribution(beta_proportion, mean, precision)


def binomial(number_of_trials: TensorLike, probability: TensorLike) -> Measure:
    """binomial(number of trials, probability)."""
    return distribution(binomial, number_of_trials, probability)


def binomial_logit(number_of_trials: TensorLike, log_odds: TensorLike) -> Measure:
    """binomial_logit(number of trials, log odds)."""
    return distribution(binomial_logit, number_of_trials, log_odds)


def categorical(probabilities: TensorLike) -> Measure:
    """categorical(probabilities). Its values count from 1."""
    return distribution(categorical, probabilities)


def categorical_logit(log_odds: TensorLike) -> Measure:
    """categorical_logit(log odds). Its values count from 1."""
    return distribution(categorical_logit, log_odds)


def cauchy(location: TensorLike, scale: TensorLike) -> Measure:
    """cauchy(location, scale)."""
    return distribution(cauchy, location, scale)


def chi_square(degrees_of_freedom: TensorLike) -> Measure:
    """chi_square(degrees of freedom)."""
    return distribution(chi_square, degrees_of_freedom)


def dirichlet(concentrations: TensorLike) -> Measure:
    """dirichlet(concentrations)."""
    return distribution(dirichlet, concentrations)


def discrete_range(lower_bound: TensorLike, upper_bound: TensorLike) -> Measure:
    """discrete_range(lower bound, upper bound)."""
    return distribution(discrete_range, lower_bound, upper_bound)


def double_exponential(location: TensorLike, scale: TensorLike) -> Measure:
    """double_exponential(location, scale)."""
    return distribution(double_exponential, location, scale)


def exponential(rate: TensorLike) -> Measure:
    """exponential(rate)."""
    return distribution(exponential, rate)


def flat() -> Measure:
    """flat()."""
    return distribution(flat)


def gamma(shape: TensorLike, rate: TensorLike) -> Measure:
    """gamma(shape, rate)."""
    return distribution(gamma, shape, rate)


def gumbel(location: TensorLike, scale: TensorLike) -> Measure:
    """gumbel(location, scale)."""
    return distribution(gumbel, location, scale)


def inv_gamma(shape: TensorLike, scale: TensorLike) -> Measure:
    """inv_gamma(shape, scale)."""
    return distribution(inv_gamma, shape, scale)


def lkj_corr_cholesky(*arguments: TensorLike) -> Measure:
    """lkj_corr_cholesky(size, shape) or lkj_corr_cholesky(shape)."""
    return distribution(lkj_corr_cholesky, *arguments)


def logistic(location: TensorLike, scale: TensorLike) -> Measure:
    """logistic(location, scale)."""
    return distribution(logistic, location, scale)


def lognormal(location: TensorLike, scale: TensorLike) -> Measure:
    """lognormal(location, scale)."""
    return distribution(lognormal, location, scale)


def multi_normal(mean: TensorLike, covariance: TensorLike) -> Measure:
    """multi_normal(mean, covariance)."""
    return distribution(multi_normal, mean, covariance)


def multi_normal_cholesky(mean: TensorLike, cholesky_factor: TensorLike) -> Measure:
    """multi_normal_cholesky(mean, Cholesky factor)."""
    return distribution(multi_normal_cholesky, mean, cholesky_factor)


def multi_student_t(
    degrees_of_freedom: TensorLike, location: TensorLike, scale_matrix: TensorLike
) -> Measure:
    """multi_student_t(degrees of freedom, location, scale matrix)."""
    return distribution(multi_student_t, degrees_of_freedom, location, scale_matrix)


def multinomial(*arguments: TensorLike) -> Measure:
    """multinomial(probabilities, total) or multinomial(probabilities)."""
    return distribution(multinomial, *arguments)


def multinomial_logit(*arguments: TensorLike) -> Measure:
    """multinomial_logit(log odds, total) or multinomial_logit(log odds)."""
    return distribution(multinomial_logit, *arguments)


def neg_binomial(shape: TensorLike, rate: TensorLike) -> Measure:
    """neg_binomial(shape, rate)."""
    return distribution(neg_binomial, shape, rate)


def neg_binomial_2(mean: TensorLike, precision: TensorLike) -> Measure:
    """neg_binomial_2(mean, precision)."""
    return distribution(neg_binomial_2, mean, precision)


def neg_binomial_2_log(log_mean: TensorLike, precision: TensorLike) -> Measure:
    """neg_binomial_2_log(log mean, precision)."""
    return distribution(neg_binomial_2_log, log_mean, precision)


def normal(location: TensorLike, scale: TensorLike) -> Measure:
    """normal(location, scale)."""
    return distribution(normal, location, scale)


def ordered_logistic(location: TensorLike, cutpoints: TensorLike) -> Measure:
    """ordered_logistic(location, cutpoints). Its values count from 1."""
    return distribution(ordered_logistic, location, cutpoints)


def pareto(minimum: TensorLike, shape: TensorLike) -> Measure:
    """pareto(minimum, shape)."""
    return distribution(pareto, minimum, shape)


def poisson(rate: TensorLike) -> Measure:
    """poisson(rate)."""
    return distribution(poisson, rate)


def poisson_log(log_rate: TensorLike) -> Measure:
    """poisson_log(log rate)."""
    return distribution(poisson_log, log_rate)


def rayleigh(scale: TensorLike) -> Measure:
    """rayleigh(scale)."""
    return distribution(rayleigh, scale)


def skew_normal(location: TensorLike, scale: TensorLike, shape: TensorLike) -> Measure:
    """skew_normal(location, scale, shape)."""
    return distribution(skew_normal, location, scale, shape)


def std_normal() -> Measure:
    """std_normal()."""
    return distribution(std_normal)


def student_t(degrees_of_freedom: TensorLike, location: TensorLike, scale: TensorLike) -> Measure:
    """student_t(degrees of freedom, location, scale)."""
    return distribution(student_t, degrees_of_freedom, location, scale)


def uniform(lower_bound: TensorLike, upper_bound: TensorLike) -> Measure:
    """uniform(lower bound, upper bound)."""
    return distribution(uniform, lower_bound, upper_bound)


def von_mises(location: TensorLike, concentration: TensorLike) -> Measure:
    """von_mises(location, concentration)."""
    return distribution(von_mises, location, concentration)


def weibull(shape: TensorLike, scale: TensorLike) -> Measure:
    """weibull(shape, scale)."""
    return distribution(weibull, shape, scale)
