#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "pushforward/transport/fit.hpp"
#include "pushforward/transport/learned_density.hpp"

namespace pushforward {

/// A map is judged, and a proposal drawn, with this share of heavy tails in its reference. That
/// costs a good map 4% of its draws, and keeps one stray draw from deciding a comparison.
inline constexpr double kTailShare = 0.04;

/// Throws InputError unless the sizes agree, the numbers are finite and enough draws have weight.
void check_training(const TrainingSet& training);

/// The draws of positive weight, or about `most` of them: light ones are kept at random and made
/// heavier. The result has weights, which sum to 1, and its padding repeats a draw.
TrainingSet thinned(const TrainingSet& training, std::size_t most);

/// Kish's effective size, of weights that sum to 1.
double effective_size(const TrainingSet& training);

/// The same draws, log densities and gradients in the map's reference space.
TrainingSet pushed(TrainingSet training, const TransportMap& map);

/// Both parts are as thinned() leaves them.
struct Split {
  TrainingSet fit;
  TrainingSet held_out;
  /// The draws include some from where the density is almost zero, so ValueLoss sees a spill.
  bool shows_spills = false;
};
/// `most` bounds the size of each part.
Split split(const TrainingSet& training, std::size_t most);
/// For importance weights, with log densities. It also keeps draws of little weight, as far as
/// `log_q`, a density like those that will be fitted, has mass at them.
Split split_with_spills(const TrainingSet& training, std::size_t most,
                        std::span<const double> log_q);

/// How well a density does on each held-out draw: by ValueLoss if they show spills, and otherwise
/// by its likelihood.
class Score {
 public:
  Score(const LearnedDensity& density, const Split& data);
  Score(const MapPointer& map, const Split& data) : Score(LearnedDensity(map, kTailShare), data) {}

  /// The mean gain in nats per draw, less `errors` times its standard error. Never NaN.
  double gain_over(const Score& other, double errors = 0) const;

 private:
  std::vector<double> losses_;
  std::span<const double> weights_;
};

/// Of each coordinate. The scale of a constant one is 1.
struct MeansAndScales {
  std::vector<double> means;
  std::vector<double> scales;
};
MeansAndScales means_and_scales(const TrainingSet& training);

}  // namespace pushforward
