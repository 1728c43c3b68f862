#pragma once

#include <string>

#include "pushforward/io/table.hpp"

namespace pushforward {

// One JSON object of numbers and rectangular arrays, as "columns" of any shape. Names match
// exactly. Strings are read like a table's cells, and null is missing.

Table read_json_file(const std::string& path, const TableOptions& options);
/// `origin` names the text in messages.
Table read_json_text(std::string text, const std::string& origin, const TableOptions& options);

}  // namespace pushforward
