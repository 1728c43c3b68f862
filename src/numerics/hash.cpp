#include "pushforward/numerics/hash.hpp"

#define XXH_INLINE_ALL
#define XXH_NO_XXH3
#include <xxhash.h>

namespace pushforward {

std::uint64_t hash_bytes(std::string_view bytes, std::uint64_t seed) {
  return XXH64(bytes.data(), bytes.size(), seed);
}

std::uint64_t hash_numbers(std::span<const double> numbers, std::uint64_t seed) {
  return XXH64(numbers.data(), numbers.size_bytes(), seed);
}

}  // namespace pushforward
