#include "density/support.hpp"

#include <fmt/core.h>

#include <limits>

#include "pushforward/numerics/error.hpp"

namespace pushforward {

std::vector<double> finite_numbers(const Archive& archive, std::string_view name,
                                   std::size_t count) {
  std::vector<double> values = archive.numbers(name, count);
  if (!std::all_of(values.begin(), values.end(), [](double x) { return std::isfinite(x); })) {
    throw InputError(fmt::format("the stored entry '{}' is not finite", name));
  }
  return values;
}

std::vector<Archive> save_texts(std::span<const std::string> texts) {
  std::vector<Archive> archives(texts.size());
  for (std::size_t i = 0; i < texts.size(); ++i) archives[i].put_text("text", texts[i]);
  return archives;
}

std::vector<std::string> load_texts(std::span<const Archive> archives) {
  std::vector<std::string> texts;
  for (const Archive& archive : archives) texts.push_back(archive.text("text"));
  return texts;
}

double exponentiate(std::span<double> log_weights) {
  double largest = std::numeric_limits<double>::lowest();
  for (const double value : log_weights) largest = std::max(largest, value);
  double total = 0;
  for (double& value : log_weights) total += value = std::exp(value - largest);
  return largest + std::log(total / static_cast<double>(log_weights.size()));
}

}  // namespace pushforward
