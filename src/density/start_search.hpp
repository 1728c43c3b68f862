#pragma once

#include <functional>
#include <vector>

#include "pushforward/density/classifier.hpp"
#include "pushforward/density/domain.hpp"
#include "pushforward/density/start.hpp"

namespace pushforward {

/// The default start: the mixture of several models that does best on held-out rows. The models are
/// chains of network conditionals and, where no coordinate has cells, Gaussian mixtures with and
/// without Gaussianised margins.
class StartSearch {
 public:
  /// The examples are spread through their cells.
  StartSearch(const Domain& domain, const Examples& train, const Examples& held_out, Random random,
              const KeepGoing& keep_going);

  StartPointer start() const;

  /// Fits the cheap models again, once no rows need to be held out any more.
  void refit(const Examples& all);

 private:
  struct Member {
    StartPointer start;
    /// Fits it to other rows; empty for a model that is too costly for that.
    std::function<StartPointer(const Examples&)> fit;
    double weight = 0;
  };

  /// Sets the weights, and drops the members that add less than `least_gain` nats.
  void stack(const Examples& held_out, double least_gain);

  std::vector<Member> members_;
  StartPointer tails_;
  double tail_weight_;
};

}  // namespace pushforward
