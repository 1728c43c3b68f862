// Truncation, censoring and order.
#include <gmock/gmock.h>

#include <numbers>

#include "distributions/probes.hpp"
#include "distributions/scalar_cases.hpp"
#include "pushforward/graph/matrix.hpp"
#include "pushforward/graph/special.hpp"
#include "support/errors.hpp"

namespace pushforward {
namespace {

using testing::HasSubstr;

void expect_truncation(const ScalarCase& given, double lower, double upper, double x) {
  SCOPED_TRACE(given.family + " from " + testing::PrintToString(lower) + " to " +
               testing::PrintToString(upper));
  const Source source = truncated(source_of(given.family, given.arguments), lower, upper);
  const auto& [density, cdf, ccdf] = given.truth;
  long double mass =
      std::isinf(lower) ? cdf(upper) : ccdf(lower) - (std::isinf(upper) ? 0 : ccdf(upper));
  if (counts_in_integers(source) && std::isfinite(lower)) mass += density(lower);
  EXPECT_NEAR(log_density_at(source, x), static_cast<double>(std::log(density(x) / mass)), 1e-7);
  const Numbers draws = simulate_lanes(draw_of(source, {}, 100).flat());
  EXPECT_GE(std::ranges::min(draws), lower);
  EXPECT_LE(std::ranges::max(draws), upper);
  expect_drawn_from(source, draws);
}

TEST(Truncated, EachFamilyHasItsNormaliserAndDrawsEvenInFarTails) {
  for (const ScalarCase& given : scalar_cases()) {
    const double typical = given.points[0];
    const auto [least, greatest] = std::ranges::minmax(given.points);
    expect_truncation(given, typical, greatest > typical ? greatest : HUGE_VAL, typical);
    expect_truncation(given, -HUGE_VAL, least, least);
    // Above 1 - 1e-12 there are too few doubles for a continuous law.
    if (greatest != 1 - 1e-12) expect_truncation(given, greatest, HUGE_VAL, greatest);
  }
}

TEST(Truncated, HasItsLimitWhereArgumentsRunAway) {
  const auto at = [](const char* family, const Numbers& arguments, double lower, double x) {
    return log_density_at(truncated(source_of(family, arguments), lower, {}), x);
  };
  EXPECT_NEAR(at("student_t", {1e20, -2, 1}, 0, 1), at("normal", {-2, 1}, 0, 1), 1e-12);
  EXPECT_NEAR(at("neg_binomial_2", {3, 1e17}, 1, 2), at("poisson", {3}, 1, 2), 1e-12);
  // The logarithmic series with p = 3/4, and exp(-x) / (x E₁(1/2)).
  EXPECT_NEAR(at("neg_binomial_2", {3e-40, 1e-40}, 1, 2), std::log(9.0 / 32 / std::log(4)), 1e-6);
  EXPECT_NEAR(at("gamma", {1e-40, 1}, 0.5, 2), -2 - std::log(-2 * std::expint(-0.5)), 1e-6);
  for (const double scale : {1e6, 1e9, 1e18}) {
    const Source level = truncated(source_of("normal", {0.2, scale}), 0, 1);
    EXPECT_NEAR(log_density_at(level, 0.5), 0, 1e-8);
    expect_uniform(sample_of(level));
  }
}

TEST(Truncated, AtTheLocationDoublesASymmetricDensityOnly) {
  for (const char* family : {"normal", "cauchy", "gumbel"}) {
    const Source whole = source_of(family, {1, 2});
    const double mass = family == std::string("gumbel") ? 1 - std::exp(-1) : 0.5;
    EXPECT_NEAR(log_density_at(truncated(whole, 1, {}), 2),
                log_density_at(whole, 2) - std::log(mass), 1e-14);
    expect_drawn_from(truncated(whole, 1, {}), sample_of(truncated(whole, 1, {})));
  }
}

TEST(Truncated, RoundsTheBoundsOfIntegersInwards) {
  // Poisson(3) has equal masses at 2 and 3.
  EXPECT_NEAR(log_density_at(truncated(source_of("poisson", {3}), 1.5, 3.5), 2), std::log(0.5),
              1e-13);
}

TEST(Truncated, BoundsMayBeInfiniteOrOutsideTheSupport) {
  const Expr input = Expr::input(2);
  const std::vector<Tensor> theta{{slice(input, 0, 1), {}}, {slice(input, 1, 1), {}}};
  for (const char* family :
       {"normal", "lognormal", "gamma", "weibull", "cauchy", "neg_binomial_2"}) {
    SCOPED_TRACE(family);
    const Source source = truncated(make_source(family, theta), Array{-HUGE_VAL, -1, 0, 1, 2},
                                    Array{4, HUGE_VAL, 5, HUGE_VAL, 6});
    expect_gradient_matches_differences(
        method_at(source, &Family::log_density, Array{3, 3, 3, 3, 3}).flat(), input, {1.5, 0.8});
  }
}

TEST(Truncated, HasAGradientInItsBounds) {
  const Expr input = Expr::input(3);
  const auto at = [&](std::size_t i) { return Tensor(slice(input, i, 1), {}); };
  const Source source = truncated(make_source("student_t", {at(0), 0, 1}), at(1), at(2));
  expect_gradient_matches_differences(method_at(source, &Family::log_density, 1).flat(), input,
                                      {4, -0.5, 2});
  expect_gradient_matches_differences(method_at(source, &Family::log_density, 41).flat(), input,
                                      {4, 40, 42});
}

TEST(Truncated, TwiceIsOnceToTheNarrowerRange) {
  const Source gamma = source_of("gamma", {2, 1});
  const Source twice = truncated(truncated(gamma, 1, 6), 0.5, 3);
  EXPECT_NEAR(log_density_at(twice, 2), log_density_at(truncated(gamma, 1, 3), 2), 1e-13);
  expect_drawn_from(truncated(gamma, 1, 3), simulate_lanes(draw_of(twice, {}, 250).flat()));
}

TEST(Truncated, RefusesWhatItCannotNormalise) {
  EXPECT_THAT(input_error_of([] {
                truncated(make_source("dirichlet", {Array{1, 1}}), 0, {});
              }),
              HasSubstr("of scalars"));
  EXPECT_THAT(input_error_of([] {
                log_density_at(truncated(source_of("skew_normal", {0, 1, 1}), 0, {}), 1);
              }),
              HasSubstr("CDF of skew_normal"));
  EXPECT_EQ(log_density_at(flat(0, 5), 1), 0);
  EXPECT_FALSE(ordered(flat(0, {}), {}, {}).family->proper());
  EXPECT_THAT(input_error_of([] { draw_of(flat(0, {})); }), HasSubstr("cannot be drawn"));
}

TEST(Censored, PutsEachTailOnItsBound) {
  const Source times = censored(source_of("exponential", {2}), 0.1, 1);
  EXPECT_NEAR(log_density_at(times, 0.1), std::log(1 - std::exp(-0.2)), 1e-14);
  EXPECT_NEAR(log_density_at(times, 0.5), std::log(2) - 1, 1e-14);
  EXPECT_NEAR(log_density_at(times, 1), -2, 1e-14);
  EXPECT_TRUE(times.family->support(times.expand({}, 1)).atoms);
  expect_mean(simulate_lanes(equal(draw_of(times, {}, 2000), 1).flat()), std::exp(-2));

  const Source counts = censored(source_of("poisson", {3}), 1, 4);
  EXPECT_NEAR(numbers_of(sum(exp(Tensor(
                  method_at(counts, &Family::log_density, Array{1, 2, 3, 4}).flat(), {4}))))[0],
              1, 1e-14);
}

TEST(Ordered, ExchangeableElementsAreSortedDraws) {
  const Expr input = Expr::input(1);
  const Tensor mu(input, {});
  const double expected = std::log(6) - 1.5 * std::log(2 * std::numbers::pi) - 1;
  for (const Tensor& location :
       {mu, mu + Array{0, 0, 0}, 2 * stack(std::array{mu / 2, mu / 2, mu / 2})}) {
    const Source source = ordered(make_source("normal", {location, 1}), {}, {});
    EXPECT_NEAR(
        evaluate_at(method_at(source, &Family::log_density, Array{1, 2, 3}).flat(), input, {2})[0],
        expected, 1e-13);
  }
  const Tensor x = draw_of(ordered(source_of("uniform", {0, 1}), {}, {}), {5}, 1000);
  expect_drawn_from(source_of("beta", {2, 4}), simulate_lanes(take(x, {1}, {}).flat()));
}

double log_chance_of_order(const Source& elements, const Array& x) {
  const Tensor terms = method_at(elements, &Family::log_density, x);
  return sum(terms.flat()).constant()[0] - log_density_at(ordered(elements, {}, {}), x);
}

/// Of independent exponentials, the one with rate r is first with probability r / Σ r.
double exponential_order(const Numbers& rates) {
  double total = 0;
  double log_chance = 0;
  for (std::size_t k = rates.size(); k-- > 0;)
    log_chance += std::log(rates[k] / (total += rates[k]));
  return log_chance;
}

TEST(Ordered, KnownArgumentsHaveTheExactNormaliser) {
  for (const double gap : {7.0, 0.3, -10.0, -100.0}) {
    const double expected = numbers_of(log_normal_cdf(gap / std::sqrt(5)))[0];
    EXPECT_NEAR(
        log_chance_of_order(make_source("normal", {Array{3, 3 + gap}, Array{1, 2}}), Array{0, 1}),
        expected, 5e-5)
        << gap;
  }
  const Numbers rates{1e-3, 5e-3, 2e-3, 3e-2, 1e-3, 4e-3, 4e-3, 9e-3};
  EXPECT_NEAR(log_chance_of_order(make_source("exponential", {Array(rates)}),
                                  Array{1, 2, 3, 4, 5, 6, 7, 8}),
              exponential_order(rates), 2e-4);
  const Source overlapping = make_source("uniform", {Array{0, 1}, Array{2, 3}});
  EXPECT_NEAR(log_chance_of_order(overlapping, Array{1, 2}), std::log(7.0 / 8), 5e-5);
  EXPECT_EQ(log_density_at(ordered(overlapping, {}, {}), Array{0.2, 0.5}), -HUGE_VAL);
}

TEST(Ordered, UnlikeElementsAreDrawnExactly) {
  // The gaps are exponential, with the sums of the rates that remain.
  const Expr input = Expr::input(3);
  const Numbers rates{1, 3, 0.5};
  for (const Tensor& given : {Tensor(Array(rates)), Tensor(input, {3})}) {
    const Tensor x = draw_of(ordered(make_source("exponential", {given}), 2, {}), {3}, 500);
    const auto gap = [&](const Tensor& value) {
      return simulate_lanes(value.flat(), input, rates);
    };
    expect_drawn_from(source_of("exponential", {4.5}), gap(take(x, {0}, {}) - 2));
    expect_drawn_from(source_of("exponential", {3.5}), gap(take(x, {1}, {}) - take(x, {0}, {})));
    expect_drawn_from(source_of("exponential", {0.5}), gap(take(x, {2}, {}) - take(x, {1}, {})));
  }
  const Tensor x = draw_of(ordered(make_source("normal", {Array{40, 0}, 1}), {}, {}), {2}, 500);
  expect_drawn_from(truncated(source_of("normal", {-40, std::sqrt(2)}), 0, {}),
                    simulate_lanes(sum(x * Array{-1, 1}).flat()));
}

TEST(Ordered, RefusesANormaliserThatDependsOnALatentVariable) {
  const Source source = ordered(make_source("normal", {Tensor(Expr::input(2), {2}), 1}), {}, {});
  EXPECT_THAT(input_error_of([&] {
                log_density_at(source, Array{0, 1});
              }),
              HasSubstr("depends on a latent"));
  EXPECT_THAT(input_error_of([] { ordered(source_of("poisson", {1}), {}, {}); }),
              HasSubstr("continuous"));
  EXPECT_THAT(input_error_of([] {
                draw_of(ordered(source_of("normal", {0, 1}), {}, {}));
              }),
              HasSubstr("size from the left side"));
}

}  // namespace
}  // namespace pushforward
