#include "pushforward/mcmc/chains.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "mcmc/interruptible.hpp"
#include "mcmc/kernel_traits.hpp"
#include "mcmc/transitions.hpp"
#include "numerics/stored.hpp"
#include "pushforward/numerics/error.hpp"
#include "pushforward/numerics/threads.hpp"

namespace pushforward {

struct Chains::State {
  State(std::shared_ptr<const Target> of, MapPointer through, std::size_t count, Random random,
        bool gradients);

  // Calls job(team) for each team of blocks, on as many threads as the target allows.
  bool for_each_team(bool one_thread, const std::function<void(Team&)>& job,
                     const std::function<bool()>& proceed);

  // Completes each block's proposal from its position.
  void evaluate_proposals();

  std::shared_ptr<const Target> target;
  MapPointer map;
  std::size_t size;
  std::uint64_t key;
  bool with_gradients;
  std::size_t transitions = 0;
  std::vector<ChainBlock> blocks;
  std::vector<ReferenceDensity> densities;
  // The blocks as they were when the current leg began.
  std::vector<BlockState> before_leg;
};

namespace {

void run_leg(const Leg& leg, Team& team, Trace& trace) {
  if (const auto* nuts = std::get_if<Nuts>(leg.kernels.data()); nuts && leg.kernels.size() == 1) {
    run_nuts(*nuts, team, leg.thin, trace);
  } else {
    for (std::size_t row = 0; row < leg.draws; ++row) {
      for (std::size_t k = 0; k < leg.thin; ++k, ++team.transition) {
        for (const Kernel& kernel : leg.kernels) {
          std::visit([&](const auto& chosen) { move_chains(chosen, team); }, kernel);
        }
      }
      for (ChainBlock& block : team.blocks) record(block, row, trace);
    }
  }
  for (const ChainBlock& block : team.blocks) {
    for (std::size_t b = block.index; b < trace.points.blocks(); b += trace.width / kLanes) {
      team.density.to_target(trace.points.block(b),
                             leg.record_gradients ? trace.gradients.block(b) : std::span<Lanes>());
    }
  }
}

void require_same_density(const ChainBlock& block) {
  constexpr double kRounding = 1e-6;  // Another CPU rounds otherwise, and so may a solver's steps.
  for (std::size_t i = 0; i < kLanes && block.occupied[i] > 0; ++i) {
    const double stored = block.current.log_target()[i];
    const double now = block.proposal.log_target()[i];
    if (now == stored || std::abs(now - stored) <= kRounding * (1 + std::abs(stored))) continue;
    throw InputError(fmt::format(
        "the stored chains belong to another target: a log density of {} is now {}", stored, now));
  }
}

}  // namespace

Chains::State::State(std::shared_ptr<const Target> of, MapPointer through, std::size_t count,
                     Random random, bool gradients)
    : target(std::move(of)),
      map(std::move(through)),
      size(count),
      key(random.key),
      with_gradients(gradients) {
  const Structure& structure = target->structure();
  if (size == 0) throw InputError("there must be at least one chain");
  if (map->dimension() != structure.dimension) {
    throw InputError(fmt::format("the map has dimension {}, but the target has dimension {}",
                                 map->dimension(), structure.dimension));
  }
  if (with_gradients && !structure.has_gradient) throw InputError("the target has no gradient");
  blocks.resize(blocks_for(size));
  for (std::size_t b = 0; b < blocks.size(); ++b) {
    ChainBlock& block = blocks[b];
    block.index = b;
    block.current = block.proposal = Location(structure.dimension, with_gradients);
    block.occupied = each_lane([&](std::size_t i) { return b * kLanes + i < size; });
    block.random = random.split(b);
    for (std::size_t i = 0; i < kLanes; ++i) block.lane_random[i] = block.random.split(i);
  }
}

bool Chains::State::for_each_team(bool one_thread, const std::function<void(Team&)>& job,
                                  const std::function<bool()>& proceed) {
  const bool black_box = target->structure().black_box;
  const std::size_t team_size = black_box ? blocks.size() : 1;
  const std::size_t teams = blocks.size() / team_size;
  const std::size_t workers = one_thread ? 1 : std::min(teams, thread_budget());
  while (densities.size() < workers) densities.emplace_back(*target, map, with_gradients);
  const auto work = [&](std::size_t worker, const StopPoint& stop_point) {
    densities[worker].before_evaluation = stop_point;
    for (std::size_t t = worker; t < teams; t += workers) {
      Team team{std::span(blocks).subspan(t * team_size, team_size), densities[worker],
                transitions};
      job(team);
    }
  };
  return interruptible_for(workers, work, proceed);
}

void Chains::State::evaluate_proposals() {
  for (ChainBlock& block : blocks) block.asking = block.occupied;
  for_each_team(false, [](Team& team) { team.density.evaluate(team.blocks); }, {});
}

Chains::Chains(std::shared_ptr<const Target> target, MapPointer map, const Batch& starts,
               Random random, bool with_gradients)
    : state_(std::make_unique<State>(std::move(target), std::move(map), starts.size(), random,
                                     with_gradients)) {
  if (starts.dimension() != state_->map->dimension()) {
    throw InputError(fmt::format("the starts have {} coordinates, but the target has {}",
                                 starts.dimension(), state_->map->dimension()));
  }
  Batch reference = starts;
  reference.resize(starts.blocks() * kLanes);
  for (std::size_t i = starts.size(); i < reference.size(); ++i) reference.copy_point(i, starts, 0);
  map_forward(*state_->map, reference);
  for (ChainBlock& block : state_->blocks) {
    const std::span<const Lanes> start = reference.block(block.index);
    std::copy(start.begin(), start.end(), block.proposal.position().begin());
  }
  state_->evaluate_proposals();
  for (ChainBlock& block : state_->blocks) block.current = block.proposal;
}

Chains::Chains(Chains&&) noexcept = default;
Chains& Chains::operator=(Chains&&) noexcept = default;
Chains::~Chains() = default;

std::size_t Chains::size() const { return state_->size; }

const MapPointer& Chains::map() const { return state_->map; }

const std::shared_ptr<const Target>& Chains::target() const { return state_->target; }

Batch Chains::points() const {
  Batch points(size(), map()->dimension());
  for (ChainBlock& block : state_->blocks) {
    const std::span<const Lanes> position = block.current.position();
    std::copy(position.begin(), position.end(), points.block(block.index).begin());
  }
  map_inverse(*map(), points);
  return points;
}

Tally Chains::take_tally() {
  Tally total;
  for (ChainBlock& block : state_->blocks) total.add(std::exchange(block.tally, {}));
  return total;
}

Trace Chains::advance(const Leg& leg, const std::function<bool()>& proceed) {
  State& state = *state_;
  const std::size_t dimension = map()->dimension();
  check_leg(leg, dimension, size(), state.with_gradients);
  const std::size_t width = state.blocks.size() * kLanes;
  if (leg.draws == 0) return {width};
  const std::size_t count = leg.draws * width;
  Trace trace{width, Batch(count, dimension), Batch(leg.record_gradients ? count : 0, dimension),
              Batch(count, kStatisticCount)};
  for (ChainBlock& block : state.blocks) {
    block.statistics = {};
    block.step_factor = each_lane([&](std::size_t i) {
      const std::size_t chain = block.index * kLanes + i;
      return chain < leg.step_factors.size() ? leg.step_factors[chain] : 1.0;
    });
  }

  state.before_leg.assign(state.blocks.begin(), state.blocks.end());
  const auto undo = [&] {
    for (ChainBlock& block : state.blocks) {
      static_cast<BlockState&>(block) = state.before_leg[block.index];
    }
  };
  const auto job = [&](Team& team) { run_leg(leg, team, trace); };
  try {
    if (state.for_each_team(holds<CustomProposal>(leg.kernels), job, proceed)) {
      state.transitions += leg.draws * leg.thin;
      return trace;
    }
  } catch (...) {
    undo();
    throw;
  }
  undo();
  return {width};
}

Archive Chains::save() const {
  const State& state = *state_;
  Batch locations(size(), state.blocks[0].current.all().size());
  std::vector<double> counters;
  for (const ChainBlock& block : state.blocks) {
    const std::span<const Lanes> location = block.current.all();
    std::copy(location.begin(), location.end(), locations.block(block.index).begin());
    counters.push_back(static_cast<double>(block.random.counter));
    for (const Random& random : block.lane_random) {
      counters.push_back(static_cast<double>(random.counter));
    }
  }
  Archive archive;
  archive.put_child("map", map()->save());
  archive.put("locations", to_array(locations));
  archive.put("counters", std::move(counters));
  archive.put_integer("key", state.key);
  archive.put_integer("with_gradients", state.with_gradients);
  archive.put_integer("transitions", state.transitions);
  return archive;
}

Chains::Chains(std::shared_ptr<const Target> target, const Archive& archive) {
  const bool with_gradients = archive.integer("with_gradients") != 0;
  const Location layout(target->structure().dimension, with_gradients);
  Batch locations = read_batch(archive, "locations", layout.all().size());
  state_ =
      std::make_unique<State>(std::move(target), load_map(archive.child("map")), locations.size(),
                              Random{archive.integer("key")}, with_gradients);
  state_->transitions = archive.integer("transitions");
  const std::vector<std::size_t> counters = archive.indices("counters", std::size_t{1} << 53);
  if (counters.size() != locations.blocks() * (kLanes + 1)) {
    throw InputError("the stored chains do not have a random stream each");
  }
  locations.resize(locations.blocks() * kLanes);
  for (std::size_t i = size(); i < locations.size(); ++i) locations.copy_point(i, locations, 0);
  auto counter = counters.begin();
  for (ChainBlock& block : state_->blocks) {
    const std::span<const Lanes> location = locations.block(block.index);
    std::copy(location.begin(), location.end(), block.current.all().begin());
    block.random.counter = *counter++;
    for (Random& random : block.lane_random) random.counter = *counter++;
    block.proposal = block.current;
  }
  // No fingerprint can see inside a user's function, but its values can be compared.
  state_->evaluate_proposals();
  for (ChainBlock& block : state_->blocks) {
    require_same_density(block);
    block.tally = {};
  }
}

}  // namespace pushforward
