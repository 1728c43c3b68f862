#pragma once

#include <map>
#include <optional>
#include <vector>

#include "graph/plan.hpp"

namespace pushforward {

/// Hands out stretches of memory, and reuses released ones of the same size.
class Allocator {
 public:
  std::size_t take(std::size_t size);
  void release(const Extent& extent) { released_[extent.size].push_back(extent.offset); }
  std::size_t size() const { return size_; }

 private:
  std::map<std::size_t, std::vector<std::size_t>> released_;
  std::size_t size_ = 0;
};

/// Where a plan's values live in a frame's memory.
struct MemoryLayout {
  /// Empty for a value that is never stored whole: it lives in its loop's tiles, or is a stream.
  std::vector<std::optional<std::size_t>> offsets;
  Extent noise;
  std::size_t size = 0;
};

/// Views take no memory, the parts of a concatenation are computed in their places, and memory is
/// used again once its value has been read for the last time.
MemoryLayout lay_out(const ValuePlan& plan);

/// Whether argument k is a long constant, which `user` reads without a copy for each lane.
bool reads_stream(const ValuePlan& plan, const PlanValue& user, std::size_t k);

}  // namespace pushforward
