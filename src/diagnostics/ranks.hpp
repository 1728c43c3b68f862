#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace pushforward {

/// Values in increasing order, with where each came from.
struct SortedValues {
  std::vector<double> values;
  std::vector<std::uint32_t> origins;

  /// Interpolated between neighbours, as NumPy and R do by default.
  double quantile(double probability) const;
};

/// Sorts fewer than 2^32 finite values, in linear time unless they bunch in a few places.
class Sorter {
 public:
  /// The result lives until the next call.
  SortedValues& sort(std::span<const double> values);

 private:
  void sort_coarsely(std::span<const double> values);
  void sort_run(std::span<const double> values, std::size_t first, std::size_t last);

  /// A coarse key above an origin.
  std::vector<std::uint64_t> items_;
  std::vector<std::uint64_t> spare_;
  SortedValues sorted_;
};

/// Orders the distances of sorted values from their median.
void fold_about_median(const SortedValues& sorted, SortedValues& folded);

/// The normal score of each rank among `count`, Φ⁻¹((rank - 3/8) / (count + 1/4)).
class NormalScores {
 public:
  explicit NormalScores(std::size_t count);

  std::size_t count() const { return (scores_.size() + 1) / 2; }
  /// Calls put(origin, score) for each value. Equal values share their mean rank.
  template <class Put>
  void assign(const SortedValues& sorted, const Put& put) const {
    const double* values = sorted.values.data();
    for (std::size_t first = 0, end = 0, size = count(); first < size;) {
      for (++end; end < size && values[end] == values[first];) ++end;
      const double score = scores_[first + end - 1];
      for (; first < end; ++first) put(sorted.origins[first], score);
    }
  }

 private:
  /// For the ranks 1, 1.5, 2, ..., count.
  std::vector<double> scores_;
};

}  // namespace pushforward
