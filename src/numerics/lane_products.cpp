#define PUSHFORWARD_SIMD_FILE "numerics/lane_products.cpp"
#include "numerics/simd.hpp"

#include "numerics/lane_products.hpp"

HWY_BEFORE_NAMESPACE();
namespace pushforward::HWY_NAMESPACE {

/// kCount rows from `first` on, whose sums stay in registers.
template <std::size_t kCount>
HWY_INLINE void add_product_rows(const LaneMatrix& a, const LaneMatrix& b, const ProductSize& size,
                                 std::size_t first, Lanes* result) {
  for (std::size_t j = 0; j < size.columns; ++j) {
    Lanes* const top = result + first * size.columns + j;
    Pack sums[kCount];
#pragma GCC unroll 4
    for (std::size_t i = 0; i < kCount; ++i) sums[i] = top[i * size.columns];
    for (std::size_t k = 0; k < size.inner; ++k) {
      const Pack factor = b(k, j);
#pragma GCC unroll 4
      for (std::size_t i = 0; i < kCount; ++i) sums[i] = fma(a(first + i, k), factor, sums[i]);
    }
#pragma GCC unroll 4
    for (std::size_t i = 0; i < kCount; ++i) store(sums[i], top[i * size.columns]);
  }
}

void add_whole_product(LaneMatrix a, LaneMatrix b, ProductSize size, Lanes* result) {
  std::size_t i = 0;
  for (; i + 4 <= size.rows; i += 4) add_product_rows<4>(a, b, size, i, result);
  for (; i < size.rows; ++i) add_product_rows<1>(a, b, size, i, result);
}

}  // namespace pushforward::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pushforward {

HWY_EXPORT(add_whole_product);
void add_product(const LaneMatrix& a, const LaneMatrix& b, const ProductSize& size, Lanes* result) {
  HWY_DYNAMIC_DISPATCH(add_whole_product)(a, b, size, result);
}

}  // namespace pushforward
#endif
