#pragma once

#include "pushforward/mcmc/sample.hpp"
#include "python/binding.hpp"

namespace pushforward {

using FitFields = nb::typed<nb::dict, nb::str, nb::any>;

/// The fields of pushforward.Fit, to which the draws move.
FitFields fit_fields(Fit fit);

}  // namespace pushforward
