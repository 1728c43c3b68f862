#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "pushforward/graph/program.hpp"
#include "pushforward/numerics/progress.hpp"
#include "pushforward/target/draws.hpp"

namespace pushforward {

/// The draws of a fit, as an input to expressions. A simulation has a fit without variables.
class FitInput {
 public:
  /// `fit` must outlive it.
  explicit FitInput(const Draws& fit, Monitor monitor = {})
      : fit_(fit), columns_(Expr::input(fit.columns())), monitor_(std::move(monitor)) {}

  const Draws& fit() const { return fit_; }
  std::size_t draws() const { return fit_.chains() * fit_.length(); }
  /// The value of one of the fit's variables.
  Expr variable(std::string_view name) const;

  Program compile(std::span<const Expr> outputs) const { return {{&columns_, 1}, outputs}; }
  /// Runs such a program on one block of kLanes draws, with noise that depends on that block alone.
  void run(Frame& frame, std::size_t block, Random random) const;

  /// The table of a program's first output, which holds the elements of `variables`. `inspect` sees
  /// each block's frame, from any thread. Throws InputError if the table would be too large.
  /// A block of a program from widen() has `copies` times as many draws.
  using Inspector = std::function<void(std::size_t block, const Frame& frame)>;
  Draws tabulate(const Program& program, std::vector<Variable> variables, Random random,
                 const Inspector& inspect = {}, std::size_t copies = 1) const;

 private:
  const Draws& fit_;
  Expr columns_;
  Monitor monitor_;
};

}  // namespace pushforward
