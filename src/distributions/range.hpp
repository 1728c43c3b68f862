#pragma once

#include "distributions/formulas.hpp"

namespace pushforward::formulas {

/// The event above < X <= up_to, for a distribution of scalars. An empty bound is absent.
/// The methods stay accurate however far into a tail it lies. They throw InputError if the
/// distribution has no CDF.
struct Range {
  Distribution distribution;
  Tensor above;
  Tensor up_to;

  Tensor log_mass() const;
  /// The quantile of X given the event, from log p and log(1 - p).
  Tensor quantile_of_logs(In log_p, In log_q) const;
};

}  // namespace pushforward::formulas
