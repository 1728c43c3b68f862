#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "pushforward/io/table.hpp"
#include "pushforward/target/data.hpp"

namespace pushforward {

/// A model's data, with what its codes stand for.
struct Dataset {
  Data values;
  Labels labels;
  std::vector<std::string> notes;
  /// The names in the files that nobody asked for.
  std::vector<std::string> unread;
  /// Of the last table among the files, or 0.
  std::size_t table_rows = 0;
};

/// Joins files and settings into one set of data. A file that ends in .json is in Stan's JSON
/// format; any other is a table, whose columns become vectors. Each setting, such as "N=10" or
/// "x=[1, 2]", overrides the files. `options.columns` are the names to read, or empty for all.
/// Throws InputError, naming the file, the line and the cause, also for a name in two files.
Dataset read_data(const std::vector<std::string>& paths,
                  const std::vector<std::string>& settings = {}, const TableOptions& options = {});

/// Writes Stan's JSON, which read_data reads back exactly.
void write_data(const Data& data, const TextSink& sink);

/// It depends on the names, shapes and values, and not on how they were saved.
std::uint64_t hash_data(const Data& data);

}  // namespace pushforward
