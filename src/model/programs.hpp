#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>

#include <vector>

#include "model/joint_density.hpp"
#include "model/variables.hpp"
#include "pushforward/graph/program.hpp"
#include "pushforward/target/target.hpp"

namespace pushforward {

/// The programs of a posterior. All of them take Coordinates::inputs().
enum class Job : std::uint8_t {
  kDensity,
  kDensityAndGradient,
  kReport,
  kPriorDensity,
  kPriorDraw,
  /// The x and the g of each element of the centring map, with g in the units of its a.
  kPulls,
  /// It takes the new a and b as two more inputs, and gives the new coordinates.
  kRecentre,
};
inline constexpr std::size_t kJobCount = static_cast<std::size_t>(Job::kRecentre) + 1;

/// What the targets of one posterior share, whatever their centring. Each program is compiled when
/// it is first asked for, from any thread.
class Programs {
 public:
  Programs(Conditioned posterior, std::vector<Reported> variables);

  const Conditioned& posterior() const { return posterior_; }
  const Structure& structure() const { return structure_; }
  const Program& program(Job job) const;

 private:
  Program compile(Job job) const;

  Conditioned posterior_;
  std::vector<Reported> variables_;
  Structure structure_;
  mutable std::array<std::once_flag, kJobCount> compiled_;
  mutable std::array<std::unique_ptr<const Program>, kJobCount> programs_;
};

/// The target that runs them, in its non-centred form.
std::shared_ptr<const Target> target_of(std::shared_ptr<const Programs> programs);

}  // namespace pushforward
