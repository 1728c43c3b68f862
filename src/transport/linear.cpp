#include "transport/linear.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "numerics/lane_algebra.hpp"
#include "numerics/linalg.hpp"
#include "pushforward/numerics/error.hpp"

namespace pushforward {
namespace {

bool is_finite_throughout(std::span<const double> numbers) {
  return std::ranges::all_of(numbers, [](double number) { return std::isfinite(number); });
}

class LinearMap final : public TransportMap {
 public:
  LinearMap(std::vector<double> origin, Matrix matrix, InverseMatrix inverse)
      : origin_(std::move(origin)), matrix_(std::move(matrix)), inverse_(std::move(inverse)) {}

  std::size_t dimension() const override { return origin_.size(); }
  std::size_t scratch_size() const override { return dimension(); }

  Lanes forward(std::span<Lanes> point, std::span<Lanes> scratch) const override {
    lane_algebra::shift(-1, origin_, point);
    lane_algebra::multiply(matrix_, moved(point, scratch), point);
    return Lanes::all(inverse_.log_determinant);
  }
  Lanes inverse(std::span<Lanes> point, std::span<Lanes> scratch) const override {
    lane_algebra::multiply(inverse_.matrix, moved(point, scratch), point);
    lane_algebra::shift(1, origin_, point);
    return Lanes::all(-inverse_.log_determinant);
  }
  void gradient_to_reference(std::span<Lanes> gradient, std::span<Lanes> scratch) const override {
    lane_algebra::add_transposed_product(inverse_.matrix, moved(gradient, scratch), gradient);
  }
  void gradient_to_target(std::span<Lanes> gradient, std::span<Lanes> scratch) const override {
    lane_algebra::add_transposed_product(matrix_, moved(gradient, scratch), gradient);
  }

  std::string describe() const override { return "linear"; }

  Archive save() const override {
    Archive archive;
    archive.put_text("kind", "linear");
    archive.put("origin", origin_);
    archive.put("matrix", std::vector<double>(matrix_.values().begin(), matrix_.values().end()));
    return archive;
  }

 private:
  // Moves `values` to the scratch space, and leaves zeros.
  static std::span<const Lanes> moved(std::span<Lanes> values, std::span<Lanes> scratch) {
    for (std::size_t i = 0; i < values.size(); ++i) scratch[i] = std::exchange(values[i], {});
    return scratch.first(values.size());
  }

  std::vector<double> origin_;
  Matrix matrix_;
  InverseMatrix inverse_;
};

}  // namespace

std::optional<InverseMatrix> invert(const Matrix& matrix) {
  const ThinQr qr = thin_qr(matrix);
  const Matrix lower = transpose(qr.r);
  InverseMatrix inverse{solve_lower_transposed(lower, transpose(qr.q)),
                        cholesky_log_determinant(lower) / 2};
  if (!is_finite_throughout(inverse.matrix.values())) return std::nullopt;
  return inverse;
}

MapPointer linear_map(std::vector<double> origin, Matrix matrix) {
  std::optional<InverseMatrix> inverse = invert(matrix);
  if (!inverse || !is_finite_throughout(origin)) return nullptr;
  return std::make_shared<LinearMap>(std::move(origin), std::move(matrix), std::move(*inverse));
}

MapPointer load_linear_map(const Archive& archive) {
  const std::size_t dimension = archive.array("origin").size();
  const std::vector<double> numbers = archive.numbers("matrix", dimension * dimension);
  Matrix matrix(dimension, dimension);
  std::ranges::copy(numbers, matrix.values().begin());
  MapPointer map = linear_map(archive.numbers("origin", dimension), std::move(matrix));
  if (!map) throw InputError("a stored linear map cannot be inverted");
  return map;
}

}  // namespace pushforward
