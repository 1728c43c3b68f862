#include "transport/student.hpp"

#include <cmath>

#include "numerics/vector_special.hpp"

namespace pushforward {

double student_constant(double heaviness, std::size_t dimension) {
  if (heaviness == 0) return 0;
  const double shape = 1 / (2 * heaviness);
  Lanes values = Lanes::all(shape);
  values[1] += dimension / 2.0;
  const Lanes* argument = &values;
  vector_special::lgamma(&argument, &values, 1);
  return values[1] - values[0] - dimension / 2.0 * std::log(shape);
}

}  // namespace pushforward
