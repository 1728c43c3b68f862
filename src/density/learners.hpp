#pragma once

#include <cstddef>
#include <vector>

#include "pushforward/density/classifier.hpp"

namespace pushforward {

/// Both sides of a contest, the positives first. Each side's weights sum to `positives`.
struct Labelled {
  explicit Labelled(const Contest& contest);

  std::size_t positives;
  Batch points;
  std::vector<double> weights;
};

/// load_classifier's readers of the kinds "trees" and "network".
ClassifierPointer load_trees(const Archive& archive, std::size_t dimension);
ClassifierPointer load_network_classifier(const Archive& archive, std::size_t dimension);

}  // namespace pushforward
