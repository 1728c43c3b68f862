#include "pushforward/io/dataset.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "io/cells.hpp"
#include "io/json_reader.hpp"
#include "numerics/text.hpp"
#include "pushforward/io/json_writer.hpp"
#include "pushforward/numerics/error.hpp"
#include "pushforward/numerics/hash.hpp"

namespace pushforward {
namespace {

bool is_json_path(const std::string& path) { return lower_case(path).ends_with(".json"); }

Table read_setting(const std::string& setting, const TableOptions& options) {
  const std::size_t equals = setting.find('=');
  const std::string origin = "the setting " + in_quotes(setting);
  if (equals == std::string::npos) throw InputError(origin + " must look like N=10 or x=[1,2]");
  const std::string name(trim_cell(std::string_view(setting).substr(0, equals)));
  std::string value(trim_cell(std::string_view(setting).substr(equals + 1)));
  // JSON has no .5 or +1, but a command line does.
  if (parse_number(value)) value = '"' + value + '"';
  Table table = read_json_text(fmt::format("{{\"{}\": {}}}", name, value), origin, options);
  if (table.columns.empty()) {
    throw InputError(fmt::format("{} names nothing that the model takes from its data{}", origin,
                                 did_you_mean(name, options.columns)));
  }
  return table;
}

class DatasetBuilder {
 public:
  /// `origin` is empty for a setting.
  void add(Table table, const std::string& origin) {
    if (!origin.empty() && !is_json_path(origin)) dataset_.table_rows = table.rows();
    for (const std::string& name : table.unread) refuse_repeat(name, origin);
    for (TableColumn& column : table.columns) {
      refuse_repeat(column.name, origin);
      if (origins_.contains(column.name) && !origin.empty()) continue;
      origins_[column.name] = origin;
      dataset_.values[column.name] = std::move(column.values);
      if (!column.labels.empty()) dataset_.labels[column.name] = std::move(column.labels);
    }
    dataset_.notes.insert(dataset_.notes.end(), table.notes.begin(), table.notes.end());
    dataset_.unread.insert(dataset_.unread.end(), table.unread.begin(), table.unread.end());
  }

  /// The options for the next file, which is asked only for what is still lacking. Otherwise a
  /// column n would pass for N, though N is known.
  TableOptions remaining(TableOptions options) const {
    if (options.columns.empty()) return options;
    std::erase_if(options.columns,
                  [&](const std::string& name) { return origins_.contains(name); });
    // An empty list would ask for everything, and no column is named by a line end.
    if (options.columns.empty()) options.columns.emplace_back("\n");
    return options;
  }

  Dataset finish() && { return std::move(dataset_); }

 private:
  void refuse_repeat(const std::string& name, const std::string& origin) const {
    const auto earlier = origins_.find(name);
    if (earlier == origins_.end() || earlier->second.empty()) return;
    throw InputError(fmt::format("{} is in both {} and {}. Remove it from one of them",
                                 in_quotes(name), earlier->second, origin));
  }

  Dataset dataset_;
  std::map<std::string, std::string> origins_;
};

}  // namespace

Dataset read_data(const std::vector<std::string>& paths, const std::vector<std::string>& settings,
                  const TableOptions& options) {
  DatasetBuilder builder;
  for (const std::string& setting : settings) builder.add(read_setting(setting, options), "");
  for (const std::string& path : paths) {
    if (is_json_path(path)) builder.add(read_json_file(path, builder.remaining(options)), path);
  }
  for (const std::string& path : paths) {
    if (!is_json_path(path)) builder.add(read_table(path, builder.remaining(options)), path);
  }
  return std::move(builder).finish();
}

void write_data(const Data& data, const TextSink& sink) {
  JsonWriter json(sink);
  json.begin_object();
  for (const auto& [name, values] : data) json.key(name).array(values);
  json.end_object();
}

std::uint64_t hash_data(const Data& data) {
  std::uint64_t hash = 0;
  for (const auto& [name, values] : data) {
    hash = hash_numbers(values.values(), hash_bytes(name + describe(values.shape()), hash));
  }
  return hash;
}

}  // namespace pushforward
