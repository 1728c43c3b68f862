#include "numerics/sobol.hpp"

#include <boost/random/sobol.hpp>

namespace pushforward {
namespace {

std::uint32_t reversed_bits(std::uint32_t x) {
  x = (x & 0x55555555U) << 1 | (x >> 1 & 0x55555555U);
  x = (x & 0x33333333U) << 2 | (x >> 2 & 0x33333333U);
  x = (x & 0x0F0F0F0FU) << 4 | (x >> 4 & 0x0F0F0F0FU);
  return __builtin_bswap32(x);
}

// Owen's scramble flips each binary digit by a random function of the digits before it. With the
// digits reversed, sums and products do just that (Laine and Karras, 2011).
double scrambled(std::uint32_t digits, std::uint64_t key) {
  digits ^= digits * 0x9E3779BAU;
  digits += static_cast<std::uint32_t>(key);
  digits *= static_cast<std::uint32_t>(key >> 32) | 1U;
  digits ^= digits * 0x6A09E666U;
  digits ^= digits * 0xBB67AE86U;
  return (reversed_bits(digits) + 0.5) * 0x1p-32;
}

}  // namespace

ScrambledSobol::ScrambledSobol(std::size_t dimension, Random random)
    : dimension_(dimension), keys_(kCopies * dimension) {
  for (std::uint64_t& key : keys_) key = random.bits();
}

Batch ScrambledSobol::next(std::size_t count) {
  // Boost's sequence leaves out the first point, which is the origin.
  boost::random::sobol_engine<std::uint32_t, 32> sequence(dimension_);
  if (dealt_ >= kCopies) sequence.seed(dealt_ / kCopies - 1);
  std::vector<std::uint32_t> digits(dimension_);
  Batch points(count, dimension_);
  for (std::size_t i = 0; i < count; ++i, ++dealt_) {
    const std::size_t copy = dealt_ % kCopies;
    if (dealt_ >= kCopies && (i == 0 || copy == 0)) {
      for (std::uint32_t& coordinate : digits) coordinate = reversed_bits(sequence());
    }
    for (std::size_t j = 0; j < dimension_; ++j) {
      points(i, j) = scrambled(digits[j], keys_[copy * dimension_ + j]);
    }
  }
  return points;
}

}  // namespace pushforward
