#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "pushforward/numerics/array.hpp"

namespace pushforward {

struct TableColumn {
  std::string name;
  /// One for each row: numbers, or 1-based codes of text. NaN marks a missing cell.
  Array values;
  /// Empty for a column of numbers.
  std::vector<std::string> labels;
};

struct Table {
  std::vector<TableColumn> columns;
  /// What the user should know, such as which lines were taken for a title.
  std::vector<std::string> notes;
  /// The headers of the file's other columns.
  std::vector<std::string> unread;

  std::size_t rows() const { return columns.empty() ? 0 : columns.front().values.size(); }
};

}  // namespace pushforward
