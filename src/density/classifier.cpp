#include "pushforward/density/classifier.hpp"

#include <numeric>

#include "density/learners.hpp"
#include "numerics/text.hpp"
#include "pushforward/numerics/error.hpp"

namespace pushforward {

void Examples::append(const Examples& more) {
  points.append(more.points);
  weights.insert(weights.end(), more.weights.begin(), more.weights.end());
}

Examples Examples::select(std::span<const std::size_t> indices) const {
  Examples selected(points.select(indices));
  for (std::size_t i = 0; i < indices.size(); ++i) selected.weights[i] = weights[indices[i]];
  return selected;
}

Examples Examples::subsample(std::size_t count, Random random) const {
  if (size() <= count) return *this;
  std::vector<std::size_t> chosen;
  for (std::size_t i = 0; chosen.size() < count; ++i) {
    if (random.below(size() - i) < count - chosen.size()) chosen.push_back(i);
  }
  return select(chosen);
}

double Examples::mean(std::span<const double> values) const {
  double total = 0;
  for (std::size_t i = 0; i < size(); ++i) {
    if (weights[i] > 0) total += weights[i] * values[i];
  }
  return total / std::accumulate(weights.begin(), weights.end(), 0.0);
}

Archive Classifier::save() const {
  throw InputError("a density with a classifier of the user's own cannot be saved");
}

ClassifierPointer load_classifier(const Archive& archive, std::size_t dimension) {
  const std::string& kind = archive.text("kind");
  if (kind == "trees") return load_trees(archive, dimension);
  if (kind == "network") return load_network_classifier(archive, dimension);
  throw InputError("there is no classifier of the kind " + in_quotes(kind));
}

Labelled::Labelled(const Contest& contest) : positives(contest.positives.size()) {
  if (contest.positives.points.dimension() != contest.negatives.points.dimension()) {
    throw InputError("the two classes of examples differ in dimension");
  }
  for (const Examples* side : {&contest.positives, &contest.negatives}) {
    const double total = std::accumulate(side->weights.begin(), side->weights.end(), 0.0);
    if (side->weights.size() != side->size() || !(total > 0)) {
      throw InputError("each class needs examples, with one weight each and not all zero");
    }
    points.append(side->points);
    for (const double weight : side->weights) {
      weights.push_back(weight / total * static_cast<double>(positives));
    }
  }
}

}  // namespace pushforward
