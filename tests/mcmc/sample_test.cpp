#include "pushforward/mcmc/sample.hpp"

#include <gmock/gmock.h>

#include "mcmc/targets.hpp"

namespace pushforward {
namespace {

using namespace test_targets;

// Each mean and sd must lie within this many of its own standard errors of the truth.
constexpr double kStandardErrors = 4.5;

void expect_normal_margins(const Fit& fit, std::span<const double> means,
                           std::span<const double> scales) {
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
  expect_normal_margins(fit, means, scales);
  EXPECT_GE(worst_rows(fit.summary).ess_bulk->ess_bulk, 500);
}

INSTANTIATE_TEST_SUITE_P(Sample, EachMethod,
                         testing::Values(Method::kAuto, Method::kNuts, Method::kHamiltonian,
                                         Method::kTransport, Method::kMetropolis));

}  // namespace
}  // namespace pushforward
