#include <gmock/gmock.h>

#include <set>

#include "distributions/probes.hpp"
#include "distributions/scalar_cases.hpp"
#include "pushforward/graph/special.hpp"
#include "support/errors.hpp"
#include "support/simd.hpp"

namespace pushforward {
namespace {

class Scalar : public testing::TestWithParam<std::size_t> {
 protected:
  const ScalarCase& given_ = scalar_cases()[GetParam()];
  const Source source_ = source_of(given_.family, given_.arguments);

  bool is_integer_argument(std::size_t i) const {
    return given_.family == "discrete_range" ||
           source_.family->parameters()[i].name == "number of trials";
  }

  /// The source, with its real arguments taken from the start of `input`.
  Source varying(const Expr& input) const {
    Source source = source_;
    for (std::size_t i = 0; i < source.arguments.size(); ++i) {
      if (!is_integer_argument(i)) source.arguments[i] = {slice(input, i, 1), {}};
    }
    return source;
  }

  void expect_logs(Method method, const ScalarCase::Function& truth) const {
    const Numbers values = numbers_of(method_at(source_, method, each_of(given_.points)));
    for (std::size_t i = 0; i < values.size(); ++i) {
      const auto expected = static_cast<double>(std::log(truth(given_.points[i])));
      EXPECT_THAT(
          values[i],
          testing::DoubleNear(expected,
                              std::isinf(expected) ? 0 : 1e-10 * std::max(1.0, std::abs(expected))))
          << "at " << given_.points[i];
    }
  }
};

TEST_P(Scalar, DensityAndTailsAgreeWithBoost) {
  expect_logs(&Family::log_density, given_.truth.density);
  expect_logs(&Family::log_cdf, given_.truth.cdf);
  expect_logs(&Family::log_ccdf, given_.truth.ccdf);
  const Tensor ends = each_of({-HUGE_VAL, HUGE_VAL});
  EXPECT_EQ(numbers_of(method_at(source_, &Family::log_cdf, ends)), (Numbers{-HUGE_VAL, 0}));
  EXPECT_EQ(numbers_of(method_at(source_, &Family::log_ccdf, ends)), (Numbers{0, -HUGE_VAL}));
}

TEST_P(Scalar, QuantileInvertsTheCdfInBothTails) {
  // An integer's level lies just inside its step.
  const double nudge = counts_in_integers(source_) ? 1e-6 : 0;
  const Tensor x = each_of(given_.points);
  const Tensor log_odds =
      method_at(source_, &Family::log_cdf, x) - method_at(source_, &Family::log_ccdf, x) - nudge;
  const Distribution d = source_.expand({}, x.repeats());
  const Numbers found =
      numbers_of(d.family->quantile_of_logs(d, log_inv_logit(log_odds), log_inv_logit(-log_odds)));
  for (std::size_t i = 0; i < found.size(); ++i) {
    EXPECT_NEAR(found[i], given_.points[i], 1e-9 * std::abs(given_.points[i]));
  }
}

TEST_P(Scalar, GradientsMatchDifferences) {
  Numbers point = given_.arguments;
  point.push_back(given_.points[0]);
  const Expr input = Expr::input(point.size());
  const Tensor x = counts_in_integers(source_) ? Tensor(point.back())
                                               : Tensor(slice(input, point.size() - 1, 1), {});
  for (const Method method : {&Family::log_density, &Family::log_cdf, &Family::log_ccdf}) {
    expect_gradient_matches_differences(method_at(varying(input), method, x).flat(), input, point);
  }
}

TEST_P(Scalar, DrawsFitTheDensity) {
  // The von Mises CDF is a quadrature, which is slow.
  const std::size_t repeats = given_.family == "von_mises" ? 500 : kSampleSize / kLanes;
  expect_drawn_from(source_, simulate_lanes(draw_of(source_, {}, repeats).flat()));
  const Expr input = Expr::input(given_.arguments.size());
  expect_drawn_from(
      source_, simulate_lanes(draw_of(varying(input), {}, 250).flat(), input, given_.arguments));
}

INSTANTIATE_TEST_SUITE_P(Each, Scalar, testing::Range<std::size_t>(0, scalar_cases().size()),
                         [](const auto& each) {
                           return scalar_cases()[each.param].family + "_" +
                                  std::to_string(each.param);
                         });

TEST(Draws, HaveGradientsThatAverageToThoseOfTheirMeans) {
  constexpr std::size_t kCount = 500;
  const Expr input = Expr::input(kCount);
  const Tensor theta(input, {}, kCount);
  const auto expect_slope = [&](const Tensor& draws, double at, double expected) {
    expect_mean(simulate_lanes(gradient(draws.flat(), {&input, 1})[0], input, Numbers(kCount, at)),
                expected);
  };
  const auto draws = [](const Source& source) { return draw_of(source, {}, kCount); };
  expect_slope(draws(make_source("gamma", {theta, 2})), 0.4, 0.5);
  expect_slope(draws(make_source("gamma", {theta, 2})), 30, 0.5);
  expect_slope(draws(make_source("beta", {theta, 2})), 3, 2.0 / 25);
  expect_slope(square(draws(make_source("student_t", {theta, 0, 1}))), 12, -0.02);
  // Through the numerical quantile. The mean is 2θ + 1 / (1 + θ).
  expect_slope(draws(truncated(make_source("gamma", {2, 1 / theta}), 1, {})), 1, 1.75);
  // E cos X = A(κ) = I₁ / I₀, whose derivative is 1 - A / κ - A².
  const double a = std::cyl_bessel_i(1, 2) / std::cyl_bessel_i(0, 2);
  expect_slope(cos(draws(make_source("von_mises", {0, theta}))), 2, 1 - a / 2 - a * a);
}

TEST(Draws, OfCountsHoldAtHugeMeansOnEachSimdTarget) {
  on_each_simd_target([] {
    const auto expect_normal = [](const Source& source, double mean, double variance) {
      const Tensor z = (draw_of(source, {}, 1000) - mean) / std::sqrt(variance);
      expect_uniform(simulate_lanes(normal_cdf(z).flat()));
    };
    expect_normal(source_of("poisson", {1e12}), 1e12, 1e12);
    expect_normal(source_of("binomial", {1e12, 0.9}), 9e11, 9e10);
    expect_normal(source_of("gamma", {1e9, 1}), 1e9, 1e9);
  });
}

TEST(Draws, AreNanWhereAnArgumentIs) {
  for (const ScalarCase& each : scalar_cases()) {
    for (std::size_t i = 0; i < each.arguments.size(); ++i) {
      Numbers arguments = each.arguments;
      arguments[i] = std::nan("");
      EXPECT_THAT(simulate_lanes(draw_of(source_of(each.family, arguments)).flat()),
                  testing::Each(testing::IsNan()))
          << each.family << i;
    }
  }
}

TEST(Edges, HaveTheirLimitingValues) {
  EXPECT_EQ(log_density_at(source_of("poisson", {0}), 0), 0);
  EXPECT_EQ(log_density_at(source_of("poisson", {0}), 1), -HUGE_VAL);
  EXPECT_EQ(log_density_at(source_of("binomial", {5, 1}), 5), 0);
  EXPECT_EQ(log_density_at(source_of("binomial", {0, 0}), 0), 0);
  EXPECT_EQ(log_density_at(source_of("neg_binomial_2", {0, 2}), 0), 0);
  EXPECT_EQ(log_density_at(source_of("bernoulli_logit", {-900}), 1), -900);
  EXPECT_EQ(log_density_at(source_of("lognormal", {0, 1}), 0), -HUGE_VAL);
  EXPECT_EQ(log_density_at(source_of("inv_gamma", {2, 1}), 0), -HUGE_VAL);
  EXPECT_NEAR(log_density_at(source_of("beta", {1, 2}), 0), std::log(2), 1e-14);
  EXPECT_NEAR(log_density_at(source_of("gamma", {1, 2}), 0), std::log(2), 1e-14);
  EXPECT_NEAR(log_density_at(source_of("neg_binomial_2", {3, 1e18}), 2),
              log_density_at(source_of("poisson", {3}), 2), 1e-12);
  EXPECT_THAT(sample_of(source_of("gamma", {0.001, 0.001})), testing::Each(testing::Gt(0)));
}

TEST(Edges, AMeanOfZeroLeavesTheGradientFinite) {
  const Expr input = Expr::input(1);
  const Tensor mean = Tensor(input, {}) * Array{0, 1};
  for (const Source& source :
       {make_source("poisson", {mean}), make_source("neg_binomial_2", {mean, 2})}) {
    expect_gradient_matches_differences(method_at(source, &Family::log_density, Array{0, 3}).flat(),
                                        input, {1.5});
  }
}

TEST(SkewNormal, HasTheLawOfTheLargerOfTwoNormalsAtShapeOne) {
  const Source source = source_of("skew_normal", {1, 2, 1});
  expect_uniform(simulate_lanes(square(normal_cdf((draw_of(source, {}, 1000) - 1) / 2)).flat()));
  const double normal = std::exp(log_density_at(source_of("normal", {1, 2}), 2));
  EXPECT_NEAR(std::exp(log_density_at(source, 2)), normal * std::erfc(-0.5 / std::sqrt(2)), 1e-14);
}

TEST(LocationScale, CarriesTheStandardFormToTheDistribution) {
  std::vector<Source> sources{truncated(source_of("student_t", {3, 1, 2}), 1, {})};
  for (const ScalarCase& each : scalar_cases())
    sources.push_back(source_of(each.family, each.arguments));
  std::set<std::string> found;
  for (const Source& source : sources) {
    const auto form = source.family->location_scale(source.expand({}, 250));
    if (!form) continue;
    SCOPED_TRACE(source.family->name());
    found.insert(source.family->name());
    const Tensor x = form->location + form->scale * form->standard.family->draw(form->standard);
    expect_drawn_from(source, simulate_lanes((form->exponentiated ? exp(x) : x).flat()));
  }
  EXPECT_THAT(found, testing::IsSupersetOf(
                         {"normal", "lognormal", "gumbel", "gamma", "student_t truncated below"}));
}

TEST(Source, BroadcastsItsArgumentsToTheLeftSide) {
  const Source source = make_source("normal", {Array({2, 1}, {1, 2}), Array{3, 4, 5}});
  EXPECT_EQ(source.shape(), (Shape{2, 3}));
  const Distribution d = source.expand({2, 3}, 1);
  EXPECT_EQ(d.count, 6);
  EXPECT_EQ(numbers_of(d.arguments[0]), (Numbers{1, 1, 1, 2, 2, 2}));
  EXPECT_EQ(numbers_of(d.arguments[1]), (Numbers{3, 4, 5, 3, 4, 5}));
  EXPECT_THAT(input_error_of([&] { source.expand({3}, 1); }),
              testing::HasSubstr("do not fit shape [3]"));
}

TEST(Source, NamesWhatIsWrongWithItsArguments) {
  using testing::HasSubstr;
  EXPECT_THAT(input_error_of([] { source_of("normal", {1}); }),
              HasSubstr("normal(location, scale)"));
  EXPECT_THAT(input_error_of([] { source_of("nromal", {}); }), HasSubstr("did you mean 'normal'"));
  EXPECT_THAT(input_error_of([] { source_of("dirichlet", {1}); }), HasSubstr("must be a vector"));
  const Distribution d = source_of("binomial", {2.5, 1.5}).expand({}, 1);
  const std::vector<Requirement> requirements = d.family->requirements(d);
  ASSERT_EQ(requirements.size(), 2);
  for (const Requirement& each : requirements) EXPECT_EQ(numbers_of(each.holds), Numbers{0});
  EXPECT_EQ(requirements[1].text, "the probability must be between 0 and 1");
}

TEST(Source, UndoesALinkThatWouldLosePrecision) {
  const Expr x = Expr::input(1);
  const Source source = make_source("bernoulli", {inv_logit(Tensor(x, {}))});
  EXPECT_EQ(evaluate_at(method_at(source, &Family::log_density, 0).flat(), x, {60}), Numbers{-60});
}

}  // namespace
}  // namespace pushforward
