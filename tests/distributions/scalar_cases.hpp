#pragma once

#include <functional>
#include <string>
#include <vector>

namespace pushforward {

/// A distribution of scalars, with an independent truth at some points. Long doubles reach far
/// beyond where a double's tails underflow.
struct ScalarCase {
  using Function = std::function<long double(long double)>;
  struct Truth {
    Function density;
    Function cdf;
    Function ccdf;
  };

  std::string family;
  std::vector<double> arguments;
  Truth truth;
  /// The first is a typical value.
  std::vector<double> points;
};

const std::vector<ScalarCase>& scalar_cases();

}  // namespace pushforward
