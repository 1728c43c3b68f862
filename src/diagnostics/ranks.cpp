#include "diagnostics/ranks.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numeric>

#include "numerics/normal.hpp"

namespace pushforward {
namespace {

/// Two radix passes over digits of this many bits keep their counts in the L1 cache.
constexpr int kDigitBits = 11;
constexpr std::uint32_t kDigits = 1U << kDigitBits;
/// Keys tell values apart up to 2^(2^kOctaveBits) spreads from the centre.
constexpr int kOctaveBits = 5;

/// A key of two digits that never decreases with the value: about sign(z) log(1 + |z|), for a value
/// z spreads from the centre of a small sample. Few draws share a key, even with heavy tails.
class CoarseKey {
 public:
  explicit CoarseKey(std::span<const double> values) {
    std::array<double, 15> sample;
    for (std::size_t i = 0; i < sample.size(); ++i) {
      sample[i] = values[i * values.size() / sample.size()];
    }
    std::sort(sample.begin(), sample.end());
    centre_ = sample[7];
    const double scale = 1 / (sample[11] - sample[3]);
    scale_ = std::isnormal(scale) ? scale : 1;
  }

  std::uint32_t operator()(double value) const {
    constexpr std::int64_t kHalf = kDigits * kDigits / 2;
    constexpr int kShift = 52 + kOctaveBits - (2 * kDigitBits - 1);
    const double z = (value - centre_) * scale_;
    const auto bits =
        std::bit_cast<std::int64_t>(1 + std::abs(z)) - std::bit_cast<std::int64_t>(1.0);
    const std::int64_t all_if_negative = std::bit_cast<std::int64_t>(z + 0.0) >> 63;
    return kHalf + (std::min(bits >> kShift, kHalf - 1) ^ all_if_negative);
  }

 private:
  double centre_;
  double scale_;
};

}  // namespace

double SortedValues::quantile(double probability) const {
  const double position = probability * static_cast<double>(values.size() - 1);
  const auto below = static_cast<std::size_t>(position);
  return std::lerp(values[below], values[std::min(below + 1, values.size() - 1)], position - below);
}

void Sorter::sort_coarsely(std::span<const double> values) {
  const CoarseKey key_of(values);
  std::array<std::uint32_t, kDigits> low{};
  std::array<std::uint32_t, kDigits> high{};
  items_.resize(values.size());
  spare_.resize(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    const std::uint64_t key = key_of(values[i]);
    items_[i] = key << 32 | i;
    ++low[key % kDigits];
    ++high[key / kDigits];
  }
  std::exclusive_scan(low.begin(), low.end(), low.begin(), 0U);
  std::exclusive_scan(high.begin(), high.end(), high.begin(), 0U);
  for (const std::uint64_t item : items_) spare_[low[(item >> 32) % kDigits]++] = item;
  for (const std::uint64_t item : spare_) items_[high[(item >> 32) / kDigits]++] = item;
}

void Sorter::sort_run(std::span<const double> values, std::size_t first, std::size_t last) {
  std::uint32_t* origins = sorted_.origins.data();
  std::sort(origins + first, origins + last,
            [&](std::uint32_t a, std::uint32_t b) { return values[a] < values[b]; });
  for (std::size_t i = first; i < last; ++i) sorted_.values[i] = values[origins[i]];
}

SortedValues& Sorter::sort(std::span<const double> values) {
  const std::size_t size = values.size();
  sort_coarsely(values);
  sorted_.values.resize(size);
  sorted_.origins.resize(size);
  for (std::size_t i = 0; i < size; ++i) {
    sorted_.origins[i] = static_cast<std::uint32_t>(items_[i]);
    sorted_.values[i] = values[sorted_.origins[i]];
  }
  // Only values that share a key can still be out of order.
  for (std::size_t i = 1; i < size; ++i) {
    if (sorted_.values[i - 1] <= sorted_.values[i]) continue;
    const std::uint64_t key = items_[i] >> 32;
    std::size_t first = i - 1;
    while (first > 0 && items_[first - 1] >> 32 == key) --first;
    while (i + 1 < size && items_[i + 1] >> 32 == key) ++i;
    sort_run(values, first, i + 1);
  }
  return sorted_;
}

// Merges inwards from both ends, largest distance first.
void fold_about_median(const SortedValues& sorted, SortedValues& folded) {
  const std::size_t size = sorted.values.size();
  const double median = (sorted.values[(size - 1) / 2] + sorted.values[size / 2]) / 2;
  folded.values.resize(size);
  folded.origins.resize(size);
  for (std::size_t low = 0, rest = size; rest-- > 0;) {
    const double below = median - sorted.values[low];
    const double above = sorted.values[low + rest] - median;
    const auto take_low = static_cast<std::size_t>(below > above);
    folded.values[rest] = std::max(below, above);
    folded.origins[rest] = sorted.origins[low + (rest & (take_low - 1))];
    low += take_low;
  }
}

NormalScores::NormalScores(std::size_t count) : scores_(2 * count - 1) {
  for (std::size_t i = 0; i + 1 < count; ++i) {
    const double rank = 1 + static_cast<double>(i) / 2;
    scores_[i] = normal_quantile((rank - 0.375) / (static_cast<double>(count) + 0.25));
    scores_[scores_.size() - 1 - i] = -scores_[i];
  }
}

}  // namespace pushforward
