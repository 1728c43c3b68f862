#pragma once

#include "pushforward/numerics/simd_target.hpp"

namespace pushforward {

/// Every file of vector code includes this, so any program with such code honours PUSHFORWARD_SIMD.
inline const bool kSimdLimited = limit_simd_by_environment();

}  // namespace pushforward
