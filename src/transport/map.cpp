#include "pushforward/transport/map.hpp"

namespace pushforward {
namespace {

using MapDirection = Lanes (TransportMap::*)(std::span<Lanes>, std::span<Lanes>) const;

std::vector<double> map_each_block(const TransportMap& map, MapDirection direction, Batch& points) {
  std::vector<Lanes> scratch(map.scratch_size());
  std::vector<double> log_determinants;
  log_determinants.reserve(points.blocks() * kLanes);
  for (std::size_t b = 0; b < points.blocks(); ++b) {
    const Lanes block = (map.*direction)(points.block(b), scratch);
    log_determinants.insert(log_determinants.end(), block.values.begin(), block.values.end());
  }
  log_determinants.resize(points.size());
  return log_determinants;
}

}  // namespace

std::vector<double> map_forward(const TransportMap& map, Batch& points) {
  return map_each_block(map, &TransportMap::forward, points);
}

std::vector<double> map_inverse(const TransportMap& map, Batch& points) {
  return map_each_block(map, &TransportMap::inverse, points);
}

std::vector<double> map_forward(const TransportMap& map, Batch& points, Batch& gradients) {
  std::vector<double> log_determinants = map_forward(map, points);
  std::vector<Lanes> scratch(map.scratch_size());
  std::vector<Lanes> block;
  for (std::size_t b = 0; b < points.blocks(); ++b) {
    block.assign(points.block(b).begin(), points.block(b).end());
    map.inverse(block, scratch);
    map.gradient_to_reference(gradients.block(b), scratch);
  }
  return log_determinants;
}

}  // namespace pushforward
