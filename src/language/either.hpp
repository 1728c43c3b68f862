#pragma once

#include "pushforward/distributions/distribution.hpp"

namespace pushforward {

/// `first` where the condition is not 0, else `second`, for a condition that may be random. They
/// are of one family, or else both of real numbers or both of integers; otherwise, InputError.
Source either(const Tensor& condition, const Source& first, const Source& second);

}  // namespace pushforward
