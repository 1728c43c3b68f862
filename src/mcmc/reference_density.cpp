#include "mcmc/reference_density.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "numerics/lane_algebra.hpp"

namespace pushforward {
namespace {

// The map gives each coordinate an sd of about 1, so only a move that has diverged is this long.
constexpr double kLongestSoundMove = 10;

bool has_flown_away(ChainBlock& block, std::size_t lane) {
  const std::span<const Lanes> from = block.current.position();
  const std::span<const Lanes> to = block.proposal.position();
  return !std::equal(from.begin(), from.end(), to.begin(), [lane](const Lanes& a, const Lanes& b) {
    return std::abs(b[lane] - a[lane]) < kLongestSoundMove;
  });
}

}  // namespace

ReferenceDensity::ReferenceDensity(const Target& target, MapPointer map, bool with_gradient)
    : structure_(&target.structure()),
      evaluator_(target.evaluator()),
      map_(std::move(map)),
      scratch_size_(map_->scratch_size()),
      with_gradient_(with_gradient),
      points_(0, structure_->dimension),
      gradients_(0, structure_->dimension),
      scratch_(scratch_size_) {}

std::span<Lanes> ReferenceDensity::scratch(std::size_t slot) {
  return std::span(scratch_).subspan(slot * scratch_size_, scratch_size_);
}

void ReferenceDensity::evaluate(std::span<ChainBlock> blocks) {
  if (before_evaluation) before_evaluation();
  if (points_.blocks() != blocks.size()) {
    points_.resize(blocks.size() * kLanes);
    if (with_gradient_) gradients_.resize(points_.size());
    values_.resize(points_.size());
    scratch_.resize(blocks.size() * scratch_size_);
  }
  for (std::size_t slot = 0; slot < blocks.size(); ++slot) {
    Location& proposal = blocks[slot].proposal;
    const std::span<Lanes> x = points_.block(slot);
    std::copy(proposal.position().begin(), proposal.position().end(), x.begin());
    const Lanes of_inverse = map_->inverse(x, scratch(slot));
    proposal.log_determinant() = each_lane([&](std::size_t lane) { return -of_inverse[lane]; });
    if (!structure_->black_box) continue;
    for (std::size_t lane = 0; lane < kLanes; ++lane) {
      if (blocks[slot].asking[lane] == 0) x[0][lane] = std::numeric_limits<double>::quiet_NaN();
    }
  }
  evaluator_->log_density(points_, values_, with_gradient_ ? &gradients_ : nullptr);
  for (std::size_t slot = 0; slot < blocks.size(); ++slot) finish(blocks[slot], slot);
}

void ReferenceDensity::finish(ChainBlock& block, std::size_t slot) {
  Location& proposal = block.proposal;
  Lanes steepness;
  if (with_gradient_) {
    const std::span<Lanes> gradient = proposal.gradient();
    std::copy_n(gradients_.block(slot).begin(), gradient.size(), gradient.begin());
    for (const std::size_t j : discrete()) gradient[j] = Lanes{};
    map_->gradient_to_reference(gradient, scratch(slot));
    for (const std::size_t j : discrete()) gradient[j] = Lanes{};
    steepness = lane_algebra::dot(gradient, gradient);
  }
  for (std::size_t lane = 0; lane < kLanes; ++lane) {
    const double value = values_[slot * kLanes + lane];
    const bool asking = block.asking[lane] > 0;
    const bool usable = std::isfinite(value + steepness[lane] + proposal.log_determinant()[lane]);
    block.tally.evaluations += asking;
    proposal.log_target()[lane] = value;
    if (asking && usable) continue;
    proposal.log_target()[lane] = kLogOfZero;
    proposal.log_determinant()[lane] = 0;
    const bool failed =
        value != kLogOfZero && (!std::isfinite(value) || std::isnan(steepness[lane]));
    // Any model overflows somewhere. That hides nothing if the posterior is far from there.
    if (!asking || !failed || (!structure_->black_box && has_flown_away(block, lane))) continue;
    if (block.tally.failures++ == 0) {
      block.tally.first_failure = points_.point(slot * kLanes + lane);
    }
  }
}

void ReferenceDensity::to_target(std::span<Lanes> position, std::span<Lanes> gradient) {
  map_->inverse(position, scratch(0));
  if (!gradient.empty()) map_->gradient_to_target(gradient, scratch(0));
}

}  // namespace pushforward
