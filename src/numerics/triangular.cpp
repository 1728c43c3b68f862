#define PUSHFORWARD_SIMD_FILE "numerics/triangular.cpp"
#include "numerics/simd.hpp"

#include <algorithm>
#include <limits>

#include "numerics/triangular.hpp"

HWY_BEFORE_NAMESPACE();
namespace pushforward::HWY_NAMESPACE {

/// Rows that share each load of a coefficient. Their sums fill half of AVX2's registers.
constexpr std::size_t kPanel = 4;

/// One step of substitution: x[unknown] = (x[unknown] - Σ x[k] c[k * stride]) / c[unknown * stride]
/// over k from `first` to `last`, with c the coefficients.
struct Elimination {
  const Lanes* coefficients;
  std::size_t stride;
  std::size_t first;
  std::size_t last;
  std::size_t unknown;
};

template <std::size_t kRows>
HWY_INLINE void eliminate_panel(const Elimination& step, const Pack& scale, Lanes* x,
                                std::size_t n) {
  Pack rest[kRows];
  _Pragma("GCC unroll 4") for (std::size_t r = 0; r < kRows; ++r) rest[r] = x[r * n + step.unknown];
  for (std::size_t k = step.first; k < step.last; ++k) {
    const Pack coefficient = step.coefficients[k * step.stride];
    _Pragma("GCC unroll 4") for (std::size_t r = 0; r < kRows; ++r) {
      rest[r] = fnma(x[r * n + k], coefficient, rest[r]);
    }
  }
  _Pragma("GCC unroll 4") for (std::size_t r = 0; r < kRows; ++r) {
    store(rest[r] * scale, x[r * n + step.unknown]);
  }
}

/// Takes the step in each of up to kPanel rows.
HWY_INLINE void eliminate(const Elimination& step, Lanes* rows, std::size_t count, std::size_t n) {
  const Pack scale = 1.0 / Pack(step.coefficients[step.unknown * step.stride]);
  if (count == kPanel) return eliminate_panel<kPanel>(step, scale, rows, n);
  for (std::size_t r = 0; r < count; ++r) eliminate_panel<1>(step, scale, rows + r * n, n);
}

void cholesky_lanes(Lanes* a, std::size_t n) {
  for (std::size_t top = 0; top < n; top += kPanel) {
    const std::size_t bottom = std::min(top + kPanel, n);
    for (std::size_t j = 0; j < bottom; ++j) {
      Lanes* row = a + j * n;
      if (j >= top) {
        Pack pivot = row[j];
        for (std::size_t k = 0; k < j; ++k) pivot = fnma(row[k], row[k], pivot);
        store(select(pivot > 0.0, sqrt(pivot), std::numeric_limits<double>::quiet_NaN()), row[j]);
        std::fill(row + j + 1, row + n, Lanes{});
      }
      const std::size_t below = std::max(top, j + 1);
      eliminate({row, 1, 0, j, j}, a + below * n, bottom - below, n);
    }
  }
}

// With G = Ā + Āᵀ, the lower triangle of G L is that of L̄. So G follows by back substitution.
void cholesky_adjoint_lanes(const Lanes* factor, Lanes* g, std::size_t n) {
  for (std::size_t bottom = n; bottom > 0;) {
    const std::size_t top = bottom - std::min(kPanel, bottom);
    for (std::size_t j = bottom; j-- > 0;) {
      const Elimination step{factor + j, n, j + 1, n, j};
      const std::size_t below = std::max(top, j + 1);
      eliminate(step, g + below * n, bottom - below, n);
      for (std::size_t i = below; i < bottom; ++i) store(g[i * n + j], g[j * n + i]);
      if (j >= top) eliminate(step, g + j * n, 1, n);
    }
    bottom = top;
  }
  for (std::size_t i = 0; i < n; ++i) {
    store(0.5 * Pack(g[i * n + i]), g[i * n + i]);
    std::fill(g + i * n + i + 1, g + (i + 1) * n, Lanes{});
  }
}

void solve_lanes(const Lanes* lower, bool transposed, Lanes* rows, std::size_t count,
                 std::size_t n) {
  for (std::size_t top = 0; top < count; top += kPanel) {
    for (std::size_t done = 0; done < n; ++done) {
      const std::size_t j = transposed ? n - 1 - done : done;
      const Elimination step = transposed ? Elimination{lower + j, n, j + 1, n, j}
                                          : Elimination{lower + j * n, 1, 0, j, j};
      eliminate(step, rows + top * n, std::min(kPanel, count - top), n);
    }
  }
}

void negated_outer_sum_lanes(const Lanes* a, const Lanes* b, Lanes* result, std::size_t count,
                             std::size_t n) {
  std::fill_n(result, n * n, Lanes{});
  for (std::size_t top = 0; top < count; top += kPanel) {
    const std::size_t bottom = std::min(top + kPanel, count);
    for (std::size_t i = 0; i < n; ++i) {
      for (std::size_t j = 0; j <= i; ++j) {
        Pack total = result[i * n + j];
        for (std::size_t r = top; r < bottom; ++r) total = fnma(a[r * n + i], b[r * n + j], total);
        store(total, result[i * n + j]);
      }
    }
  }
}

}  // namespace pushforward::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pushforward {

HWY_EXPORT(cholesky_lanes);
HWY_EXPORT(cholesky_adjoint_lanes);
HWY_EXPORT(solve_lanes);
HWY_EXPORT(negated_outer_sum_lanes);

void triangular::cholesky(Lanes* matrix, std::size_t n) {
  HWY_DYNAMIC_DISPATCH(cholesky_lanes)(matrix, n);
}

void triangular::cholesky_adjoint(const Lanes* factor, Lanes* adjoint, std::size_t n) {
  HWY_DYNAMIC_DISPATCH(cholesky_adjoint_lanes)(factor, adjoint, n);
}

void triangular::solve(const Lanes* lower, bool transposed, Lanes* rows, std::size_t count,
                       std::size_t n) {
  HWY_DYNAMIC_DISPATCH(solve_lanes)(lower, transposed, rows, count, n);
}

void triangular::negated_outer_sum(const Lanes* a, const Lanes* b, Lanes* result, std::size_t count,
                                   std::size_t n) {
  HWY_DYNAMIC_DISPATCH(negated_outer_sum_lanes)(a, b, result, count, n);
}

}  // namespace pushforward
#endif
