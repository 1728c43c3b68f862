#pragma once

#include <string>
#include <vector>

#include "cli/command.hpp"
#include "pushforward/io/run.hpp"

namespace pushforward::cli {

/// The arguments --output and --overwrite, for draws. A path that ends in .csv gets one table, one
/// that ends in .json an array for each variable, and any other a run's folder.
class DrawsOutput {
 public:
  /// `others`, then these.
  std::vector<Option> options(std::vector<Option> others);

  const std::string& path() const { return path_; }
  bool may_overwrite() const { return overwrite_; }
  bool is_json() const;
  bool is_folder() const;

  /// Call it before the work, which then cannot end in a refusal to overwrite.
  void prepare() const;
  /// Does nothing if no output was asked for.
  void write(const SavedRun& run) const;

 private:
  bool is_table() const;

  std::string path_;
  bool overwrite_ = false;
};

}  // namespace pushforward::cli
