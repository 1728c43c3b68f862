#include "graph/adjoint.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace pushforward {
namespace {

/// A scale that can be divided out without changing what is zero or infinite.
bool is_ordinary_number(const Expr& a) { return as_number(a) && std::isnormal(*as_number(a)); }

bool same_scale(const Expr& a, const Expr& b) {
  return a.node() == b.node() || (as_number(a) && as_number(a) == as_number(b));
}

Adjoint plus(const Adjoint& a, const Adjoint& b) {
  const bool masked = a.masked && b.masked;  // What one use needs everywhere cannot be NaN.
  if (same_scale(a.scale, b.scale)) return {a.scale, a.values + b.values, masked};
  if (is_ordinary_number(a.scale)) {
    return {a.scale, a.values + (b.scale / a.scale) * b.values, masked};
  }
  if (is_ordinary_number(b.scale)) return plus(b, a);
  return {1.0, a.scale * a.values + b.scale * b.values, masked};
}

}  // namespace

Adjoint Adjoint::times(const Expr& factor, std::size_t size) const {
  if (is_ordinary_number(factor)) return {scale * factor, values, masked};
  if (masked) return with_values(multiply_or_zero(values, factor));
  if (factor.size() < size) return {scale * factor, values};
  if (values.size() < size) return {scale * values, factor};
  return with_values(values * factor);
}

Adjoint Adjoint::over(const Expr& divisor, std::size_t size) const {
  if (masked || divisor.is_constant() || divisor.size() < size || values.size() < size ||
      values.is_constant()) {
    return times(1.0 / divisor, size);
  }
  return with_values(values / divisor);
}

void AdjointSum::add(const Adjoint& adjoint) {
  whole_ = whole_.values ? plus(whole_, adjoint) : adjoint;
}

void AdjointSum::add_at(Positions positions, const Adjoint& adjoint) {
  parts_.push_back({std::move(positions), adjoint});
}

Adjoint AdjointSum::total(std::size_t size) {
  if (parts_.empty()) return whole_;
  std::stable_sort(parts_.begin(), parts_.end(),
                   [](const Part& a, const Part& b) { return a.positions[0] < b.positions[0]; });
  Positions positions;
  std::vector<Expr> values;
  bool masked = false;
  for (const Part& part : parts_) {
    positions.insert(positions.end(), part.positions.begin(), part.positions.end());
    values.push_back(part.adjoint.expand(part.positions.size()));
    masked |= part.adjoint.masked;
  }
  parts_.clear();
  masked |= !covers(positions, size);
  add({1.0, scatter_sum(concatenate(values), std::move(positions), size), masked});
  return whole_;
}

bool covers(const Positions& positions, std::size_t size) {
  std::vector<bool> seen(size);
  for (const std::uint32_t position : positions) seen[position] = true;
  return std::find(seen.begin(), seen.end(), false) == seen.end();
}

}  // namespace pushforward
