#pragma once

#include <span>

#include "pushforward/numerics/lanes.hpp"

/// Elementary functions of whole arrays, on the best instruction set that the CPU has. The result
/// may be the argument itself. NaN and infinity behave as in <cmath>.
namespace pushforward::vector_math {

void exp(std::span<const Lanes> x, std::span<Lanes> result);
void expm1(std::span<const Lanes> x, std::span<Lanes> result);
void log(std::span<const Lanes> x, std::span<Lanes> result);
void log1p(std::span<const Lanes> x, std::span<Lanes> result);
void tanh(std::span<const Lanes> x, std::span<Lanes> result);
void sin(std::span<const Lanes> x, std::span<Lanes> result);
void cos(std::span<const Lanes> x, std::span<Lanes> result);
void atan(std::span<const Lanes> x, std::span<Lanes> result);
void abs(std::span<const Lanes> x, std::span<Lanes> result);
void floor(std::span<const Lanes> x, std::span<Lanes> result);
void inv_logit(std::span<const Lanes> x, std::span<Lanes> result);
void log1p_exp(std::span<const Lanes> x, std::span<Lanes> result);

}  // namespace pushforward::vector_math
