#include "model/fit_input.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "pushforward/numerics/error.hpp"
#include "pushforward/numerics/threads.hpp"

namespace pushforward {
namespace {

/// 8 GB of numbers.
constexpr std::size_t kLargestTable = std::size_t{1} << 30U;
/// A thread's work between two calls of the monitor: some tens of milliseconds.
constexpr double kOperationsPerRound = 1e7;

}  // namespace

Expr FitInput::variable(std::string_view name) const {
  return slice(columns_, fit_.first_column(name), element_count(fit_.variable(name).shape));
}

void FitInput::run(Frame& frame, std::size_t block, Random random) const {
  const std::span<Lanes> input = frame.input(0);
  for (std::size_t c = 0; c < input.size(); ++c) {
    const std::span<const double> column = fit_.column(c);
    for (std::size_t lane = 0; lane < kLanes; ++lane) {
      input[c][lane] = column[std::min(block * kLanes + lane, draws() - 1)];
    }
  }
  Random stream = random.split(block);
  frame.draw_noise(stream);
  frame.run();
}

Draws FitInput::tabulate(const Program& program, std::vector<Variable> variables, Random random,
                         const Inspector& inspect, std::size_t copies) const {
  const std::size_t columns = column_count(variables);
  if (draws() > kLargestTable / std::max<std::size_t>(columns, 1)) {
    throw InputError(
        fmt::format("{} draws of {} numbers exceed the {} that a result can hold: use fewer draws, "
                    "or fewer rows at a time",
                    draws(), columns, kLargestTable));
  }
  Draws table(std::move(variables), fit_.chains(), fit_.length());
  const std::size_t width = copies * kLanes;
  const auto run_block = [&](Frame& frame, std::size_t block) {
    run(frame, block, random);
    const std::span<const Lanes> output = frame.output(0);
    const std::size_t filled = std::min(width, draws() - block * width);
    for (std::size_t c = 0; c < columns; ++c) {
      std::memcpy(&table.column(c)[block * width], &output[c * copies], filled * sizeof(double));
    }
    if (inspect) inspect(block, frame);
  };

  const std::size_t blocks = (draws() + width - 1) / width;
  std::vector<Frame> frames;
  while (frames.size() < std::min(blocks, thread_budget())) frames.emplace_back(program);
  const auto each = 1 + static_cast<std::size_t>(kOperationsPerRound / (1 + program.cost()));
  for (std::size_t done = 0; done < blocks; done += each * frames.size()) {
    const double fraction = static_cast<double>(done) / static_cast<double>(blocks);
    if (monitor_ && !monitor_({"drawing", fraction})) throw Error("stopped before the last draw");
    const std::size_t round = std::min(blocks - done, each * frames.size());
    parallel_for(frames.size(), [&](std::size_t task) {
      const std::size_t last = (task + 1) * round / frames.size();
      for (std::size_t b = task * round / frames.size(); b < last; ++b)
        run_block(frames[task], done + b);
    });
  }
  return table;
}

}  // namespace pushforward
