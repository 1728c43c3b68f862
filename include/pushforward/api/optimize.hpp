#pragma once

#include "pushforward/api/model.hpp"
#include "pushforward/estimators/optimize.hpp"

namespace pushforward {

/// The posterior mode or the maximum likelihood estimate, with standard errors.
Optimum optimize(const Model& model, const Data& data, const OptimizeOptions& options = {});

}  // namespace pushforward
