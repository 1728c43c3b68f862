#pragma once

#include <cstdint>

/// What the scalar and the vector draws of Random share. Both are Philox4x32 (Salmon et al. 2011)
/// of the four words (counter's low half, its high half, lane, purpose).
namespace pushforward::philox {

inline constexpr int kRounds = 10;

enum class Purpose : std::uint32_t { kDraw, kSplit };

// 52 random bits under the exponent of 1 lie in [1, 2). Less kBelowOne, they lie in (0, 1).
inline constexpr int kSpareBits = 12;
inline constexpr std::uint64_t kBitsOfOne = 0x3FF0'0000'0000'0000;
inline constexpr double kBelowOne = 1 - 0x1p-53;

}  // namespace pushforward::philox
