#include "pushforward/api/density_measure.hpp"

#include <memory>
#include <utility>

#include "numerics/stored.hpp"
#include "pushforward/api/density_source.hpp"
#include "pushforward/model/simulate.hpp"
#include "pushforward/numerics/error.hpp"

namespace pushforward {
namespace {

class MeasureStart final : public StartDensity {
 public:
  explicit MeasureStart(Measure measure) : measure_(std::move(measure)) {
    const std::vector<Variable> parts = measure_.sample({}).variables();
    if (parts.size() != 1 || parts[0].shape.size() > 1 || parts[0].integer) {
      throw InputError("a start is a continuous measure on scalars or on vectors");
    }
    shape_ = parts[0].shape;
  }

  std::size_t dimension() const override { return element_count(shape_); }

  std::vector<double> log_density(const Batch& points) const override {
    Shape shape = shape_;
    shape.insert(shape.begin(), points.size());
    const Array values = measure_.log_density(to_array(points).view(shape));
    return {values.values().begin(), values.values().end()};
  }

  Batch draw(std::size_t count, Random random) const override {
    const Draws draws = measure_.sample({.draws = count, .seed = random.bits()});
    Batch points(count, dimension());
    for (std::size_t j = 0; j < dimension(); ++j) {
      const std::span<const double> column = draws.column(j);
      for (std::size_t i = 0; i < count; ++i) points(i, j) = column[i];
    }
    return points;
  }

  std::string describe() const override { return "a measure of the user's"; }

 private:
  Measure measure_;
  Shape shape_;
};

}  // namespace

Measure density_measure(const Density& density) {
  const Source source = density_source(density);
  return {source, source.shape()};
}

StartPointer measure_start(const Measure& measure) {
  return std::make_shared<MeasureStart>(measure);
}

}  // namespace pushforward
