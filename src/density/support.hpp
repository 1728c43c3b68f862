#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "pushforward/numerics/archive.hpp"
#include "pushforward/numerics/random.hpp"
#include "pushforward/numerics/threads.hpp"

// Small tools that the whole density layer shares.
namespace pushforward {

/// Calls task(first, end) for consecutive ranges of at most `size` that cover 0, ..., count - 1.
inline void parallel_ranges(std::size_t count, std::size_t size,
                            const std::function<void(std::size_t, std::size_t)>& task) {
  parallel_for((count + size - 1) / size,
               [&](std::size_t i) { task(i * size, std::min(count, (i + 1) * size)); });
}

template <class T>
void shuffle_with(Random& random, std::vector<T>& items) {
  for (std::size_t i = items.size(); i > 1; --i) std::swap(items[i - 1], items[random.below(i)]);
}

/// Training a network amplifies the last bits of its data. Rounding them away first makes the fit
/// the same in any units. `x` is of order 1.
inline double unit_free(double x) { return std::nearbyint(x * 0x1p14) * 0x1p-14; }

/// An array of an archive. Throws InputError unless it has `count` numbers, all finite.
std::vector<double> finite_numbers(const Archive& archive, std::string_view name,
                                   std::size_t count);

std::vector<Archive> save_texts(std::span<const std::string> texts);
std::vector<std::string> load_texts(std::span<const Archive> archives);

/// Turns log weights into weights whose largest is 1, and returns the log of their mean before.
double exponentiate(std::span<double> log_weights);

}  // namespace pushforward
