#include "population/walkers.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace pushforward {
namespace {

constexpr double kGoodAcceptance = 0.3;
// The change in the step's logarithm for each unit by which the acceptance is off.
constexpr double kTuningGain = 1.5;

}  // namespace

Walkers::Walkers(Cloud start, LearnedDensity density, double beta, double step)
    : cloud_(std::move(start)), density_(std::move(density)), beta_(beta), step_(step) {
  cloud_.log_sources = density_.log_density(cloud_.points);
}

Walkers::Sweep Walkers::jump(Ledger& ledger, Random random) {
  return accept_or_reject(ledger.evaluate(density_.sample(cloud_.size(), random.split(0))), random);
}

Walkers::Sweep Walkers::walk(Ledger& ledger, Random random) {
  return accept_or_reject(ledger.evaluate(density_.perturb(cloud_.points, step_, random.split(0))),
                          random);
}

Walkers::Sweep Walkers::walk_and_tune(Ledger& ledger, Random random) {
  Sweep sweep = walk(ledger, random);
  step_ = std::min(1.0, step_ * std::exp(kTuningGain * (sweep.acceptance - kGoodAcceptance)));
  return sweep;
}

Walkers::Sweep Walkers::accept_or_reject(Cloud proposals, Random random) {
  proposals.log_sources = density_.log_density(proposals.points);
  Sweep sweep;
  for (std::size_t i = 0; i < cloud_.size(); ++i) {
    const double proposed = proposals.tempered(i, beta_) - proposals.log_sources[i];
    const double present = cloud_.tempered(i, beta_) - cloud_.log_sources[i];
    sweep.log_weights.push_back(proposed);
    if (!(std::log(random.uniform()) < proposed - present)) continue;
    sweep.acceptance += 1.0 / cloud_.size();
    cloud_.points.copy_point(i, proposals.points, i);
    cloud_.log_densities[i] = proposals.log_densities[i];
    cloud_.log_priors[i] = proposals.log_priors[i];
    cloud_.log_sources[i] = proposals.log_sources[i];
  }
  return sweep;
}

}  // namespace pushforward
