#define PUSHFORWARD_SIMD_FILE "diagnostics/half_chains_simd.cpp"
#include "numerics/simd.hpp"

#include <algorithm>
#include <bit>
#include <complex>
#include <numbers>
#include <utility>

#include "diagnostics/half_chains.hpp"

HWY_BEFORE_NAMESPACE();
namespace pushforward::HWY_NAMESPACE {
namespace {

/// The sum over the lanes of a block that hold half chains.
double sum_of_live_lanes(const Lanes& lanes, const HalfChains& x, std::size_t block) {
  double sum = 0;
  for (std::size_t lane = 0; lane < std::min(kLanes, x.size() - block * kLanes); ++lane) {
    sum += lanes[lane];
  }
  return sum;
}

struct ComplexLanes {
  Lanes real;
  Lanes imaginary;
};

/// A radix-2 FFT in each lane. roots[k] is exp(-2πik / x.size()).
void fourier_transform(std::span<ComplexLanes> x, std::span<const std::complex<double>> roots) {
  const std::size_t size = x.size();
  for (std::size_t i = 1, reversed = 0; i < size; ++i) {
    reversed ^= size - (size >> (std::countr_zero(i) + 1));
    if (i < reversed) std::swap(x[i], x[reversed]);
  }
  for (std::size_t half = 1; half < size; half *= 2) {
    const std::size_t stride = size / (2 * half);
    for (std::size_t first = 0; first < size; first += 2 * half) {
      for (std::size_t k = 0; k < half; ++k) {
        ComplexLanes& a = x[first + k];
        ComplexLanes& b = x[first + k + half];
        const std::complex<double> root = roots[k * stride];
        const Pack real = fnma(b.imaginary, root.imag(), Pack(b.real) * root.real());
        const Pack imaginary = fma(Pack(b.real), root.imag(), Pack(b.imaginary) * root.real());
        store(a.real - real, b.real);
        store(a.imaginary - imaginary, b.imaginary);
        store(a.real + real, a.real);
        store(a.imaginary + imaginary, a.imaginary);
      }
    }
  }
}

}  // namespace

void indicate_lanes(const HalfChains& x, double threshold, HalfChains& result) {
  Lanes* out = result.lanes().data();
  for (const Lanes& each : x.lanes()) store(select(Pack(each) <= threshold, 1.0, 0.0), *out++);
}

void standardise_lanes(const HalfChains& x, double centre, double scale, HalfChains& result,
                       HalfChains& squares) {
  Lanes* out = result.lanes().data();
  Lanes* squares_out = squares.lanes().data();
  for (const Lanes& each : x.lanes()) {
    const Pack z = (Pack(each) - centre) * scale;
    store(z, *out++);
    store(z * z, *squares_out++);
  }
}

ChainMoments centre_lanes(HalfChains& x) {
  ChainMoments moments;
  moments.means.reserve(x.blocks() * kLanes);
  for (std::size_t b = 0; b < x.blocks(); ++b) {
    // Sums start from the first draw, so that a constant chain becomes exactly zero.
    const Pack first = x.block(b).front();
    Pack sum = 0.0;
    for (const Lanes& each : x.block(b)) sum += each - first;
    const Pack mean = first + sum / static_cast<double>(x.dimension());
    Pack squares = 0.0;
    for (Lanes& each : x.block(b)) {
      const Pack deviation = each - mean;
      store(deviation, each);
      squares = fma(deviation, deviation, squares);
    }
    for (const double value : to_lanes(mean).values) moments.means.push_back(value);
    moments.sum_of_squares += sum_of_live_lanes(to_lanes(squares), x, b);
  }
  moments.means.resize(x.size());
  return moments;
}

std::array<double, kLagGroup> lag_group(const HalfChains& x, std::size_t first) {
  std::array<double, kLagGroup> products{};
  const std::size_t length = x.dimension();
  for (std::size_t b = 0; b < x.blocks(); ++b) {
    const Lanes* chain = x.block(b).data();
    Pack sums[kLagGroup] = {0.0, 0.0, 0.0, 0.0};
    std::size_t t = 0;
    for (; t + first + kLagGroup <= length; ++t) {
      const Pack now = chain[t];
#pragma GCC unroll 4
      for (std::size_t k = 0; k < kLagGroup; ++k) sums[k] = fma(now, chain[t + first + k], sums[k]);
    }
#pragma GCC unroll 4
    for (std::size_t k = 0; k < kLagGroup; ++k) {
      for (std::size_t s = t; s + first + k < length; ++s) {
        sums[k] = fma(Pack(chain[s]), chain[s + first + k], sums[k]);
      }
      products[k] += sum_of_live_lanes(to_lanes(sums[k]), x, b);
    }
  }
  return products;
}

std::vector<double> every_lag(const HalfChains& x) {
  const std::size_t size = std::bit_ceil(2 * x.dimension());
  std::vector<std::complex<double>> roots(size / 2);
  for (std::size_t k = 0; k < roots.size(); ++k) {
    roots[k] = std::polar(1.0, -2 * std::numbers::pi * static_cast<double>(k) / size);
  }
  std::vector<ComplexLanes> work(size);
  std::vector<double> power(size);
  for (std::size_t b = 0; b < x.blocks(); ++b) {
    for (std::size_t t = 0; t < size; ++t) work[t] = {t < x.dimension() ? x.block(b)[t] : Lanes{}};
    fourier_transform(work, roots);
    for (std::size_t k = 0; k < size; ++k) {
      const Pack real = work[k].real;
      const Pack imaginary = work[k].imaginary;
      power[k] += sum_of_live_lanes(to_lanes(real * real + imaginary * imaginary), x, b);
    }
  }
  // The power spectrum is real and even, so its transform is its inverse transform, times `size`.
  for (std::size_t k = 0; k < size; ++k) work[k] = {Lanes::all(power[k] / size)};
  fourier_transform(work, roots);
  std::vector<double> products(x.dimension());
  for (std::size_t lag = 0; lag < products.size(); ++lag) products[lag] = work[lag].real[0];
  return products;
}

}  // namespace pushforward::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pushforward {

HWY_EXPORT(indicate_lanes);
void indicate_at_most(const HalfChains& x, double threshold, HalfChains& result) {
  HWY_DYNAMIC_DISPATCH(indicate_lanes)(x, threshold, result);
}

HWY_EXPORT(standardise_lanes);
void standardise(const HalfChains& x, double centre, double scale, HalfChains& result,
                 HalfChains& squares) {
  HWY_DYNAMIC_DISPATCH(standardise_lanes)(x, centre, scale, result, squares);
}

HWY_EXPORT(centre_lanes);
ChainMoments centre_chains(HalfChains& x) { return HWY_DYNAMIC_DISPATCH(centre_lanes)(x); }

HWY_EXPORT(lag_group);
std::array<double, kLagGroup> lag_products(const HalfChains& x, std::size_t first) {
  return HWY_DYNAMIC_DISPATCH(lag_group)(x, first);
}

HWY_EXPORT(every_lag);
std::vector<double> all_lag_products(const HalfChains& x) {
  return HWY_DYNAMIC_DISPATCH(every_lag)(x);
}

}  // namespace pushforward
#endif
