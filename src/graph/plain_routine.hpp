#pragma once

#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "pushforward/graph/program.hpp"
#include "pushforward/numerics/error.hpp"

namespace pushforward {

/// A Routine, given by its parts.
struct RoutineParts {
  std::string_view name;
  /// Each Frame gets a copy, so a mutable lambda may hold scratch space.
  Routine::Runner run;
  /// Left out, there is no gradient.
  std::function<std::vector<Expr>(std::span<const Expr> arguments, const Expr& result,
                                  const Expr& adjoint)>
      pull_back;
  std::function<std::string(Routine::Arguments arguments)> explain_failure;
  /// Routine::repeats of each argument. Left out, it is 1.
  std::vector<std::size_t> repeats;
};

inline Expr call(RoutineParts parts, std::vector<Expr> arguments, std::size_t size) {
  class Plain : public Routine {
   public:
    explicit Plain(RoutineParts given) : parts_(std::move(given)) {}
    std::string_view name() const override { return parts_.name; }
    Runner runner() const override { return parts_.run; }
    bool differentiable() const override { return static_cast<bool>(parts_.pull_back); }
    std::vector<Expr> pull_back(std::span<const Expr> inputs, const Expr& result,
                                const Expr& adjoint) const override {
      if (!parts_.pull_back) throw Error(std::string(parts_.name) + " has no gradient");
      return parts_.pull_back(inputs, result, broadcast(adjoint, result.size()));
    }
    std::string explain_failure(Arguments inputs) const override {
      return parts_.explain_failure ? parts_.explain_failure(inputs) : std::string();
    }
    std::size_t repeats(std::size_t argument) const override {
      return parts_.repeats.empty() ? 1 : parts_.repeats[argument];
    }

   private:
    RoutineParts parts_;
  };
  return call(std::make_shared<const Plain>(std::move(parts)), std::move(arguments), size);
}

/// A Frame that a Runner can hold: a copy has fresh memory for the same Program.
class OwnFrame : public Frame {
 public:
  explicit OwnFrame(const Program& program) : Frame(program), program_(program) {}
  OwnFrame(const OwnFrame& other) : OwnFrame(other.program_) {}
  OwnFrame(OwnFrame&&) = default;

 private:
  Program program_;
};

/// The pull_back of a Routine that is constant between jumps.
inline std::vector<Expr> zero_adjoints(std::span<const Expr> arguments, const Expr& /*result*/,
                                       const Expr& /*adjoint*/) {
  return std::vector<Expr>(arguments.size());
}

}  // namespace pushforward
