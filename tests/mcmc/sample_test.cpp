#include "pushforward/mcmc/sample.hpp"

#include <gmock/gmock.h>

#include <numbers>

#include "mcmc/targets.hpp"
#include "pushforward/transport/affine.hpp"
#include "support/errors.hpp"

namespace pushforward {
namespace {

using namespace test_targets;
using testing::HasSubstr;

// Each mean and sd must lie within this many of its own standard errors of the truth.
constexpr double kStandardErrors = 4.5;

void expect_moments(const Fit& fit, const std::vector<double>& means,
                    const std::vector<double>& scales) {
  EXPECT_TRUE(fit.verdict.trusted) << testing::PrintToString(fit.verdict.advice);
  for (std::size_t j = 0; j < means.size(); ++j) {
    const SummaryRow& row = fit.summary[j];
    EXPECT_NEAR(row.mean, means[j], kStandardErrors * row.mcse_mean) << row.name;
    EXPECT_NEAR(row.sd, scales[j], kStandardErrors * row.mcse_sd) << row.name;
    EXPECT_LT(row.mcse_mean, 0.06 * scales[j]) << row.name;
  }
}

class EachMethod : public testing::TestWithParam<Method> {};

TEST_P(EachMethod, SamplesACorrelatedNormalOfUnequalScales) {
  const std::vector<double> means{30, -2, 0.5, 100};
  const std::vector<double> scales{0.01, 1, 5, 40};
  const Fit fit = sample(smooth(4, chained_normal(means, scales, 0.95)),
                         {.method = GetParam(), .seed = 1, .ess = 500});
  expect_moments(fit, means, scales);
  EXPECT_GE(worst_rows(fit.summary).ess_bulk->ess_bulk, 500);
}

TEST_P(EachMethod, SamplesASkewedBanana) {
  const Fit fit = sample(smooth(2, skewed_banana), {.method = GetParam(), .seed = 2, .ess = 1000});
  // The cumulants of the log of a Gamma(3) variable are the polygamma functions at 3.
  const double k1 = 0.9227843350984671;
  const double k2 = 0.3949340668482264;
  const double k3 = -0.1541138063191886;
  const double k4 = 0.1189394022668291;
  const double variance_of_square = k4 + 4 * k3 * k1 + 2 * k2 * k2 + 4 * k2 * k1 * k1;
  expect_moments(fit, {k1, k2 + k1 * k1}, {std::sqrt(k2), std::sqrt(variance_of_square + 0.25)});
}

TEST_P(EachMethod, GivesTheSameDrawsOnAnyThreads) {
  SampleOptions options{.method = GetParam(), .seed = 3, .threads = 1, .chains = 20, .ess = 100};
  const Fit alone = sample(smooth(2, skewed_banana), options);
  options.threads = 2;
  EXPECT_EQ(all_values(sample(smooth(2, skewed_banana), options).draws), all_values(alone.draws));
  options.seed = 4;
  EXPECT_NE(all_values(sample(smooth(2, skewed_banana), options).draws), all_values(alone.draws));
}

TEST_P(EachMethod, KeepsToItsBudgetAndSaysThatItFellShort) {
  const Fit fit = sample(smooth(2, skewed_banana), {.method = GetParam(), .max_evaluations = 2000});
  EXPECT_LE(fit.evaluations, 2000);
  EXPECT_GT(fit.draws.length(), 0);
  EXPECT_FALSE(fit.verdict.advice.empty());
}

TEST_P(EachMethod, KeepsToFixedLengths) {
  for (const std::size_t warmup : {0, 3, 11, 700}) {
    const Fit fit = sample(smooth(1, standard_normal(1)),
                           {.method = GetParam(), .chains = 3, .warmup = warmup, .draws = 50});
    EXPECT_EQ(fit["x"].shape(), (Shape{3, 50, 1}));
    EXPECT_EQ(fit.warmup, warmup);
  }
}

TEST_P(EachMethod, StaysExactWhileTheMapAdapts) {
  const std::vector<double> means{1, 2, 3};
  const std::vector<double> scales{3, 2, 1};
  const SampleOptions options{.method = GetParam(), .ess = 1000, .adapt_every = 20};
  expect_moments(sample(smooth(3, chained_normal(means, scales, 0.8)), options), means, scales);
}

TEST_P(EachMethod, NamesTheCoordinateOfAnImproperPosterior) {
  const Formula flat_in_second = [](std::span<const double> x, std::span<double> gradient) {
    return standard_normal(1)(x.first(1), gradient);
  };
  EXPECT_THAT([&] { sample(smooth(2, flat_in_second), {.method = GetParam()}); },
              testing::ThrowsMessage<Error>(HasSubstr("improper: coordinate 2")));
}

INSTANTIATE_TEST_SUITE_P(Sample, EachMethod,
                         testing::Values(Method::kAuto, Method::kNuts, Method::kHamiltonian,
                                         Method::kTransport, Method::kMetropolis));

TEST(Sample, LearnsScalesThatLieFortyOrdersApart) {
  const std::vector<double> means{0, 5, 0};
  const std::vector<double> scales{1e-20, 1, 1e20};
  expect_moments(sample(smooth(3, chained_normal(means, scales, 0.5))), means, scales);
}

TEST(Sample, NeedsFewGradientsForANormalInManyDimensions) {
  constexpr std::size_t kDimension = 300;
  std::vector<double> scales;
  for (std::size_t j = 0; j < kDimension; ++j) scales.push_back(std::pow(1.02, j));
  const Fit fit = sample(smooth(kDimension, chained_normal(scales, scales, 0)), {.ess = 500});
  expect_moments(fit, scales, scales);
  EXPECT_LT(fit.evaluations, 10 * 500);
}

// Normals of sd 0.3 at -6 and 6, the second with the given relative weight.
Formula two_modes(double log_weight) {
  return [=](std::span<const double> x, std::span<double> gradient) {
    const double a = (x[0] + 6) / 0.3;
    const double b = (x[0] - 6) / 0.3;
    const double first = -a * a / 2;
    const double second = log_weight - b * b / 2;
    const double share = 1 / (1 + std::exp(first - second));
    gradient[0] = -(1 - share) * a / 0.3 - share * b / 0.3;
    return std::max(first, second) + std::log1p(std::exp(-std::abs(first - second)));
  };
}

TEST(Sample, ReachesAFarAndIllConditionedMass) {
  const std::vector<double> means{1e4, -3e5, 2e3, 7};
  const std::vector<double> scales{1e-3, 10, 1e-2, 1e3};
  const Fit fit = sample(smooth(4, chained_normal(means, scales, 1 - 1e-7)), {.ess = 500});
  expect_moments(fit, means, scales);
  EXPECT_LT(fit.evaluations, 30'000);
}

TEST(Sample, DropsAModeOfNegligibleMass) {
  expect_moments(sample(smooth(1, two_modes(-40))), {-6}, {0.3});
}

TEST(Sample, WeighsSeparateModes) {
  const Fit fit = sample(smooth(1, two_modes(-1)));
  const double upper = 1 / (1 + std::numbers::e);
  expect_moments(fit, {12 * upper - 6}, {std::sqrt(0.09 + 144 * upper * (1 - upper))});
}

TEST(Sample, NeverTrustsChainsThatSitInSeparateModes) {
  const Fit fit = sample(smooth(1, two_modes(-1)), {.method = Method::kNuts});
  EXPECT_FALSE(fit.verdict.trusted);
  EXPECT_THAT(fit.verdict.advice, testing::Contains(HasSubstr("separate modes")));
}

TEST(Sample, RejectsCountsAndReportsNaN) {
  const Formula undefined_below_zero = [](std::span<const double> x, std::span<double> gradient) {
    return x[0] < 0 ? std::nan("") : standard_normal(1)(x, gradient);
  };
  EXPECT_FALSE(sample(smooth(1, undefined_below_zero), {.ess = 600}).verdict.trusted);

  // Only a black box may mean zero density by it.
  const Structure black_box{.dimension = 1, .has_gradient = true, .black_box = true};
  const Fit fit = sample(std::make_shared<FormulaTarget>(undefined_below_zero, black_box),
                         {.method = Method::kNuts, .ess = 600});
  const double mean = std::sqrt(2 / std::numbers::pi);
  expect_moments(fit, {mean}, {std::sqrt(1 - mean * mean)});
  EXPECT_GT(fit.failures, 0);
  EXPECT_THAT(fit.notes, testing::Contains(testing::ContainsRegex("gave NaN.*coordinates -")));
}

TEST(Sample, SaysWhyItFoundNoStart) {
  const Formula nowhere = [](std::span<const double>, std::span<double>) { return -HUGE_VAL; };
  EXPECT_THAT([&] { sample(smooth(2, nowhere)); },
              testing::ThrowsMessage<Error>(
                  testing::ContainsRegex("no point to start.*zero or undefined")));
}

TEST(Sample, FindsAStartInASmallOrDistantSupport) {
  for (const double centre : {0.01, 500.0}) {
    const Formula uniform = [=](std::span<const double> x, std::span<double>) {
      return std::abs(x[0] - centre) < centre / 2 ? 0 : -HUGE_VAL;
    };
    expect_moments(sample(smooth(1, uniform), {.ess = 500}), {centre}, {centre / std::sqrt(12.0)});
  }
}

TEST(Sample, UpdatesDiscreteCoordinatesByMetropolis) {
  // floor(x[0]) is Poisson(4), and x[1] is normal around it with sd 2.
  const Formula count_and_measurement = [](std::span<const double> x, std::span<double> gradient) {
    const double count = std::floor(x[0]);
    if (count < 0 || count > 100) return -HUGE_VAL;
    gradient[0] = 1000;  // A useless guess.
    gradient[1] = (count - x[1]) / 4;
    return count * std::log(4.0) - std::log(std::tgamma(count + 1)) - std::pow(x[1] - count, 2) / 8;
  };
  const Structure structure{.dimension = 2, .has_gradient = true, .discrete = {0}};
  const Fit fit =
      sample(std::make_shared<FormulaTarget>(count_and_measurement, structure), {.ess = 1000});
  expect_moments(fit, {4, 4}, {2, std::sqrt(8.0)});
  EXPECT_THAT(fit.choice, HasSubstr("1 discrete value"));
}

TEST(Sample, MovesByTheUsersProposal) {
  const Proposal shrinking = [](std::span<double> point, Random& random) {
    const double before = point[0];
    point[0] = before / 2 + random.normal();
    return (std::pow(point[0] - before / 2, 2) - std::pow(before - point[0] / 2, 2)) / 2;
  };
  for (const Method method : {Method::kAuto, Method::kMetropolis}) {
    const Fit fit = sample(smooth(1, chained_normal({0.5}, {0.7}, 0)),
                           {.method = method, .proposal = shrinking});
    expect_moments(fit, {0.5}, {0.7});
    EXPECT_THAT(fit.choice, HasSubstr("your own proposal"));
  }
}

TEST(Sample, StartsFromAnEarlierRunsMap) {
  const std::vector<double> means{300, -20, 5};
  const std::vector<double> scales{0.01, 1, 50};
  const auto target = smooth(3, chained_normal(means, scales, 0.99));
  const MapPointer map = load_map(sample(target, {.ess = 200}).map->save());
  const SampleOptions options{
      .method = Method::kTransport, .seed = 1, .warmup = 0, .draws = 100, .map = map};
  expect_moments(sample(target, options), means, scales);
}

TEST(Sample, NamesABadOption) {
  const auto error_of = [](const SampleOptions& options) {
    return input_error_of([&] { sample(smooth(2, skewed_banana), options); });
  };
  EXPECT_THAT(error_of({.chains = 0}), HasSubstr("chains"));
  EXPECT_THAT(error_of({.ess = std::nan("")}), HasSubstr("ess"));
  EXPECT_THAT(error_of({.draws = 0}), HasSubstr("draws"));
  EXPECT_THAT(error_of({.max_evaluations = 10}), HasSubstr("max_evaluations"));
  EXPECT_THAT(error_of({.adapt_every = 0}), HasSubstr("adapt_every"));
  EXPECT_THAT(error_of({.keep = {"y"}}), HasSubstr("no variable 'y'"));
  EXPECT_THAT(error_of({.map = identity_map(3)}), HasSubstr("dimension 3"));
  const auto rough = std::make_shared<FormulaTarget>(skewed_banana, Structure{.dimension = 2});
  EXPECT_THAT(input_error_of([&] { sample(rough, {.method = Method::kNuts}); }),
              HasSubstr("needs a gradient"));
}

}  // namespace
}  // namespace pushforward
