#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "pushforward/io/text_sink.hpp"
#include "pushforward/target/table.hpp"

namespace pushforward {

/// For each text column by name, what its codes stand for: code k is labels[k - 1].
using Labels = std::map<std::string, std::vector<std::string>, std::less<>>;

struct TableOptions {
  /// The columns to read, or empty for all. Each takes its name and its place from this list, and a
  /// header may differ from it in case, spaces and underscores. A name that the file lacks is left
  /// out. The file's other columns may hold anything.
  std::vector<std::string> columns;
  /// Columns that are text, whatever they look like, with the codes that they already have. Other
  /// labels follow those, sorted by their bytes.
  Labels labels;
};

/// Reads CSV or TSV as people save it; docs/data.md lists the forms. Throws InputError with the
/// file, line, column and value for anything that it cannot read for certain.
Table read_table(const std::string& path, const TableOptions& options = {});

/// One column from cells in memory, such as a data frame's, under the same rules.
TableColumn read_cells(const std::string& name, std::span<const std::string> cells,
                       const TableOptions& options = {});

/// Writes CSV that read_table reads back, and whose text a spreadsheet keeps as text.
void write_table(const Table& table, const TextSink& sink);

}  // namespace pushforward
