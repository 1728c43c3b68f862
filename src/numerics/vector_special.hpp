#pragma once

#include <cstddef>

#include "pushforward/numerics/lanes.hpp"

/// The functions of special-inl.hpp on whole arrays, on the best instruction set that the CPU has.
namespace pushforward::vector_special {

using Kernel = void(const Lanes* const* arguments, Lanes* result, std::size_t count);

Kernel lgamma;
Kernel digamma;
Kernel log_rising_factorial;
Kernel normal_cdf;
Kernel log_normal_cdf;
Kernel normal_reversed_hazard;
Kernel normal_quantile;
Kernel normal_quantile_of_log;
Kernel log1m_exp;

}  // namespace pushforward::vector_special
