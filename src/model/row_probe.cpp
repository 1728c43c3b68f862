#include "model/row_probe.hpp"

#include <exception>
#include <vector>

#include "model/sites.hpp"

namespace pushforward {
namespace {

/// The array cut short, or with its last row repeated.
Array with_row_count(const Array& array, std::size_t rows) {
  Shape shape = array.shape();
  const std::size_t width = array.size() / shape[0];
  std::vector<double> values(rows * width);
  for (std::size_t i = 0; i < values.size(); ++i) {
    values[i] = array[i < array.size() ? i : i - width];
  }
  shape[0] = rows;
  return {std::move(shape), std::move(values)};
}

}  // namespace

RowProbe::Answer RowProbe::operator()(const Quantity& quantity, std::size_t rows) {
  const auto [entry, is_new] = trials_.try_emplace(rows);
  if (is_new && rows > 0) entry->second = lengthen(rows);
  const Trial& trial = entry->second;
  const auto found = trial.shapes.find(quantity.name);
  if (found == trial.shapes.end()) return Answer::kUnknown;
  if (found->second == quantity.value.shape()) return Answer::kIndependent;
  return trial.all_arrays ? Answer::kUnknown : Answer::kFollows;
}

RowProbe::Trial RowProbe::lengthen(std::size_t rows) const {
  std::vector<std::string> counts{""};
  for (const auto& [name, values] : inputs_) {
    if (values.shape().empty() && values[0] == static_cast<double>(rows)) counts.push_back(name);
  }
  for (const bool all_arrays : {false, true}) {
    for (const std::string& count : counts) {
      Trial trial{.all_arrays = all_arrays, .count = count};
      if (shapes_with(trial, rows, rows - 1).empty()) continue;
      trial.shapes = shapes_with(trial, rows, rows + 1);
      return trial;
    }
  }
  return {};
}

std::map<std::string, Shape> RowProbe::shapes_with(const Trial& trial, std::size_t rows,
                                                   std::size_t new_rows) const {
  Data inputs = inputs_;
  for (auto& [name, values] : inputs) {
    if (name == trial.count) {
      values = Array(static_cast<double>(new_rows));
    } else if (!values.shape().empty() && values.shape()[0] == rows &&
               (trial.all_arrays || moving_.contains(name))) {
      values = with_row_count(values, new_rows);
    }
  }
  try {
    const Story story = pool_local_variables(model_(inputs));
    std::map<std::string, Shape> shapes;
    for (const Quantity& quantity : story.quantities)
      shapes[quantity.name] = quantity.value.shape();
    return shapes;
  } catch (const std::exception&) {  // A model in code may reject its inputs in any way.
    return {};
  }
}

}  // namespace pushforward
