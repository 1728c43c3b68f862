#pragma once

#include <limits>

#include "model/node_memo.hpp"
#include "pushforward/distributions/distribution.hpp"

namespace pushforward {

/// Holds every element of an expression that is not NaN, in exact arithmetic. The largest double
/// stands for any finite number, and the smallest positive one for any number above 0.
struct ValueRange {
  static constexpr double kHuge = std::numeric_limits<double>::max();

  double low = -kHuge;
  double high = kHuge;

  bool bounded() const { return low > -kHuge && high < kHuge; }
};

ValueRange hull(const ValueRange& a, const ValueRange& b);

/// Interval arithmetic over the graph. It proves that a condition always holds, such as that
/// exp(x) is a valid scale, so that no evaluation has to test it.
class Ranges : public NodeMemo<ValueRange> {
 public:
  Ranges();

  /// Of a latent variable with this support.
  ValueRange within(const Support& support);
  bool always(const Tensor& condition) { return (*this)(condition.flat()).low >= 1; }
};

}  // namespace pushforward
