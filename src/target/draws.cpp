#include "pushforward/target/draws.hpp"

#include <fmt/core.h>
#include <sys/mman.h>

#include <algorithm>
#include <memory>
#include <utility>

#include "numerics/text.hpp"
#include "pushforward/numerics/error.hpp"

namespace pushforward {
namespace {

/// Touching a long table one small page at a time takes longer than simulating its draws.
std::vector<double> zeros_on_large_pages(std::size_t count) {
  std::vector<double> values;
  values.reserve(count);
#ifdef MADV_HUGEPAGE
  constexpr std::size_t kLargePage = std::size_t{2} << 20U;
  void* start = values.data();
  std::size_t bytes = count * sizeof(double);
  if (std::align(kLargePage, kLargePage, start, bytes)) madvise(start, bytes, MADV_HUGEPAGE);
#endif
  values.resize(count);
  return values;
}

}  // namespace

std::size_t column_count(std::span<const Variable> variables) {
  std::size_t count = 0;
  for (const Variable& variable : variables) count += element_count(variable.shape);
  return count;
}

Draws::Draws(std::vector<Variable> variables, std::size_t chains, std::size_t length)
    : variables_(std::move(variables)),
      chains_(chains),
      length_(length),
      columns_(column_count(variables_)),
      values_(zeros_on_large_pages(element_count({columns_, chains, length}))) {}

std::span<double> Draws::column(std::size_t index) {
  return std::span(values_).subspan(index * chains_ * length_, chains_ * length_);
}

std::span<const double> Draws::column(std::size_t index) const {
  return std::span(values_).subspan(index * chains_ * length_, chains_ * length_);
}

std::vector<std::string> Draws::column_names() const {
  std::vector<std::string> names;
  names.reserve(columns_);
  for (const Variable& each : variables_) {
    for (std::size_t i = 0, count = element_count(each.shape); i < count; ++i) {
      names.push_back(element_name(each.name, each.shape, i));
    }
  }
  return names;
}

bool Draws::contains(std::string_view name) const {
  return std::any_of(variables_.begin(), variables_.end(),
                     [&](const Variable& each) { return each.name == name; });
}

const Variable& Draws::variable(std::string_view name) const {
  for (const Variable& each : variables_) {
    if (each.name == name) return each;
  }
  std::vector<std::string> names;
  for (const Variable& each : variables_) names.push_back(each.name);
  throw InputError(fmt::format("there is no variable {} among {}{}", in_quotes(name),
                               names.empty() ? "these draws" : list_names(names),
                               did_you_mean(name, names)));
}

std::size_t Draws::first_column(std::string_view name) const {
  return column_count({variables_.data(), &variable(name)});
}

Array Draws::operator[](std::string_view name) const {
  Shape shape = variable(name).shape;
  const std::size_t elements = element_count(shape);
  const std::size_t first = first_column(name);
  std::vector<double> values(elements * chains_ * length_);
  for (std::size_t element = 0; element < elements; ++element) {
    const std::span<const double> source = column(first + element);
    for (std::size_t i = 0; i < source.size(); ++i) values[i * elements + element] = source[i];
  }
  shape.insert(shape.begin(), {chains_, length_});
  return {std::move(shape), std::move(values)};
}

}  // namespace pushforward
