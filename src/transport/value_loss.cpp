#include "transport/value_loss.hpp"

#include <algorithm>

#include "transport/training.hpp"

namespace pushforward {
namespace {

// A draw's mass is capped at this multiple of its own weight and a typical one together.
constexpr double kLargestMass = 3;
constexpr int kMostConstantSteps = 20;
constexpr double kConstantTolerance = 1e-3;

}  // namespace

ValueLoss::ValueLoss(const TrainingSet& training) {
  const double typical = 1 / effective_size(training);
  for (std::size_t i = 0; i < training.log_densities.size(); ++i) {
    const double weight = training.weights[i];
    draws_.push_back({weight, std::log(weight) - training.log_densities[i],
                      std::log(kLargestMass * (weight + typical))});
  }
}

// The masses must sum to 1.  The search starts from the mean of δ.
double ValueLoss::constant(std::span<const double> log_q) const {
  double constant = 0;
  for (std::size_t i = 0; i < draws_.size(); ++i) {
    const Draw& draw = draws_[i];
    if (draw.weight > 0)
      constant += draw.weight * (std::log(draw.weight) - draw.log_volume - log_q[i]);
  }
  for (int step = 0; step < kMostConstantSteps; ++step) {
    double mass = 1;
    for (std::size_t i = 0; i < draws_.size(); ++i) mass += at(i, log_q[i] + constant).slope;
    constant -= std::log(mass);
    if (!(std::abs(mass - 1) > kConstantTolerance)) break;
  }
  return constant;
}

}  // namespace pushforward
