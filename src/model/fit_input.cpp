#include "model/fit_input.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "pushforward/numerics/error.hpp"
#include "pushforward/numerics/threads.hpp"

namespace pushforward {
namespace {

/// 8 GB of numbers.
constexpr std::size_t kLargestTable = std::size_t{1} << 30U;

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
                         const Inspector& inspect) const {
  const std::size_t columns = column_count(variables);
  if (draws() > kLargestTable / std::max<std::size_t>(columns, 1)) {
    throw InputError(fmt::format("{} draws of {} numbers are more than a result can hold ({})",
                                 draws(), columns, kLargestTable));
  }
  Draws table(std::move(variables), fit_.chains(), fit_.length());
  const std::size_t blocks = blocks_for(draws());
  const std::size_t tasks = std::min(blocks, thread_budget());
  parallel_for(tasks, [&](std::size_t task) {
    Frame frame(program);
    for (std::size_t b = task * blocks / tasks; b < (task + 1) * blocks / tasks; ++b) {
      run(frame, b, random);
      const std::span<const Lanes> output = frame.output(0);
      const std::size_t filled = std::min(kLanes, draws() - b * kLanes);
      for (std::size_t c = 0; c < columns; ++c) {
        std::copy_n(output[c].values.begin(), filled, &table.column(c)[b * kLanes]);
      }
      if (inspect) inspect(b, frame);
    }
  });
  return table;
}

}  // namespace pushforward
