#include "model/subscripts.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <numeric>
#include <utility>

namespace pushforward {
namespace {

bool covers_axis(const Tensor& subscript, std::size_t length) {
  if (!subscript) return true;
  if (!subscript.is_constant() || subscript.repeats() > 1 || subscript.shape() != Shape{length}) {
    return false;
  }
  const auto values = subscript.flat().constant().values();
  return std::adjacent_find(values.begin(), values.end(), std::greater_equal()) == values.end();
}

}  // namespace

Tensor counting(const Shape& shape) {
  std::vector<double> values(element_count(shape));
  std::iota(values.begin(), values.end(), 0.0);
  return Array(shape, std::move(values));
}

std::optional<std::size_t> first_beyond(const Tensor& subscript, std::size_t length) {
  if (!subscript || !subscript.is_constant()) return {};
  const auto values = subscript.flat().constant().values();
  const auto found = std::find_if(values.begin(), values.end(),
                                  [&](double value) { return value >= double(length); });
  if (found == values.end()) return {};
  return found - values.begin();
}

std::string selection_name(const std::string& name, const Subscripts& subscripts,
                           std::size_t repeat) {
  std::string text;
  for (const Tensor& subscript : subscripts) {
    text += text.empty() ? "[" : ",";
    if (!subscript) {
      text += ":";
    } else if (subscript.rank() > 0 || !subscript.is_constant()) {
      text += "...";
    } else {
      text += fmt::format("{}", subscript.flat().constant()[repeat % subscript.repeats()] + 1);
    }
  }
  return text.empty() ? name : name + text + "]";
}

std::string selection_name_at(const std::string& name, Subscripts subscripts, std::size_t axis,
                              std::size_t position) {
  const std::size_t repeat = position / subscripts[axis].size();
  const std::string origin =
      subscripts[axis].rank() == 0
          ? ""
          : fmt::format(" (element {} of the index)", position % subscripts[axis].size() + 1);
  subscripts[axis] = subscripts[axis].flat().constant()[position];
  return selection_name(name, subscripts, repeat) + origin;
}

void check_subscript_count(const std::string& name, const Shape& shape, std::size_t count) {
  if (count <= shape.size()) return;
  if (shape.empty()) throw InputError(name + " is a single number, which takes no index");
  throw InputError(fmt::format("{} has shape {}, so it takes at most {} {}, not {}", name,
                               describe(shape), shape.size(),
                               shape.size() == 1 ? "index" : "indices", count));
}

Shape selected_shape(const Subscripts& subscripts, const Shape& shape) {
  Shape selected;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const Shape& part = subscripts[axis] ? subscripts[axis].shape() : Shape{shape[axis]};
    selected.insert(selected.end(), part.begin(), part.end());
  }
  return selected;
}

Positions selected_cells(const Subscripts& subscripts, std::size_t repeats, const Shape& shape,
                         const Shape& capacity) {
  if (element_count(selected_shape(subscripts, shape)) == 0) return {};
  Positions cells(repeats, 0);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const Tensor subscript = subscripts[axis] ? subscripts[axis] : counting({shape[axis]});
    const auto values = subscript.flat().constant().values();
    const std::size_t size = subscript.size();
    const std::size_t stride = subscript.repeats() == 1 ? 0 : size;
    const std::size_t per_repeat = cells.size() / repeats;
    Positions finer;
    finer.reserve(cells.size() * size);
    for (std::size_t repeat = 0; repeat < repeats; ++repeat) {
      for (std::size_t i = repeat * per_repeat; i < (repeat + 1) * per_repeat; ++i) {
        for (const double value : values.subspan(repeat * stride, size)) {
          finer.push_back(cells[i] * capacity[axis] + static_cast<std::size_t>(value));
        }
      }
    }
    cells = std::move(finer);
  }
  return cells;
}

void check_size(const Shape& shape, std::size_t repeats, std::size_t max_elements) {
  auto count = double(repeats);
  for (const std::size_t length : shape) count *= double(std::max<std::size_t>(length, 1));
  if (count <= double(max_elements)) return;
  throw SizeError(
      fmt::format("an array of shape {}{} is too large: the limit is {} elements", describe(shape),
                  repeats > 1 ? fmt::format(" in each of {} steps", repeats) : "", max_elements));
}

Tensor checked_index(const std::string& name, const Tensor& array, Subscripts subscripts,
                     std::size_t max_elements) {
  if (subscripts.empty()) return array;
  const Shape& shape = array.shape();
  check_subscript_count(name, shape, subscripts.size());
  for (std::size_t axis = 0; axis < subscripts.size(); ++axis) {
    if (const auto beyond = first_beyond(subscripts[axis], shape[axis])) {
      throw InputError(fmt::format("{} is out of range: {} has shape {}",
                                   selection_name_at(name, subscripts, axis, *beyond), name,
                                   describe(shape)));
    }
  }
  subscripts.resize(shape.size());
  check_size(selected_shape(subscripts, shape),
             std::max(array.repeats(), common_repeats(subscripts)), max_elements);
  // Whole rows need no copy.
  while (!subscripts.empty() && covers_axis(subscripts.back(), shape[subscripts.size() - 1])) {
    subscripts.pop_back();
  }
  for (std::size_t axis = 0; axis < subscripts.size(); ++axis) {
    if (!subscripts[axis]) subscripts[axis] = counting({shape[axis]});
  }
  return subscripts.empty() ? array : index(array, subscripts);
}

}  // namespace pushforward
