#include "cli/model_input.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "cli/output.hpp"
#include "language/unlisted.hpp"
#include "numerics/text.hpp"
#include "pushforward/numerics/error.hpp"

namespace pushforward::cli {
namespace {

/// The model will say which names it lacks, but it cannot see the files or the command line.
void tell_near_misses(const std::vector<std::string>& wanted, const Dataset& data) {
  for (const std::string& name : wanted) {
    if (data.values.contains(name)) continue;
    if (const std::string hint = did_you_mean(name, data.unread); !hint.empty()) {
      tell("note", fmt::format("the data has no '{}'{}", name, hint));
    } else if (data.table_rows > 0 && (name == "N" || name == "n")) {
      tell("note",
           fmt::format("if {0} counts the table's rows, add --set {0}={1}", name, data.table_rows));
    }
  }
}

}  // namespace

std::vector<Option> DataInput::options(const std::vector<Option>& others) {
  std::vector<Option> all{
      texts("DATA", "", paths_, "Data files: JSON, CSV or TSV"),
      texts("--set", "NAME=VALUE", settings_,
            "Give or replace one piece of data, as N=10 or x=[1,2]"),
      names("--text", text_columns_, "Columns to read as labels, whatever they look like")};
  all.insert(all.end(), others.begin(), others.end());
  return all;
}

Dataset DataInput::read(const Model& model, const Labels& known) const {
  TableOptions wanted{model.data_names(), known};
  if (wanted.columns.empty() && !empty()) {
    throw InputError(model.file() +
                     " takes no data. List the names that it needs, as in `data N, y`");
  }
  for (const std::string& name : text_columns_) {
    if (std::find(wanted.columns.begin(), wanted.columns.end(), name) == wanted.columns.end()) {
      throw InputError(fmt::format("--text: the model has no data named {}{}", in_quotes(name),
                                   did_you_mean(name, wanted.columns)));
    }
    wanted.labels.try_emplace(name);
  }
  Dataset data = read_data(paths_, settings_, wanted);
  tell_notes(data.notes);
  tell_notes(notes_on_unlisted(model.text(), data.unread));
  tell_near_misses(wanted.columns, data);
  return data;
}

std::vector<Option> ModelInput::options(const std::vector<Option>& others) {
  std::vector<Option> all = data_.options(others);
  all.insert(all.begin(), required(text("MODEL", "", path_, "The model's text, a .pf file")));
  return all;
}

ModelAndData ModelInput::read() const {
  Model model = Model::load(path_);
  Dataset data = data_.read(model);
  return {std::move(model), std::move(data)};
}

}  // namespace pushforward::cli
