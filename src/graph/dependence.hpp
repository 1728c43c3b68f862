#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "pushforward/graph/expr.hpp"

namespace pushforward {

/// A few variables by number, in increasing order, or else "too many".
class Scope {
 public:
  static constexpr std::size_t kCapacity = 4;

  void insert(std::uint32_t variable);
  void insert(const Scope& other);

  bool overflows() const { return size_ > kCapacity; }
  /// The rest need a Scope that does not overflow.
  std::size_t size() const { return size_; }
  const std::uint32_t* begin() const { return variables_.data(); }
  const std::uint32_t* end() const { return begin() + size_; }
  std::uint32_t operator[](std::size_t k) const { return variables_[k]; }

 private:
  std::array<std::uint32_t, kCapacity> variables_{};
  std::uint32_t size_ = 0;
};

/// For each element of each expression, the elements of `input` that it may depend on. An
/// expression that depends on none gets an empty list.
std::vector<std::vector<Scope>> find_scopes(std::span<const Expr> expressions, const Expr& input);

}  // namespace pushforward
