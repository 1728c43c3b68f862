// Families with a vector or a matrix among their arguments or as their value.
#include <gmock/gmock.h>

#include <functional>
#include <numbers>

#include "distributions/probes.hpp"
#include "pushforward/graph/matrix.hpp"
#include "pushforward/graph/special.hpp"
#include "support/errors.hpp"

namespace pushforward {
namespace {

Tensor example_covariance() { return Array({3, 3}, {4, 1, -1, 1, 2, 0.5, -1, 0.5, 3}); }

/// A statistic of each of kSampleSize draws.
Numbers statistic_of(const Source& source, const std::function<Tensor(const Tensor&)>& f) {
  return simulate_lanes(f(draw_of(source, source.shape(), kSampleSize / kLanes)).flat());
}

Numbers element_of(const Source& source, std::uint32_t position) {
  return statistic_of(source, [&](const Tensor& x) { return take(x, {position}, {}); });
}

// The expected values are from scipy.stats 1.18.
TEST(Vectors, DensitiesAgreeWithScipy) {
  const Array x{0.5, -1, 2};
  const Array mu{1, 0, -1};
  const Array p{0.2, 0.5, 0.3};
  EXPECT_NEAR(log_density_at(make_source("multi_normal", {mu, example_covariance()}), x),
              -6.598054624583304, 1e-12);
  EXPECT_NEAR(
      log_density_at(make_source("multi_normal_cholesky", {mu, cholesky(example_covariance())}), x),
      -6.598054624583304, 1e-12);
  EXPECT_NEAR(log_density_at(make_source("multi_student_t", {4, mu, example_covariance()}), x),
              -6.791309476420116, 1e-12);
  EXPECT_NEAR(log_density_at(make_source("dirichlet", {Array{0.5, 2, 4}}), p), -0.20190898961631776,
              1e-12);
  for (const Source& source : {make_source("multinomial", {p, 9}), make_source("multinomial", {p}),
                               make_source("multinomial_logit", {log(Tensor(p)) + 3, 9})}) {
    EXPECT_NEAR(log_density_at(source, Array{0, 6, 3}), -3.3399846974941685, 1e-12);
  }
}

TEST(Vectors, GradientsMatchDifferences) {
  const Expr input = Expr::input(6);
  const Tensor a(slice(input, 0, 3), {3});
  const Tensor b(slice(input, 3, 3), {3});
  const Tensor sigma = example_covariance() + outer(b, b);
  const auto check = [&](const Source& source, const Tensor& x) {
    SCOPED_TRACE(source.family->name());
    expect_gradient_matches_differences(method_at(source, &Family::log_density, x).flat(), input,
                                        {0.5, 1, 2.5, 0.3, -0.7, 1.1});
  };
  check(make_source("multi_normal", {a, sigma}), each_of({1, 2, 3, -1, 0, 2}, {3}));
  check(make_source("multi_normal", {0, example_covariance()}), a);
  check(make_source("multi_student_t", {sum(a), a, sigma}), b);
  check(make_source("dirichlet", {a}), softmax(b));
  check(make_source("multinomial_logit", {b}), Array{0, 2, 5});
  check(make_source("categorical", {softmax(b)}), each_of({1, 3, 3, 2}));
  check(make_source("categorical_logit", {b}), 2);
  check(make_source("ordered_logistic", {sum(b), a}), each_of({1, 2, 3, 4}));
  check(make_source("lkj_corr_cholesky", {sum(a)}), cholesky(sigma));
}

TEST(Choices, HaveTheGivenMassesAndDrawThem) {
  const Numbers p{0.125, 0.375, 0.25, 0.25};
  const Tensor cutpoints = logit(Tensor(Array{0.125, 0.5, 0.75})) + 2;
  const Expr input = Expr::input(4);
  for (const Source& source : {make_source("categorical", {Array(p)}),
                               make_source("categorical_logit", {log(Tensor(Array(p))) - 5}),
                               make_source("ordered_logistic", {2, cutpoints})}) {
    SCOPED_TRACE(source.family->name());
    const auto expect_values = [&](Method method, const Numbers& expected) {
      EXPECT_THAT(
          evaluate_at(exp(method_at(source, method, {input, {}, 4})).flat(), input, {1, 2, 3, 4}),
          testing::Pointwise(testing::DoubleNear(1e-14), expected));
    };
    expect_values(&Family::log_density, p);
    expect_values(&Family::log_cdf, {0.125, 0.5, 0.75, 1});
    expect_values(&Family::log_ccdf, {0.875, 0.5, 0.25, 0});
    expect_drawn_from(source, sample_of(source));
    expect_drawn_from(truncated(source, 2, 3), sample_of(truncated(source, 2, 3)));
  }
  EXPECT_THAT(sample_of(make_source("categorical", {Array{0, 1, 0}})), testing::Each(2));
  EXPECT_THAT(sample_of(make_source("categorical", {Array{1}})), testing::Each(1));
}

TEST(Vectors, NormalAndStudentDrawsHaveTheirProjections) {
  // With w = (1, -2, 1), w · mu = 0 and wᵀ Σ w = 7.
  const auto project = [](const Tensor& x) { return sum(x * Array{1, -2, 1}); };
  const Array mu{1, 0, -1};
  expect_drawn_from(source_of("normal", {0, std::sqrt(7)}),
                    statistic_of(make_source("multi_normal", {mu, example_covariance()}), project));
  expect_drawn_from(
      source_of("student_t", {3, 0, std::sqrt(7)}),
      statistic_of(make_source("multi_student_t", {3, mu, example_covariance()}), project));
}

TEST(Vectors, DirichletAndMultinomialDrawsHaveTheirMargins) {
  const Numbers weights{0.2, 3, 1, 0.8, 5};
  const Source dirichlet = make_source("dirichlet", {Array(weights)});
  const Source multinomial = make_source("multinomial", {Tensor(Array(weights)) / 10, 90});
  for (std::uint32_t k = 0; k < weights.size(); ++k) {
    expect_drawn_from(source_of("beta", {weights[k], 10 - weights[k]}), element_of(dirichlet, k));
    expect_drawn_from(source_of("binomial", {90, weights[k] / 10}), element_of(multinomial, k));
  }
  EXPECT_THAT(statistic_of(multinomial, [](const Tensor& x) { return sum(x); }), testing::Each(90));
  EXPECT_THAT(element_of(make_source("multinomial", {Array{1, 0, 0}, 4}), 0), testing::Each(4));
  EXPECT_THAT(input_error_of([] { draw_of(make_source("multinomial", {Array{1}}), {1}); }),
              testing::HasSubstr("give it the total"));
}

TEST(Lkj, EachCorrelationHasItsBetaMargin) {
  const Source source = source_of("lkj_corr_cholesky", {4, 1.5});
  for (const std::uint32_t position : {1, 3, 6, 11}) {
    expect_drawn_from(source_of("beta", {2.5, 2.5}),
                      statistic_of(source, [&](const Tensor& factor) {
                        return (take(matmul(factor, transpose(factor)), {position}, {}) + 1) / 2;
                      }));
  }
}

TEST(Lkj, DensityIsNormalisedAndFitsTheDraws) {
  // The 3 by 3 correlation matrices have volume π² / 2.
  EXPECT_NEAR(log_density_at(source_of("lkj_corr_cholesky", {1}),
                             Array({3, 3}, {1, 0, 0, 0.6, 0.8, 0, 0, 0, 1})),
              std::log(0.8 * 2 / (std::numbers::pi * std::numbers::pi)), 1e-13);
  const Source wide = source_of("lkj_corr_cholesky", {4, 1});
  expect_mean(statistic_of(wide,
                           [&](const Tensor& factor) {
                             return exp(method_at(source_of("lkj_corr_cholesky", {2.5}),
                                                  &Family::log_density, factor) -
                                        method_at(wide, &Family::log_density, factor));
                           }),
              1);
}

TEST(Vectors, RequireValidMatrices) {
  const auto broken = [](const Source& source) {
    std::vector<std::string> texts;
    for (const Requirement& each : source.family->requirements(source.expand(source.shape(), 1))) {
      if (std::ranges::count(numbers_of(each.holds), 0) > 0) texts.push_back(each.text);
    }
    return texts;
  };
  using testing::ElementsAre;
  using testing::HasSubstr;
  EXPECT_THAT(broken(make_source("multi_normal", {0, example_covariance()})), ElementsAre());
  EXPECT_THAT(input_error_of([] {
                draw_of(make_source("multi_normal", {0, Array({2, 2}, {1, 2, 2, 1})}), {2});
              }),
              HasSubstr("not positive definite"));
  EXPECT_THAT(broken(make_source("multi_normal", {0, Array({2, 2}, {1, 0.5, 0, 1})})),
              ElementsAre(HasSubstr("symmetric")));
  EXPECT_THAT(broken(make_source("multi_normal_cholesky", {0, example_covariance()})),
              ElementsAre(HasSubstr("triangular")));
  EXPECT_THAT(broken(make_source("categorical", {Array{0.5, 0.6}})),
              ElementsAre(HasSubstr("sum to 1")));
  EXPECT_THAT(input_error_of([] {
                make_source("multi_normal", {Array{0, 0}, example_covariance()});
              }),
              HasSubstr("must be 2 by 2"));
}

}  // namespace
}  // namespace pushforward
