// Models that invite a wrong answer, or a silent one.
#include "api/probe.hpp"
#include "pushforward/model/story_builder.hpp"

namespace pushforward {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::Not;

TEST(Pitfalls, SmallShapesKeepTheirMassWhereValuesRoundToABound) {
  // Far out, each of these log densities falls by 0.02 for each unit of each coordinate.
  for (const std::string prior :
       {"x ~ beta(0.02, 0.02)", "x ~ beta(0.02 + zeros(3), 0.02)", "x ~ dirichlet([0.02, 0.02])",
        "a ~ beta(0.02, 0.02)\nx ~ beta(0.02, 0.02)",
        "x ~ uniform(zeros(2), 1)\nfactor -0.98 * (log(x[1]) + log(x[2]) + sum(log(1 - x)))"}) {
    const auto target = posterior_of(prior + "\nfactor 0 * (sum(x) > 0)");
    const std::size_t dimension = target->structure().dimension;
    const auto at = [&](double u) { return log_density_at(*target, std::vector(dimension, u)); };
    EXPECT_NEAR(at(1000) - at(50), -19.0 * dimension, 1e-8) << prior;
    EXPECT_NEAR(at(-1000) - at(-50), -19.0 * dimension, 1e-8) << prior;
    expect_gradient_matches(*target);
  }
  for (const std::string prior : {"x ~ gamma(0.02, 3)", "x ~ gamma(0.02 + zeros(3), 3)",
                                  "r ~ gamma(0.02, 1)\nx ~ gamma(0.02, 1 + r)"}) {
    const auto target = posterior_of(prior + "\nfactor 0 * (sum(x) > 0)");
    const std::size_t dimension = target->structure().dimension;
    const auto at = [&](double u) { return log_density_at(*target, std::vector(dimension, u)); };
    EXPECT_NEAR(at(-1000) - at(-50), -19.0 * dimension, 1e-8) << prior;
  }
}

TEST(Pitfalls, ABetaWithSmallShapesHasASymmetricPosterior) {
  const Fit fit = sample(Model("data y\np ~ beta(0.02, 0.02)\ny ~ normal(p, 1)"), {{"y", 0.5}});
  EXPECT_NEAR(fit.summary[0].mean, 0.5, 4.5 * 0.5 / std::sqrt(fit.summary[0].ess_bulk));
  EXPECT_EQ(fit.failures, 0);
}

TEST(Pitfalls, OverflowWithinThePosteriorIsNotTrusted) {
  const auto fit_of = [](const std::string& mean) {
    return sample(Model("data y\nx ~ normal(0, 500)\ny ~ normal(" + mean + ", 1)"), {{"y", 0.5}});
  };
  const Fit overflowing = fit_of("exp(x) / (1 + exp(x))");
  EXPECT_FALSE(overflowing.verdict.trusted);
  EXPECT_THAT(overflowing.verdict.advice, Contains(HasSubstr("could not be computed")));
  EXPECT_TRUE(fit_of("inv_logit(x)").verdict.trusted);
}

TEST(Pitfalls, DataThatIsNotListedIsNoted) {
  const std::string story = "b ~ normal(0, 1)\ny ~ normal(b * x, 1)";
  const Data data{{"x", 1.0}, {"y", 2.0}};
  const Fit unlisted = sample(Model("data x\n" + story), data);
  EXPECT_THAT(unlisted.notes, Contains(HasSubstr("list y under `data`")));
  EXPECT_THAT(unlisted.notes, Contains(HasSubstr("nothing is observed")));
  const Fit listed = sample(Model("data x, y\n" + story), data);
  EXPECT_THAT(listed.notes, Not(Contains(HasSubstr("observe"))));
}

TEST(Pitfalls, ObservedOddPowersAreInverted) {
  struct Case {
    const char* map;
    double y, x, slope;
  };
  for (const Case& c : {Case{"x^3", -8, -2, 12}, Case{"x^5", 32, 2, 80}, Case{"(-x)^3", 8, -2, 12},
                        Case{"(x / 2)^3", 8, 4, 6}, Case{"x^(-3)", -0.125, -2, 3.0 / 16}}) {
    const auto target = posterior_of(
        std::string("data y\ns ~ normal(0, 1)\nx ~ normal(s, 1)\ny = ") + c.map, {{"y", c.y}});
    EXPECT_NEAR(log_density_at(*target, {0.3}),
                log_normal(0.3, 0, 1) + log_normal(c.x, 0.3, 1) - std::log(c.slope), 1e-12)
        << c.map;
  }
}

TEST(Pitfalls, WholePowersHaveTheirValuesAndSlopes) {
  for (int power = -16; power <= 16; ++power) {
    const auto target = posterior_of("param x\nfactor x + x^(" + std::to_string(power) + ")");
    EXPECT_NEAR(log_density_at(*target, {-1.1}), std::pow(-1.1, power) - 1.1, 1e-12) << power;
    expect_gradient_matches(*target);
  }
}

TEST(Pitfalls, MessagesLeaveOutAPlaceThatIsNotThere) {
  StoryBuilder builder(1);
  const StoryBuilder::Target x{.quantity = builder.declare({.name = "x"})};
  builder.assign(x, 1.0, {});
  EXPECT_THAT(input_error_of([&] { builder.assign(x, 2.0, {}); }),
              HasSubstr("x is defined twice. Each"));
}

}  // namespace
}  // namespace pushforward
