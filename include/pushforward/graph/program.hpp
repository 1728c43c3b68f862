#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "pushforward/graph/expr.hpp"
#include "pushforward/numerics/random.hpp"

namespace pushforward {

/// Expressions lowered to flat instructions on lanes. Immutable, and cheap to copy.
class Program {
 public:
  /// Throws Error if an output depends on an input that is not listed.
  Program(std::span<const Expr> inputs, std::span<const Expr> outputs);

  std::size_t instruction_count() const;
  /// Roughly the arithmetic operations in a run, per point.
  double cost() const;

  struct Code;

 private:
  friend class Frame;
  std::shared_ptr<const Code> code_;
};

/// The memory in which a Program runs on kLanes points: use one per thread. Inputs and noise keep
/// their values between runs.
class Frame {
 public:
  explicit Frame(const Program& program);
  Frame(Frame&&) noexcept;
  Frame& operator=(Frame&&) noexcept;
  ~Frame();

  std::span<Lanes> input(std::size_t index);
  /// Fills every Expr::noise that the program reads.
  void draw_noise(Random& random);
  /// Allocates nothing. Long arrays are shared among threads, without changing any result.
  void run();
  std::span<const Lanes> output(std::size_t index) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace pushforward
