#pragma once

#include <span>

#include "pushforward/numerics/batch.hpp"
#include "pushforward/numerics/matrix.hpp"

/// Linear algebra on a block of kLanes vectors at once, on the best instruction set that the CPU
/// has. A span of doubles, or a matrix, is shared by all lanes.
namespace pushforward::lane_algebra {

/// x[i] *= factors[i].
void scale(std::span<const double> factors, std::span<Lanes> x);
/// x[i] += sign * offsets[i].
void shift(double sign, std::span<const double> offsets, std::span<Lanes> x);

/// y = A x.
void multiply(const Matrix& a, std::span<const Lanes> x, std::span<Lanes> y);
/// y += Aᵀ x.
void add_transposed_product(const Matrix& a, std::span<const Lanes> x, std::span<Lanes> y);

/// In place, for a square L that is zero above its diagonal: L x, Lᵀ x, L⁻¹ x and L⁻ᵀ x.
void multiply_lower(const Matrix& lower, std::span<Lanes> x);
void multiply_lower_transposed(const Matrix& lower, std::span<Lanes> x);
void solve_lower(const Matrix& lower, std::span<Lanes> x);
void solve_lower_transposed(const Matrix& lower, std::span<Lanes> x);

/// The sum of a bᵀ over the points of two batches of one size. Padding counts, so make it zero.
Matrix sum_of_outer_products(const Batch& a, const Batch& b);

/// These treat each lane as a vector of its own.
Lanes dot(std::span<const Lanes> x, std::span<const Lanes> y);
/// (x - origin) · y.
Lanes dot_from(std::span<const Lanes> origin, std::span<const Lanes> x, std::span<const Lanes> y);
/// y = a x + b y.
void combine(const Lanes& a, std::span<const Lanes> x, const Lanes& b, std::span<Lanes> y);
/// y += a x.
void add_multiple(const Lanes& a, std::span<const Lanes> x, std::span<Lanes> y);
/// These touch only the lanes in which `mask` is positive.
void copy_where(const Lanes& mask, std::span<const Lanes> from, std::span<Lanes> to);
void swap_where(const Lanes& mask, std::span<Lanes> x, std::span<Lanes> y);

}  // namespace pushforward::lane_algebra
