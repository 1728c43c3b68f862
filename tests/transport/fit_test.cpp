#include "pushforward/transport/fit.hpp"

#include <gmock/gmock.h>

#include <cmath>
#include <functional>
#include <numbers>

#include "pushforward/transport/learned_density.hpp"
#include "support/errors.hpp"

namespace pushforward {
namespace {

using testing::HasSubstr;
using testing::Not;

// Turns standard normal numbers into a draw, and returns the log determinant of that map.
using Generator = std::function<double(std::span<double>)>;

TrainingSet exact_draws(const Generator& generate, std::size_t count, std::size_t dimension,
                        Random random) {
  TrainingSet set{Batch(count, dimension)};
  std::vector<double> x(dimension);
  for (std::size_t i = 0; i < count; ++i) {
    double log_density = 0;
    for (double& value : x) {
      value = random.normal();
      log_density -= (value * value + std::log(2 * std::numbers::pi)) / 2;
    }
    set.log_densities.push_back(log_density - generate(x));
    set.draws.set_point(i, x);
  }
  return set;
}

double divergence(const Generator& truth, const LearnedDensity& fit) {
  const TrainingSet fresh = exact_draws(truth, 2000, fit.dimension(), Random{99});
  const std::vector<double> fitted = fit.log_density(fresh.draws);
  double sum = 0;
  for (std::size_t i = 0; i < fitted.size(); ++i) sum += fresh.log_densities[i] - fitted[i];
  return sum / fitted.size();
}

// The last coordinate is the log variance of the others.
double funnel_from(std::span<double> x) {
  x.back() *= 3;
  for (double& value : x.first(x.size() - 1)) value *= std::exp(x.back() / 2);
  return std::log(3.0) + (x.size() - 1) * x.back() / 2;
}

// Coordinate 2 bends 0, which bends 1.
double bananas_from(std::span<double> x) {
  x[0] = 0.3 * x[0] + 0.5 * x[2] * x[2];
  x[1] = 0.3 * x[1] + 0.5 * x[0] * x[0];
  return 2 * std::log(0.3);
}

double turned_funnel_from(std::span<double> x) {
  const double log_determinant = funnel_from(x);
  for (std::size_t j = x.size() - 1; j > 0; --j) {
    x[j] = 0.6 * x[j] + 0.8 * x[j - 1];
    x[j - 1] = (x[j - 1] - 0.8 * x[j]) / 0.6;
  }
  return log_determinant;
}

// A quarter of the mass lies 12 away along the first axis.
double two_modes_from(std::span<double> x) {
  const bool far = x[1] > 0 && x[2] > 0;
  x[0] += far ? 12 : 0;
  return 0;
}

TEST(FitMap, LearnsTheOrderOfBananasAndFunnels) {
  for (const Generator truth : {bananas_from, funnel_from}) {
    TrainingSet training = exact_draws(truth, 1000, 6, Random{1});
    training.log_densities.clear();
    const MapPointer map = fit_map(training, {.work = 3e7});
    EXPECT_LT(divergence(truth, LearnedDensity(map)), 0.1) << map->describe();
  }
}

TEST(FitMap, StaysAffineOnANormal) {
  const auto correlated = [](std::span<double> x) {
    for (std::size_t j = 1; j < x.size(); ++j) x[j] += 0.9 * x[j - 1];
    return 0.0;
  };
  EXPECT_THAT(fit_map(exact_draws(correlated, 500, 20, Random{2}))->describe(),
              Not(HasSubstr("triangular")));
}

TEST(FitMap, FollowsAHintInManyDimensions) {
  const TrainingSet training = exact_draws(funnel_from, 256, 500, Random{3});
  const MapPointer map = fit_map(training, {.parents = {499}, .work = 2e8});
  // Each coordinate has four parameters or so, and each of those costs 1 / (2 × 192).
  EXPECT_LT(divergence(funnel_from, LearnedDensity(map)) / 500, 0.03) << map->describe();
}

TEST(LearnDensity, FindsTheAxisOfATurnedFunnel) {
  const LearnedDensity fit = learn_density(exact_draws(turned_funnel_from, 2000, 5, Random{4}));
  EXPECT_LT(divergence(turned_funnel_from, fit), 0.05);
}

TEST(LearnDensity, HonoursWeights) {
  TrainingSet training = exact_draws([](std::span<double>) { return 0.0; }, 4000, 1, Random{5});
  training.log_densities.clear();
  for (std::size_t i = 0; i < 4000; ++i) training.weights.push_back(std::exp(training.draws(i, 0)));
  // The weights move the median to 1, with a standard error near 0.04.
  EXPECT_NEAR(learn_density(training).inverse(Batch(1, 1))(0, 0), 1, 0.15);
}

TEST(LearnDensity, NamesWhatIsWrongWithTheDraws) {
  TrainingSet training = exact_draws(bananas_from, 20, 3, Random{6});
  training.weights = {1, 2};
  EXPECT_EQ(input_error_of([&] { learn_density(training); }), "there are 20 draws but 2 weights");
  training.weights.clear();
  training.draws(4, 1) = NAN;
  EXPECT_THAT(input_error_of([&] { learn_density(training); }), HasSubstr("draw 5"));
}

LearnedDensity mixture_with_tails() {
  TrainingSet training = exact_draws(two_modes_from, 1000, 3, Random{7});
  Batch plane(1000, 2);
  for (std::size_t i = 0; i < 1000; ++i) plane.set_point(i, training.draws.point(i));
  return LearnedDensity(learn_density({plane}, {.max_components = 4}).components(), 0.3);
}

double share_of(const Batch& points, const std::function<bool(double, double)>& inside) {
  double count = 0;
  for (std::size_t i = 0; i < points.size(); ++i) count += inside(points(i, 0), points(i, 1));
  return count / points.size();
}

TEST(LearnedDensity, DrawsAndStepsAgreeWithItsIntegral) {
  const LearnedDensity density = LearnedDensity::load(mixture_with_tails().save());
  ASSERT_GT(density.components().size(), 1);
  EXPECT_THAT(input_error_of([&] { density.forward(Batch(1, 2)); }), HasSubstr("not a bijection"));

  // The midpoint rule, stretched by sinh to reach the tails.
  constexpr std::size_t kSide = 500;
  constexpr double kCell = 14.0 / kSide;
  Batch grid(kSide * kSide, 2);
  for (std::size_t i = 0; i < grid.size(); ++i) {
    const std::size_t row = i / kSide;
    grid(i, 0) = 6 + 6 * std::sinh((row + 0.5) * kCell - 7);
    grid(i, 1) = std::sinh((i % kSide + 0.5) * kCell - 7);
  }
  const auto inside = [](double x, double y) {
    return x > 6 || std::abs(y) > std::sinh(42 * kCell);
  };
  const std::vector<double> log_densities = density.log_density(grid);
  double total = 0;
  double expected = 0;
  for (std::size_t i = 0; i < grid.size(); ++i) {
    const double mass = std::exp(log_densities[i]) * std::hypot(6, grid(i, 0) - 6) *
                        std::hypot(1, grid(i, 1)) * kCell * kCell;
    total += mass;
    expected += inside(grid(i, 0), grid(i, 1)) * mass;
  }
  EXPECT_NEAR(total, 1, 1e-3);

  constexpr std::size_t kDraws = 40000;
  Batch draws = density.sample(kDraws, Random{8});
  EXPECT_NEAR(share_of(draws, inside), expected, 2 / std::sqrt(kDraws));
  for (std::size_t step = 0; step < 5; ++step)
    draws = density.perturb(draws, 0.7, Random{9 + step});
  EXPECT_NEAR(share_of(draws, inside), expected, 2 / std::sqrt(kDraws));
}

}  // namespace
}  // namespace pushforward
