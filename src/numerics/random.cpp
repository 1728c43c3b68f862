#include "pushforward/numerics/random.hpp"

#include <Random123/philox.h>

#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <numbers>

#include "numerics/philox.hpp"

namespace pushforward {
namespace {

/// Each try of Random::gamma succeeds with probability above 0.95.
constexpr int kMaxGammaTries = 100;

std::array<std::uint64_t, 2> philox_block(std::uint64_t key, std::uint64_t counter,
                                          philox::Purpose purpose) {
  const auto low = [](std::uint64_t x) { return static_cast<std::uint32_t>(x); };
  const auto words = r123::Philox4x32_R<philox::kRounds>()(
      {{low(counter), low(counter >> 32), 0, static_cast<std::uint32_t>(purpose)}},
      {{low(key), low(key >> 32)}});
  return {std::uint64_t{words[0]} << 32 | words[1], std::uint64_t{words[2]} << 32 | words[3]};
}

double open_unit(std::uint64_t bits) {
  return std::bit_cast<double>(bits >> philox::kSpareBits | philox::kBitsOfOne) - philox::kBelowOne;
}

}  // namespace

Random Random::split(std::uint64_t index) const {
  return {philox_block(key, index, philox::Purpose::kSplit)[0], 0};
}

std::uint64_t Random::bits() { return philox_block(key, counter++, philox::Purpose::kDraw)[0]; }

double Random::uniform() { return open_unit(bits()); }

double Random::normal() {
  const auto [radius, angle] = philox_block(key, counter++, philox::Purpose::kDraw);
  return std::sqrt(-2 * std::log(open_unit(radius))) *
         std::sin(std::numbers::pi * (open_unit(angle) - 0.5));
}

// Marsaglia and Tsang (2000).
double Random::gamma(double shape) {
  constexpr double kInvalid = std::numeric_limits<double>::quiet_NaN();
  if (!(shape > 0) || std::isinf(shape)) return kInvalid;
  const double shrinkage = shape < 1 ? std::pow(uniform(), 1 / shape) : 1;
  const double d = (shape < 1 ? shape + 1 : shape) - 1.0 / 3;
  const double c = 1 / std::sqrt(9 * d);
  for (int attempt = 0; attempt < kMaxGammaTries; ++attempt) {
    const double z = normal();
    const double root = 1 + c * z;
    if (root <= 0) continue;
    const double v = root * root * root;
    const double u = uniform();
    if (u < 1 - 0.0331 * z * z * z * z || std::log(u) < z * z / 2 + d * (1 - v + std::log(v))) {
      return d * v * shrinkage;
    }
  }
  return kInvalid;
}

// The bias of scaling 64 bits is below count / 2^64.
std::size_t Random::below(std::size_t count) {
  return static_cast<std::size_t>(static_cast<__uint128_t>(bits()) * count >> 64);
}

}  // namespace pushforward
