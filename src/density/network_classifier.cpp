#include <algorithm>
#include <cmath>
#include <utility>

#include "density/learners.hpp"
#include "density/network.hpp"
#include "density/support.hpp"
#include "pushforward/numerics/error.hpp"

namespace pushforward {
namespace {

constexpr std::size_t kMostClassifierSteps = 30'000;
constexpr std::size_t kWidestClassifierLayer = 1024;
/// Coordinates are cut this many standard deviations out. That bounds the logit, so that its
/// exponential has an integral under any start.
constexpr double kClassifierReach = 5;

struct Standardiser {
  std::vector<double> means;
  std::vector<double> scales;

  double operator()(const Batch& points, std::size_t i, std::size_t j) const {
    return std::clamp((points(i, j) - means[j]) / scales[j], -kClassifierReach, kClassifierReach);
  }
};

Standardiser fit_standardiser(const Examples& examples) {
  Standardiser standardiser;
  std::vector<double> values(examples.size());
  for (std::size_t j = 0; j < examples.points.dimension(); ++j) {
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = examples.points(i, j);
    const double mean = examples.mean(values);
    for (double& value : values) value = (value - mean) * (value - mean);
    const double variance = examples.mean(values);
    standardiser.means.push_back(mean);
    standardiser.scales.push_back(variance > 0 ? std::sqrt(variance) : 1);
  }
  return standardiser;
}

/// The network has an output for each class, and the logit is their difference.
class NetworkClassifier final : public Classifier {
 public:
  NetworkClassifier(Standardiser standardiser, Network network)
      : standardiser_(std::move(standardiser)), network_(std::move(network)) {}

  std::vector<double> logits(const Batch& points) const override {
    std::vector<double> values(points.size());
    parallel_ranges(points.size(), 64 * kTileRows, [&](std::size_t first, std::size_t end) {
      std::vector<Tile> input(network_.inputs());
      Network::Workspace workspace;
      for (; first < end; first += kTileRows) {
        const std::size_t rows = std::min(kTileRows, end - first);
        for (std::size_t j = 0; j < input.size(); ++j) {
          for (std::size_t r = 0; r < rows; ++r) {
            input[j][r] = static_cast<float>(standardiser_(points, first + r, j));
          }
        }
        const std::span<const Tile> outputs = network_.forward(input, workspace);
        for (std::size_t r = 0; r < rows; ++r) values[first + r] = outputs[1][r] - outputs[0][r];
      }
    });
    return values;
  }

  Archive save() const override {
    Archive archive = network_.save();
    archive.put_text("kind", "network");
    archive.put("means", standardiser_.means);
    archive.put("scales", standardiser_.scales);
    return archive;
  }

 private:
  Standardiser standardiser_;
  Network network_;
};

ClassifierPointer learn_network(const NetworkOptions& options, const Contest& train,
                                const Contest& held_out, Random random,
                                const KeepGoing& keep_going) {
  const Standardiser standardiser = fit_standardiser(train.positives);
  const std::size_t d = standardiser.means.size();
  std::vector<float> inputs;
  std::vector<float> labels;
  std::vector<double> weights;
  for (const Contest* contest : {&train, &held_out}) {
    const Labelled rows(*contest);
    for (std::size_t i = 0; i < rows.points.size(); ++i) {
      for (std::size_t j = 0; j < d; ++j) {
        inputs.push_back(static_cast<float>(unit_free(standardiser(rows.points, i, j))));
      }
      labels.push_back(i < rows.positives ? 1 : 0);
    }
    weights.insert(weights.end(), rows.weights.begin(), rows.weights.end());
  }
  const auto judge = [&](const TileRows& rows, std::span<Tile> outputs, Tile& log_likelihood) {
    Tile classes;
    for (std::size_t r = 0; r < kTileRows; ++r) classes[r] = labels[rows[r]];
    judge_classes(classes, outputs, log_likelihood);
  };
  const std::size_t rows = train.positives.size() + train.negatives.size();
  const Schedule schedule{
      std::min(kMostClassifierSteps, options.max_epochs * (rows / kTileRows + 1)),
      options.learning_rate};
  Network network(d, options.hidden, std::vector<float>(2), Activation::kRelu, random.split(0));
  return std::make_shared<NetworkClassifier>(
      standardiser, train_network(std::move(network), {inputs, d, weights, rows, judge}, schedule,
                                  random.split(1), keep_going));
}

}  // namespace

Learner network_learner(const NetworkOptions& options) {
  for (const std::size_t width : options.hidden) {
    if (width == 0 || width > kWidestClassifierLayer) {
      throw InputError("a hidden layer has from 1 to 1024 units");
    }
  }
  if (!(options.learning_rate > 0 && options.learning_rate <= 1)) {
    throw InputError("a network's learning rate is above 0 and at most 1");
  }
  return std::bind_front(learn_network, options);
}

ClassifierPointer load_network_classifier(const Archive& archive, std::size_t dimension) {
  const Standardiser standardiser{finite_numbers(archive, "means", dimension),
                                  finite_numbers(archive, "scales", dimension)};
  if (std::count(standardiser.scales.begin(), standardiser.scales.end(), 0.0) > 0) {
    throw InputError("a stored scale is zero");
  }
  return std::make_shared<NetworkClassifier>(standardiser, Network::load(archive, dimension, 2));
}

}  // namespace pushforward
