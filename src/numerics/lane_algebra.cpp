#define PUSHFORWARD_SIMD_FILE "numerics/lane_algebra.cpp"
#include "numerics/simd.hpp"

#include <algorithm>
#include <numeric>

#include "numerics/lane_algebra.hpp"

HWY_BEFORE_NAMESPACE();
namespace pushforward::lane_algebra::HWY_NAMESPACE {

using namespace pushforward::HWY_NAMESPACE;
using Index = std::ptrdiff_t;

// Rows summed side by side, which hides the latency of their multiply-adds.
constexpr Index kRows = 4;

#undef PUSHFORWARD_EACH_ROW
#define PUSHFORWARD_EACH_ROW(count) _Pragma("GCC unroll 4") for (Index r = 0; r < (count); ++r)

// A matrix and the vector that it multiplies. Strides express transposes and reversals.
template <class Element>
struct Product {
  const double* matrix;
  Index row_stride;
  Index column_stride;
  Element* vector;
  Index vector_stride;

  HWY_INLINE double a(Index i, Index j) const { return matrix[i * row_stride + j * column_stride]; }
  HWY_INLINE Element& x(Index j) const { return vector[j * vector_stride]; }

  // Adds to `sums` the leading `columns` terms of the rows from `first` on.
  template <Index Rows>
  HWY_INLINE void add_rows(Index first, Index columns, Pack (&sums)[Rows]) const {
    for (Index j = 0; j < columns; ++j) {
      const Pack term = x(j);
      PUSHFORWARD_EACH_ROW(Rows) sums[r] = fma(a(first + r, j), term, sums[r]);
    }
  }
};

template <Index Rows>
HWY_INLINE void add_rows_to(const Product<const Lanes>& product, Index first, Index columns,
                            Lanes* y) {
  Pack sums[Rows];
  PUSHFORWARD_EACH_ROW(Rows) sums[r] = y[first + r];
  product.add_rows(first, columns, sums);
  PUSHFORWARD_EACH_ROW(Rows) store(sums[r], y[first + r]);
}

void add_product(const Product<const Lanes>& product, Index columns, std::span<Lanes> y) {
  Index i = 0;
  for (; i + kRows <= std::ssize(y); i += kRows) add_rows_to<kRows>(product, i, columns, y.data());
  for (; i < std::ssize(y); ++i) add_rows_to<1>(product, i, columns, y.data());
}

template <Index Rows>
HWY_INLINE void multiply_rows(const Product<Lanes>& lower, Index first) {
  Pack sums[Rows];
  PUSHFORWARD_EACH_ROW(Rows) sums[r] = 0.0;
  lower.add_rows(first, first + Rows, sums);
  PUSHFORWARD_EACH_ROW(Rows) store(sums[r], lower.x(first + r));
}

template <Index Rows>
HWY_INLINE void solve_rows(const Product<Lanes>& lower, Index first) {
  Pack sums[Rows];
  PUSHFORWARD_EACH_ROW(Rows) sums[r] = 0.0;
  lower.add_rows(first, first, sums);
  PUSHFORWARD_EACH_ROW(Rows) {
    const Index i = first + r;
    for (Index j = first; j < i; ++j) sums[r] = fma(lower.a(i, j), lower.x(j), sums[r]);
    store((lower.x(i) - sums[r]) * (1 / lower.a(i, i)), lower.x(i));
  }
}

// Lᵀ is lower triangular too, when both of its indices run backwards.
Product<Lanes> triangle(const Matrix& lower, bool transposed, std::span<Lanes> x) {
  const Index n = std::ssize(x);
  if (transposed) return {&lower.values().back(), -1, -n, &x.back(), -1};
  return {lower.values().data(), n, 1, x.data(), 1};
}

void multiply_triangle(const Matrix& lower, bool transposed, std::span<Lanes> x) {
  const Product<Lanes> product = triangle(lower, transposed, x);
  Index end = std::ssize(x);
  for (; end >= kRows; end -= kRows) multiply_rows<kRows>(product, end - kRows);
  for (; end > 0; --end) multiply_rows<1>(product, end - 1);
}

void solve_triangle(const Matrix& lower, bool transposed, std::span<Lanes> x) {
  const Product<Lanes> product = triangle(lower, transposed, x);
  Index i = 0;
  for (; i < std::ssize(x) % kRows; ++i) solve_rows<1>(product, i);
  for (; i < std::ssize(x); i += kRows) solve_rows<kRows>(product, i);
}

void multiply(const Matrix& a, std::span<const Lanes> x, std::span<Lanes> y) {
  for (Lanes& element : y) store(0.0, element);
  add_product({a.values().data(), std::ssize(x), 1, x.data(), 1}, std::ssize(x), y);
}

void add_transposed_product(const Matrix& a, std::span<const Lanes> x, std::span<Lanes> y) {
  add_product({a.values().data(), 1, std::ssize(y), x.data(), 1}, std::ssize(x), y);
}

void scale(std::span<const double> factors, std::span<Lanes> x) {
  for (std::size_t i = 0; i < x.size(); ++i) store(Pack(x[i]) * factors[i], x[i]);
}

void shift(double sign, std::span<const double> offsets, std::span<Lanes> x) {
  for (std::size_t i = 0; i < x.size(); ++i) store(Pack(x[i]) + sign * offsets[i], x[i]);
}

// Adds to result[0], ..., result[Rows - 1] the products of one coordinate of `a` with that many of
// `b`, over some blocks.
template <Index Rows>
HWY_INLINE void add_products(const Lanes* a, Index a_stride, const Lanes* b, Index b_stride,
                             Index blocks, double* result) {
  Pack sums[Rows];
  PUSHFORWARD_EACH_ROW(Rows) sums[r] = 0.0;
  for (Index k = 0; k < blocks; ++k) {
    const Pack factor = a[k * a_stride];
    PUSHFORWARD_EACH_ROW(Rows) sums[r] = fma(factor, b[k * b_stride + r], sums[r]);
  }
  PUSHFORWARD_EACH_ROW(Rows) {
    const Lanes lanes = to_lanes(sums[r]);
    result[r] += std::reduce(lanes.values.begin(), lanes.values.end());
  }
}

Matrix sum_of_outer_products(const Batch& a, const Batch& b) {
  constexpr Index kCachedBlocks = 32;
  const Index rows = a.dimension();
  const Index columns = b.dimension();
  const Index blocks = a.blocks();
  Matrix sum(rows, columns);
  for (Index first = 0; first < blocks; first += kCachedBlocks) {
    const Index count = std::min(kCachedBlocks, blocks - first);
    const Lanes* left = a.block(first).data();
    const Lanes* right = b.block(first).data();
    Index j = 0;
    for (; j + kRows <= columns; j += kRows) {
      for (Index i = 0; i < rows; ++i) {
        add_products<kRows>(left + i, rows, right + j, columns, count, &sum(i, j));
      }
    }
    for (; j < columns; ++j) {
      for (Index i = 0; i < rows; ++i) {
        add_products<1>(left + i, rows, right + j, columns, count, &sum(i, j));
      }
    }
  }
  return sum;
}

Lanes dot(std::span<const Lanes> x, std::span<const Lanes> y) {
  Pack sum = 0.0;
  for (std::size_t i = 0; i < x.size(); ++i) sum = fma(x[i], y[i], sum);
  return to_lanes(sum);
}

Lanes dot_from(std::span<const Lanes> origin, std::span<const Lanes> x, std::span<const Lanes> y) {
  Pack sum = 0.0;
  for (std::size_t i = 0; i < x.size(); ++i) sum = fma(Pack(x[i]) - origin[i], y[i], sum);
  return to_lanes(sum);
}

void combine(const Lanes& a, std::span<const Lanes> x, const Lanes& b, std::span<Lanes> y) {
  const Pack of_x = a;
  const Pack of_y = b;
  for (std::size_t i = 0; i < x.size(); ++i) store(fma(of_x, x[i], of_y * y[i]), y[i]);
}

void add_multiple(const Lanes& a, std::span<const Lanes> x, std::span<Lanes> y) {
  const Pack of_x = a;
  for (std::size_t i = 0; i < x.size(); ++i) store(fma(of_x, x[i], y[i]), y[i]);
}

void copy_where(const Lanes& mask, std::span<const Lanes> from, std::span<Lanes> to) {
  const Mask chosen = Pack(mask) > 0.0;
  if (!any(chosen)) return;
  for (std::size_t i = 0; i < from.size(); ++i) store(select(chosen, from[i], to[i]), to[i]);
}

void swap_where(const Lanes& mask, std::span<Lanes> x, std::span<Lanes> y) {
  const Mask chosen = Pack(mask) > 0.0;
  if (!any(chosen)) return;
  for (std::size_t i = 0; i < x.size(); ++i) {
    const Pack old_x = x[i];
    store(select(chosen, y[i], old_x), x[i]);
    store(select(chosen, old_x, y[i]), y[i]);
  }
}

}  // namespace pushforward::lane_algebra::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pushforward::lane_algebra {

HWY_EXPORT(scale);
HWY_EXPORT(shift);
HWY_EXPORT(multiply);
HWY_EXPORT(add_transposed_product);
HWY_EXPORT(multiply_triangle);
HWY_EXPORT(solve_triangle);
HWY_EXPORT(sum_of_outer_products);
HWY_EXPORT(dot);
HWY_EXPORT(dot_from);
HWY_EXPORT(combine);
HWY_EXPORT(add_multiple);
HWY_EXPORT(copy_where);
HWY_EXPORT(swap_where);

void scale(std::span<const double> factors, std::span<Lanes> x) {
  HWY_DYNAMIC_DISPATCH(scale)(factors, x);
}

void shift(double sign, std::span<const double> offsets, std::span<Lanes> x) {
  HWY_DYNAMIC_DISPATCH(shift)(sign, offsets, x);
}

void multiply(const Matrix& a, std::span<const Lanes> x, std::span<Lanes> y) {
  HWY_DYNAMIC_DISPATCH(multiply)(a, x, y);
}

void add_transposed_product(const Matrix& a, std::span<const Lanes> x, std::span<Lanes> y) {
  HWY_DYNAMIC_DISPATCH(add_transposed_product)(a, x, y);
}

void multiply_lower(const Matrix& lower, std::span<Lanes> x) {
  HWY_DYNAMIC_DISPATCH(multiply_triangle)(lower, false, x);
}

void multiply_lower_transposed(const Matrix& lower, std::span<Lanes> x) {
  HWY_DYNAMIC_DISPATCH(multiply_triangle)(lower, true, x);
}

void solve_lower(const Matrix& lower, std::span<Lanes> x) {
  HWY_DYNAMIC_DISPATCH(solve_triangle)(lower, false, x);
}

void solve_lower_transposed(const Matrix& lower, std::span<Lanes> x) {
  HWY_DYNAMIC_DISPATCH(solve_triangle)(lower, true, x);
}

Matrix sum_of_outer_products(const Batch& a, const Batch& b) {
  return HWY_DYNAMIC_DISPATCH(sum_of_outer_products)(a, b);
}

Lanes dot(std::span<const Lanes> x, std::span<const Lanes> y) {
  return HWY_DYNAMIC_DISPATCH(dot)(x, y);
}

Lanes dot_from(std::span<const Lanes> origin, std::span<const Lanes> x, std::span<const Lanes> y) {
  return HWY_DYNAMIC_DISPATCH(dot_from)(origin, x, y);
}

void combine(const Lanes& a, std::span<const Lanes> x, const Lanes& b, std::span<Lanes> y) {
  HWY_DYNAMIC_DISPATCH(combine)(a, x, b, y);
}

void add_multiple(const Lanes& a, std::span<const Lanes> x, std::span<Lanes> y) {
  HWY_DYNAMIC_DISPATCH(add_multiple)(a, x, y);
}

void copy_where(const Lanes& mask, std::span<const Lanes> from, std::span<Lanes> to) {
  HWY_DYNAMIC_DISPATCH(copy_where)(mask, from, to);
}

void swap_where(const Lanes& mask, std::span<Lanes> x, std::span<Lanes> y) {
  HWY_DYNAMIC_DISPATCH(swap_where)(mask, x, y);
}

}  // namespace pushforward::lane_algebra
#endif
