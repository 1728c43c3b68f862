#include "population/journal.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <numeric>
#include <utility>

#include "pushforward/numerics/archive.hpp"
#include "pushforward/numerics/error.hpp"
#include "pushforward/numerics/hash.hpp"

namespace pushforward {
namespace {

constexpr Archive::Format kJournalFormat{"population checkpoint", 1};
// Saving takes at most one part in so many of the time. So it follows every batch that is costly.
constexpr int kWorkPerSave = 10;
// A fingerprint cannot see into a function, so the best points of the first batch and of the last
// are evaluated again. They may differ by the rounding of another order of sums.
constexpr std::size_t kProbes = 2;
constexpr double kProbeTolerance = 1e-10;

double digest_of(const Batch& points) {
  constexpr int kSurplusBits = 11;  // A double holds the other 53 exactly.
  return static_cast<double>(hash_numbers(points.rows().values()) >> kSurplusBits);
}

bool still_gives(const Journal::Evaluate& evaluate, const Batch& points,
                 const std::vector<double>& values) {
  std::vector<std::size_t> best(values.size());
  std::iota(best.begin(), best.end(), 0);
  std::erase_if(best, [&](std::size_t i) { return !std::isfinite(values[i]); });
  std::ranges::sort(best, [&](std::size_t a, std::size_t b) { return values[a] > values[b]; });
  best.resize(std::min(best.size(), kProbes));
  const std::vector<double> again = evaluate(points.select(best));
  for (std::size_t i = 0; i < best.size(); ++i) {
    const double before = values[best[i]];
    if (!(std::abs(again[i] - before) <= kProbeTolerance * (1 + std::abs(before)))) return false;
  }
  return true;
}

}  // namespace

Journal::Journal(std::string path, std::uint64_t fingerprint)
    : path_(std::move(path)), fingerprint_(fingerprint) {
  if (path_.empty()) return;
  if (!std::filesystem::exists(path_)) {
    unsaved_ = true;
    flush();  // A path that cannot be written should fail before any evaluation.
    return;
  }
  const Archive archive = Archive::load(path_, kJournalFormat);
  if (archive.integer("fingerprint") != fingerprint) refuse("another model or other data");
  values_ = archive.numbers("values", archive.array("values").size());
  digests_ = archive.numbers("digests", archive.array("digests").size());
}

std::vector<double> Journal::values_at(const Batch& points, const Evaluate& evaluate) {
  if (path_.empty()) return evaluate(points);
  const double digest = digest_of(points);
  if (next_batch_ < digests_.size() && digests_[next_batch_] == digest) {
    return replay(points, evaluate);
  }
  // Only the last batch may differ, as it does when a cap on evaluations has been raised.
  if (next_batch_ < digests_.size() && (next_batch_ == 0 || next_batch_ + 1 < digests_.size())) {
    refuse("another seed, other options or another build of the program");
  }
  std::vector<double> values = evaluate(points);
  values_.resize(next_value_);
  values_.insert(values_.end(), values.begin(), values.end());
  next_value_ = values_.size();
  digests_.resize(++next_batch_);
  digests_.back() = digest;
  unsaved_ = true;
  if (Clock::now() >= next_save_) flush();
  return values;
}

std::vector<double> Journal::replay(const Batch& points, const Evaluate& evaluate) {
  if (next_value_ + points.size() > values_.size()) refuse("a run that it does not hold in full");
  const auto first = values_.begin() + next_value_;
  std::vector<double> values(first, first + points.size());
  const bool at_an_end = next_batch_ == 0 || next_batch_ + 1 == digests_.size();
  if (at_an_end && !still_gives(evaluate, points, values)) {
    refuse("another model or other data: the density at its points has changed");
  }
  next_value_ += points.size();
  ++next_batch_;
  return values;
}

void Journal::flush() {
  if (!unsaved_) return;
  const Clock::time_point start = Clock::now();
  Archive archive;
  archive.put_integer("fingerprint", fingerprint_);
  archive.put("values", values_);
  archive.put("digests", digests_);
  archive.save(path_, kJournalFormat);
  unsaved_ = false;
  next_save_ = start + kWorkPerSave * (Clock::now() - start);
}

void Journal::refuse(const std::string& cause) const {
  throw InputError(
      fmt::format("the checkpoint {} comes from {}; to start afresh, remove it", path_, cause));
}

}  // namespace pushforward
