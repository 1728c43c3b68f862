#include <algorithm>

#include "mcmc/block.hpp"
#include "numerics/stored.hpp"
#include "pushforward/numerics/error.hpp"

namespace pushforward {

void Trace::append(const Trace& later) {
  width = later.width;
  points.append(later.points);
  gradients.append(later.gradients);
  statistics.append(later.statistics);
}

void Trace::replace_row(std::size_t row, const Trace& other) {
  for (Batch Trace::*part : {&Trace::points, &Trace::gradients, &Trace::statistics}) {
    for (std::size_t i = 0; i < std::min(width, (other.*part).size()); ++i) {
      (this->*part).copy_point(row * width + i, other.*part, i);
    }
  }
}

Trace Trace::select(std::span<const std::size_t> indices) const {
  return {width, points.select(indices), gradients.size() > 0 ? gradients.select(indices) : Batch(),
          statistics.select(indices)};
}

Archive Trace::save() const {
  Archive archive;
  archive.put("points", to_array(points));
  archive.put("gradients", to_array(gradients));
  archive.put("statistics", to_array(statistics));
  return archive;
}

Trace Trace::load(const Archive& archive, std::size_t width, std::size_t dimension) {
  Trace trace{width, read_batch(archive, "points", dimension),
              read_batch(archive, "gradients", dimension),
              read_batch(archive, "statistics", kStatisticCount)};
  const std::size_t size = trace.rows() * width;
  if (trace.statistics.size() != size || trace.points.size() != size ||
      (trace.gradients.size() != 0 && trace.gradients.size() != size)) {
    throw InputError("the stored draws do not fill their rows");
  }
  return trace;
}

void Tally::add(const Tally& later) {
  evaluations += later.evaluations;
  trajectories += later.trajectories;
  divergences += later.divergences;
  walls += later.walls;
  if (failures == 0) first_failure = later.first_failure;
  failures += later.failures;
}

Archive Tally::save() const {
  Archive archive;
  archive.put_integer("evaluations", evaluations);
  archive.put_integer("trajectories", trajectories);
  archive.put_integer("divergences", divergences);
  archive.put_integer("walls", walls);
  archive.put_integer("failures", failures);
  archive.put("first_failure", first_failure);
  return archive;
}

Tally Tally::load(const Archive& archive, std::size_t dimension) {
  const std::size_t failures = archive.integer("failures");
  return {archive.integer("evaluations"),
          archive.integer("trajectories"),
          archive.integer("divergences"),
          archive.integer("walls"),
          failures,
          archive.numbers("first_failure", failures > 0 ? dimension : 0)};
}

namespace {

// Calls copy(from, to) for each part of the block's place in a row.
template <class Copy>
void copy_to_row(ChainBlock& block, std::size_t row, Trace& trace, const Copy& copy) {
  const std::size_t place = row * trace.width / kLanes + block.index;
  block.statistics[kLogDensity] = block.current.log_target();
  copy(block.current.position(), trace.points.block(place));
  if (trace.gradients.size() > 0) copy(block.current.gradient(), trace.gradients.block(place));
  copy(block.statistics, trace.statistics.block(place));
}

}  // namespace

void record(ChainBlock& block, std::size_t lane, std::size_t row, Trace& trace) {
  copy_to_row(block, row, trace, [lane](std::span<const Lanes> from, std::span<Lanes> to) {
    for (std::size_t j = 0; j < from.size(); ++j) to[j][lane] = from[j][lane];
  });
  block.statistics[kDiverging][lane] = block.statistics[kStepCount][lane] = 0;
}

void record(ChainBlock& block, std::size_t row, Trace& trace) {
  copy_to_row(block, row, trace, [](std::span<const Lanes> from, std::span<Lanes> to) {
    std::copy(from.begin(), from.end(), to.begin());
  });
  block.statistics[kDiverging] = block.statistics[kStepCount] = Lanes{};
}

}  // namespace pushforward
