#include "distributions/ordered_draw.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>

#include "distributions/range.hpp"
#include "graph/plain_routine.hpp"

namespace pushforward::formulas {
namespace {

constexpr int kMaxOrderTries = 100'000;

/// The inputs of the program that proposes a vector. The elements' arguments follow them.
enum ProposalInput : std::size_t { kUniforms, kLowerEdges, kUpperEdges, kFirstArgument };

Program proposal_program(const Distribution& elements, std::size_t size) {
  std::vector<Expr> inputs;
  std::vector<Tensor> values;
  for (std::size_t i = 0; i < kFirstArgument + elements.arguments.size(); ++i) {
    inputs.push_back(Expr::input(size));
    values.emplace_back(inputs.back(), Shape{}, size);
  }
  const Range cells{{elements.family, {values.begin() + kFirstArgument, values.end()}, {}, size},
                    values[kLowerEdges],
                    values[kUpperEdges]};
  const Tensor& u = values[kUniforms];
  return {inputs, std::array{cells.quantile_of_logs(log(u), log1p(-u)).flat()}};
}

/// Its arguments are a uniform for each vector, which keys a stream, then those of the elements.
struct OrderedSampler {
  OwnFrame frame;
  std::size_t size;
  std::shared_ptr<const std::vector<OrderGrid>> grids;

  void operator()(Routine::Arguments arguments, std::span<Lanes> result) {
    std::ranges::fill(frame.input(kLowerEdges), Lanes::all(-kInfinity));
    std::ranges::fill(frame.input(kUpperEdges), Lanes::all(kInfinity));
    std::ranges::fill(result, Lanes::all(std::nan("")));
    for (std::size_t i = 0; i < arguments[0].size(); ++i) {
      for (std::size_t j = 1; j < arguments.size(); ++j) {
        std::ranges::copy(arguments[j].subspan(i * size, size),
                          frame.input(kFirstArgument + j - 1).begin());
      }
      const OrderGrid* grid = grids->empty() ? nullptr : &(*grids)[i % grids->size()];
      draw_vector(arguments[0][i], grid, result.subspan(i * size, size));
    }
  }

  void draw_vector(const Lanes& keys, const OrderGrid* grid, std::span<Lanes> result) {
    std::array<bool, kLanes> done{};
    for (int attempt = 0; attempt < kMaxOrderTries && std::ranges::count(done, false) > 0;
         ++attempt) {
      for (std::size_t lane = 0; lane < kLanes; ++lane) {
        if (done[lane]) continue;
        Random random = Random{std::bit_cast<std::uint64_t>(keys[lane])}.split(attempt);
        for (Lanes& u : frame.input(kUniforms)) u[lane] = random.uniform();
        if (grid != nullptr)
          grid->draw_cells(random, lane, frame.input(kLowerEdges), frame.input(kUpperEdges));
      }
      frame.run();
      const std::span<const Lanes> proposal = frame.output(0);
      for (std::size_t lane = 0; lane < kLanes; ++lane) {
        // NaN counts as in order, so it ends the tries.
        const auto out_of_order = [lane](const Lanes& a, const Lanes& b) {
          return a[lane] >= b[lane];
        };
        if (done[lane] || std::ranges::adjacent_find(proposal, out_of_order) != proposal.end())
          continue;
        for (std::size_t k = 0; k < size; ++k) result[k][lane] = proposal[k][lane];
        done[lane] = true;
      }
    }
  }
};

}  // namespace

Tensor draw_in_order(const Distribution& elements, std::size_t size, std::size_t count,
                     std::vector<OrderGrid> grids) {
  RoutineParts parts{.name = "ordered draw"};
  if (!grids.empty()) parts.pull_back = zero_adjoints;
  parts.run = OrderedSampler{OwnFrame(proposal_program(elements, size)), size,
                             std::make_shared<const std::vector<OrderGrid>>(std::move(grids))};
  parts.explain_failure = [run = parts.run, total = size * count](Routine::Arguments arguments) {
    std::vector<Lanes> draws(total);
    Routine::Runner{run}(arguments, draws);
    if (std::ranges::none_of(draws, [](const Lanes& x) { return std::isnan(x[0]); }))
      return std::string();
    return fmt::format("no draw of an ordered vector was in order in {} tries", kMaxOrderTries);
  };
  std::vector<Expr> arguments{Expr::noise(count)};
  for (const Tensor& argument : elements.arguments)
    arguments.push_back(broadcast(argument.flat(), size * count));
  return {call(std::move(parts), arguments, size * count), {size}, count};
}

}  // namespace pushforward::formulas
