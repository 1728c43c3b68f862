#pragma once

#include <string>
#include <vector>

#include "cli/command.hpp"
#include "pushforward/api/model.hpp"
#include "pushforward/io/dataset.hpp"

namespace pushforward::cli {

/// The arguments [DATA...] [--set NAME=VALUE] [--text NAME].
class DataInput {
 public:
  /// These, then `others`.
  std::vector<Option> options(const std::vector<Option>& others);

  bool empty() const { return paths_.empty() && settings_.empty(); }
  /// Reads what `model` lists, and tells the user its notes. `known` labels keep their codes.
  Dataset read(const Model& model, const Labels& known = {}) const;

 private:
  std::vector<std::string> paths_;
  std::vector<std::string> settings_;
  std::vector<std::string> text_columns_;
};

struct ModelAndData {
  Model model;
  Dataset data;
};

/// The argument MODEL, before those of DataInput.
class ModelInput {
 public:
  /// These, then `others`.
  std::vector<Option> options(const std::vector<Option>& others);
  ModelAndData read() const;

 private:
  std::string path_;
  DataInput data_;
};

}  // namespace pushforward::cli
