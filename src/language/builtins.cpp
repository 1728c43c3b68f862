#include "language/builtins.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>

#include "pushforward/model/story_builder.hpp"

namespace pushforward {
namespace {

const std::map<std::string_view, const Builtin*>& builtin_table() {
  static const auto table = [] {
    std::map<std::string_view, const Builtin*> by_name;
    for (const auto part : {elementwise_builtins(), array_builtins(), matrix_builtins()}) {
      for (const Builtin& builtin : part) {
        for (const auto name : split_words(builtin.names)) by_name[name] = &builtin;
      }
    }
    return by_name;
  }();
  return table;
}

}  // namespace

std::size_t BuiltinArguments::length(std::size_t which) const {
  const Tensor& value = values[which];
  if (value.size() != 1 || !value.is_constant()) {
    throw InputError(fmt::format(
        "argument {} is a size, so it must be one number that is known from the data", which + 1));
  }
  const auto numbers = value.flat().constant().values();
  const double number = numbers[0];
  if (!(number >= 0) || number != std::floor(number)) {
    throw InputError(fmt::format("a size must be a whole number, 0 or more, not {}", number));
  }
  if (std::adjacent_find(numbers.begin(), numbers.end(), std::not_equal_to()) != numbers.end()) {
    throw InputError("this size differs between steps");
  }
  if (number > double(max_elements)) {
    throw SizeError(
        fmt::format("a size of {} is too large: the limit is {} elements", number, max_elements));
  }
  return static_cast<std::size_t>(number);
}

Shape BuiltinArguments::shape(std::size_t first) const {
  Shape lengths;
  for (std::size_t which = first; which < values.size(); ++which) lengths.push_back(length(which));
  check_size(lengths, 1, max_elements);
  return lengths;
}

void BuiltinArguments::allow(const Shape& result) const {
  check_size(result, common_repeats(values), max_elements);
}

void BuiltinArguments::allow_broadcast() const {
  Shape result;
  for (const Tensor& value : values) result = broadcast_shapes(result, value.shape());
  allow(result);
}

const Builtin* find_builtin(std::string_view name) {
  const auto found = builtin_table().find(name);
  return found == builtin_table().end() ? nullptr : found->second;
}

std::vector<std::string> builtin_names() {
  std::vector<std::string> names;
  for (const auto& [name, builtin] : builtin_table()) {
    if (name[0] >= 'A' && name[0] <= 'z' && name != "x'" && name != "^") names.emplace_back(name);
  }
  return names;
}

bool is_elementwise(const Builtin& builtin) {
  const auto table = elementwise_builtins();
  return std::less_equal()(table.data(), &builtin) && std::less_equal()(&builtin, &table.back());
}

std::vector<std::string_view> split_words(std::string_view text) {
  std::vector<std::string_view> words;
  while (!text.empty()) {
    words.push_back(text.substr(0, text.find(' ')));
    text.remove_prefix(std::min(words.back().size() + 1, text.size()));
  }
  return words;
}

}  // namespace pushforward
