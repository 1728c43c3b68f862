#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace pushforward {

/// XXH64, for checksums and fingerprints. To hash several pieces, pass each hash on as the seed.
std::uint64_t hash_bytes(std::string_view bytes, std::uint64_t seed = 0);
std::uint64_t hash_numbers(std::span<const double> numbers, std::uint64_t seed = 0);

}  // namespace pushforward
