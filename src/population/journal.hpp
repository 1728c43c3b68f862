#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "pushforward/numerics/batch.hpp"

namespace pushforward {

/// A population's checkpoint: the value of every point so far. Those decide all else, so a run
/// resumes by starting again and reading them back in place of evaluating.
class Journal {
 public:
  using Evaluate = std::function<std::vector<double>(const Batch&)>;

  /// Reads the file if it exists. With no path, nothing is kept.
  Journal(std::string path, std::uint64_t fingerprint);

  /// The points' values, from the record as far as that goes, and from `evaluate` beyond it.
  /// Throws InputError if the record is of another function or another run.
  std::vector<double> values_at(const Batch& points, const Evaluate& evaluate);
  /// Writes whatever is new.
  void flush();

 private:
  using Clock = std::chrono::steady_clock;

  std::vector<double> replay(const Batch& points, const Evaluate& evaluate);
  [[noreturn]] void refuse(const std::string& cause) const;

  std::string path_;
  std::uint64_t fingerprint_;
  std::vector<double> values_;
  /// A digest of each batch's points.
  std::vector<double> digests_;
  std::size_t next_value_ = 0;
  std::size_t next_batch_ = 0;
  bool unsaved_ = false;
  Clock::time_point next_save_;
};

}  // namespace pushforward
