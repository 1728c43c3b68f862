// Families of vectors and matrices.
#include <array>

#include "distributions/definition.hpp"
#include "pushforward/numerics/error.hpp"

namespace pushforward::formulas {
namespace {

/// |L⁻¹ (x - mu)|². A known L is inverted once, which leaves a linear function for the optimiser.
Tensor squared_mahalanobis(In x, In mu, In factor) {
  const Tensor centred = x - mu;
  const bool known = factor.is_constant() && factor.repeats() == 1 && !centred.is_constant();
  return sum(square(known ? matmul(solve_lower(factor, identity(x.size())), centred)
                          : solve_lower(factor, centred)));
}

Definition multi_normal_cholesky_family() {
  return {.name = "multi_normal_cholesky",
          .parameters = {{"mean", kLocationVector}, {"Cholesky factor", kCholeskyFactor}},
          .event_rank = 1,
          .log_density =
              [](In x, In mu, In factor) {
                return -0.5 * squared_mahalanobis(x, mu, factor) - sum(log(diagonal(factor))) -
                       kLogTwoPi / 2 * x.size();
              },
          .draw = [](In u, In mu, In factor) { return mu + matmul(factor, normal_quantile(u)); },
          .standardised =
              [](In mu, In factor) {
                return Standardised{mu, factor, make_source("normal", {0.0, 1.0})};
              }};
}

Definition multi_student_t_family() {
  return {.name = "multi_student_t",
          .parameters = {{"degrees of freedom", kPositive},
                         {"location", kLocationVector},
                         {"scale matrix", kCovariance}},
          .event_rank = 1,
          .log_density =
              [](In x, In nu, In mu, In sigma) {
                const Tensor factor = cholesky(sigma);
                const double half = 0.5 * x.size();
                return log_rising_factorial(nu / 2, half) - half * log(nu * kPi) -
                       sum(log(diagonal(factor))) -
                       (nu / 2 + half) * log1p(squared_mahalanobis(x, mu, factor) / nu);
              },
          .draw =
              [](In u, In nu, In mu, In sigma) {
                const Tensor precision =
                    above_zero(gamma_draw(uniforms({}, u.repeats()), nu / 2)) / (nu / 2);
                return mu + matmul(cholesky(sigma), normal_quantile(u)) / sqrt(precision);
              }};
}

Definition dirichlet_family() {
  return {.name = "dirichlet",
          .parameters = {{"concentrations", kPositiveVector}},
          .event_rank = 1,
          .support = [] { return Support{Support::Kind::kSimplex}; },
          .log_density =
              [](In x, In alpha) {
                return sum(multiply_or_zero(alpha - 1, log(x))) +
                       (lgamma(sum(alpha)) - sum(lgamma(alpha)));
              },
          .draw = [](In u, In alpha) { return above_zero(softmax(log_gamma_draw(u, alpha))); }};
}

/// Halves the outcomes, and draws how the total divides between the halves.
Tensor multinomial_draw(In p, In total, std::size_t repeats) {
  if (p.size() == 1) return broadcast_to(total, {1}, repeats);
  const Tensor first = segment(p, 0, p.size() / 2);
  const Tensor second = segment(p, first.size(), p.size() - first.size());
  const Tensor chance = multiply_or_zero(sum(first), 1 / (sum(first) + sum(second)));
  const Tensor share = binomial_draw(uniforms({}, repeats), total, min(chance, 1));
  return concatenate(std::array{multinomial_draw(first, share, repeats),
                                multinomial_draw(second, total - share, repeats)});
}

Tensor multinomial_log_mass(In k, In log_p) {
  return sum(multiply_or_zero(k, log_p)) + (lgamma(sum(k) + 1) - sum(lgamma(k + 1)));
}

Definition multinomial_family() {
  return {.name = "multinomial",
          .parameters = {{"probabilities", kSimplex}, {"total", kNatural}},
          .event_rank = 1,
          .support =
              [](In, In total) {
                return Support{Support::Kind::kCounts, 0, total};
              },
          .log_density = [](In k, In p) { return multinomial_log_mass(k, log(p)); },
          .draw = [](In u, In p, In total) { return multinomial_draw(p, total, u.repeats()); }};
}

Definition multinomial_logit_family() {
  return reparameterised(
      multinomial_family(),
      [](In eta, In total) {
        return Tensors{softmax(eta), total};
      },
      {.name = "multinomial_logit",
       .parameters = {{"log odds", kRealVector}, {"total", kNatural}},
       .log_density = [](In k, In eta) { return multinomial_log_mass(k, log_softmax(eta)); }});
}

/// Stan's form, which conditions on the total of the observed counts.
Definition without_total(Definition family) {
  family.form = "without a total";
  family.parameters.pop_back();
  family.support = [] { return Support{Support::Kind::kCounts, 0}; };
  family.draw = [name = family.name](const Tensors&) -> Tensor {
    throw InputError("to draw from a " + name + ", give it the total as a second argument");
  };
  return family;
}

// Row i of an LKJ factor, counted from 0, is a unit vector. Its i elements left of the diagonal
// have the density (1 - r²)^(b - 1) Γ(b + i/2) / (Γ(b) π^(i/2)), with b = η + (K - 1 - i) / 2.
Tensor lkj_row_shapes(std::size_t size, In eta) {
  return eta + (static_cast<double>(size) - one_to(size)) / 2;
}

Definition lkj_corr_cholesky_family() {
  return {.name = "lkj_corr_cholesky",
          .form = "of any size",
          .parameters = {{"shape", kPositive}},
          .event_rank = 2,
          .support = [] { return Support{Support::Kind::kCorrelationCholesky}; },
          .log_density =
              [](In factor, In eta) {
                const Tensor b = lkj_row_shapes(factor.shape()[0], eta);
                const Tensor half = (one_to(b.size()) - 1) / 2;
                return sum(multiply_or_zero(2 * (b - 1), log(diagonal(factor)))) +
                       sum(log_rising_factorial(b, half) - half * log(Tensor(kPi)));
              },
          .draw =
              [](In u, In eta) {
                const std::size_t size = u.shape()[0];
                const Tensor chi =
                    sqrt(2 * above_zero(gamma_draw(diagonal(u), lkj_row_shapes(size, eta))));
                const Tensor below = less(one_to(size), one_to(size).reshape({size, 1}));
                const Tensor rows = below * normal_quantile(u) + diag_matrix(chi);
                return rows / sqrt(sum_last(square(rows))).reshape({size, 1});
              }};
}

}  // namespace

std::vector<Definition> multivariate_families() {
  return {multi_normal_cholesky_family(),
          reparameterised(multi_normal_cholesky_family(),
                          [](In mu, In sigma) {
                            return Tensors{mu, cholesky(sigma)};
                          },
                          {.name = "multi_normal",
                           .parameters = {{"mean", kLocationVector}, {"covariance", kCovariance}}}),
          multi_student_t_family(),
          dirichlet_family(),
          multinomial_family(),
          without_total(multinomial_family()),
          multinomial_logit_family(),
          without_total(multinomial_logit_family()),
          reparameterised(lkj_corr_cholesky_family(), [](In, In eta) { return Tensors{eta}; },
                          {.name = "lkj_corr_cholesky",
                           .parameters = {{"size", kDimension}, {"shape", kPositive}}}),
          lkj_corr_cholesky_family()};
}

}  // namespace pushforward::formulas
