#include "graph/layout.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "pushforward/numerics/error.hpp"

namespace pushforward {
namespace {

/// A value's memory is a stretch of its owner's.
struct Home {
  ValueId owner = 0;
  std::size_t offset = 0;
};

/// The steps that first write and last read an owner's memory.
struct Lifetime {
  std::size_t first = std::numeric_limits<std::size_t>::max();
  std::size_t last = 0;
};

bool is_written_by_a_step(const PlanValue& value) {
  return value.kind == PlanValue::Kind::kComputed ||
         value.kind == PlanValue::Kind::kConcatenation || value.kind == PlanValue::Kind::kCalled;
}

std::vector<bool> find_stored(const ValuePlan& plan) {
  std::vector<bool> stored(plan.values.size());
  for (const ValueId id : plan.inputs) stored[id] = true;
  for (const ValueId id : plan.outputs) stored[id] = true;
  for (const PlanValue& user : plan.values) {
    for (std::size_t k = 0; k < user.arguments.size(); ++k) {
      if (!plan.flows_within_loop(user, k) && !reads_stream(plan, user, k)) {
        stored[user.arguments[k]] = true;
      }
    }
  }
  return stored;
}

std::vector<Home> find_homes(const std::vector<PlanValue>& values) {
  std::vector<Home> homes(values.size());
  for (ValueId id = 0; id < values.size(); ++id) homes[id].owner = id;
  for (ValueId id = values.size(); id-- > 0;) {
    if (values[id].kind != PlanValue::Kind::kConcatenation) continue;
    std::size_t offset = homes[id].offset;
    for (const ValueId part : values[id].arguments) {
      if (is_written_by_a_step(values[part]) && homes[part].owner == part) {
        homes[part] = {homes[id].owner, offset};
      }
      offset += values[part].size;
    }
  }
  for (ValueId id = 0; id < values.size(); ++id) {
    const PlanValue& value = values[id];
    if (value.kind != PlanValue::Kind::kView) continue;
    homes[id] = homes[value.arguments[0]];
    if (value.node->op == Op::kSlice) homes[id].offset += value.node->first();
  }
  return homes;
}

std::vector<Lifetime> find_lifetimes(const ValuePlan& plan, const std::vector<Home>& homes) {
  std::vector<Lifetime> lifetimes(plan.values.size());
  for (ValueId id = 0; id < plan.values.size(); ++id) {
    const PlanValue& value = plan.values[id];
    if (!is_written_by_a_step(value)) continue;
    Lifetime& own = lifetimes[homes[id].owner];
    own = {std::min<std::size_t>(own.first, value.step),
           std::max<std::size_t>(own.last, value.step)};
    for (const ValueId argument : value.arguments) {
      std::size_t& last = lifetimes[homes[argument].owner].last;
      last = std::max<std::size_t>(last, value.step);
    }
  }
  for (const ValueId id : plan.outputs) lifetimes[homes[id].owner].last = plan.steps.size();
  return lifetimes;
}

}  // namespace

std::size_t Allocator::take(std::size_t size) {
  std::vector<std::size_t>& released = released_[size];
  if (released.empty()) {
    if (size_ + size > std::numeric_limits<std::uint32_t>::max()) {
      throw InputError("the model is too large: its arrays would take more than 256 GiB");
    }
    return std::exchange(size_, size_ + size);
  }
  const std::size_t offset = released.back();
  released.pop_back();
  return offset;
}

bool reads_stream(const ValuePlan& plan, const PlanValue& user, std::size_t k) {
  const PlanValue& argument = plan.values[user.arguments[k]];
  const bool by_row = user.reads_by_row(k) || user.kind == PlanValue::Kind::kConcatenation;
  return by_row && argument.kind == PlanValue::Kind::kConstant && argument.size > kTileRows;
}

MemoryLayout lay_out(const ValuePlan& plan) {
  const std::vector<PlanValue>& values = plan.values;
  const std::vector<bool> stored = find_stored(plan);
  const std::vector<Home> homes = find_homes(values);
  const std::vector<Lifetime> lifetimes = find_lifetimes(plan, homes);

  MemoryLayout layout{.offsets = std::vector<std::optional<std::size_t>>(values.size())};
  Allocator allocator;
  for (ValueId id = 0; id < values.size(); ++id) {
    if (values[id].kind == PlanValue::Kind::kNoise)
      layout.offsets[id] = allocator.take(values[id].size);
  }
  layout.noise = {0, allocator.size()};

  std::vector<ValueId> temporaries;
  for (ValueId id = 0; id < values.size(); ++id) {
    if (!stored[id] || homes[id].owner != id || layout.offsets[id]) continue;
    if (is_written_by_a_step(values[id])) {
      temporaries.push_back(id);
    } else {
      layout.offsets[id] = allocator.take(values[id].size);
    }
  }

  std::vector<ValueId> dying = temporaries;
  std::stable_sort(temporaries.begin(), temporaries.end(),
                   [&](auto a, auto b) { return lifetimes[a].first < lifetimes[b].first; });
  std::stable_sort(dying.begin(), dying.end(),
                   [&](auto a, auto b) { return lifetimes[a].last < lifetimes[b].last; });
  auto dead = dying.begin();
  for (const ValueId id : temporaries) {
    for (; lifetimes[*dead].last < lifetimes[id].first; ++dead) {
      allocator.release({*layout.offsets[*dead], values[*dead].size});
    }
    layout.offsets[id] = allocator.take(values[id].size);
  }

  for (ValueId id = 0; id < values.size(); ++id) {
    const Home& home = homes[id];
    if (home.owner != id) layout.offsets[id] = *layout.offsets[home.owner] + home.offset;
  }
  layout.size = allocator.size();
  return layout;
}

}  // namespace pushforward
