#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace pushforward {

/// The instruction sets that both this build and this CPU have, best first: some of "avx512",
/// "avx2" and "neon", then "portable".
std::vector<std::string> simd_targets();

/// The one that vector code runs on now.
std::string simd_target();

/// Rules out the instruction sets better than `name`; an empty name allows all again. Call it while
/// no other thread works. Throws InputError for an unknown name.
void limit_simd(std::string_view name);

/// Calls limit_simd with the environment variable PUSHFORWARD_SIMD, and says whether that was set.
/// It runs as the program starts, so it ignores an unknown name with a warning.
bool limit_simd_by_environment() noexcept;

}  // namespace pushforward
