#pragma once

#include <cstddef>
#include <string_view>

#include "pushforward/distributions/distribution.hpp"

namespace pushforward {

/// Family::log_density, but -inf where `x` is outside the support.
Tensor log_density_anywhere(const Distribution& distribution, const Tensor& x);

/// A function of a distribution at `x`, which broadcasts with it. The forms lpdf, lcdf and lccdf
/// are summed over the elements, as in Stan; cdf is not. Outside the support the log density is
/// -inf. An invalid argument throws InputError if it is constant, and else gives -inf.
Tensor probability(std::string_view form, const Source& source, const Tensor& x,
                   std::size_t max_elements);

}  // namespace pushforward
