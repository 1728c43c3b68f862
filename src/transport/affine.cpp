#include "pushforward/transport/affine.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "numerics/lane_algebra.hpp"
#include "numerics/stored.hpp"
#include "pushforward/numerics/error.hpp"

namespace pushforward {
namespace {

void require_of_affine(bool holds, std::string_view what) {
  if (!holds) throw InputError(fmt::format("an affine map needs {}", what));
}

void require_finite_entries(std::span<const double> values) {
  const auto finite = [](double value) { return std::isfinite(value); };
  require_of_affine(std::all_of(values.begin(), values.end(), finite), "finite numbers");
}

double log_of_scale(double scale) {
  require_of_affine(scale > 0 && std::isnormal(scale), "positive, finite scales");
  return std::log(scale);
}

// x = location + A r, for the A that a subclass applies.
class AffineMap : public TransportMap {
 public:
  std::size_t dimension() const final { return location_.size(); }

  Lanes forward(std::span<Lanes> point, std::span<Lanes> scratch) const final {
    lane_algebra::shift(-1, location_, point);
    solve(point, scratch);
    return Lanes::all(-log_determinant_);
  }

  Lanes inverse(std::span<Lanes> point, std::span<Lanes> scratch) const final {
    multiply(point, scratch);
    lane_algebra::shift(1, location_, point);
    return Lanes::all(log_determinant_);
  }

  Archive save() const final {
    Archive archive;
    archive.put_text("kind", "affine");
    archive.put("location", location_);
    save_matrix(archive);
    return archive;
  }

 protected:
  explicit AffineMap(std::vector<double> location) : location_(std::move(location)) {
    require_of_affine(!location_.empty(), "at least one dimension");
    require_finite_entries(location_);
  }

  void include_in_determinant(double scale) { log_determinant_ += log_of_scale(scale); }

 private:
  virtual void multiply(std::span<Lanes> x, std::span<Lanes> scratch) const = 0;
  virtual void solve(std::span<Lanes> x, std::span<Lanes> scratch) const = 0;
  virtual void save_matrix(Archive& archive) const = 0;

  std::vector<double> location_;
  double log_determinant_ = 0;
};

// Of rank zero, it is the diagonal map.
class LowRankMap final : public AffineMap {
 public:
  LowRankMap(std::vector<double> location, std::vector<double> scales, Matrix directions,
             std::vector<double> stretches)
      : AffineMap(std::move(location)),
        scales_(std::move(scales)),
        directions_(std::move(directions)),
        stretches_(std::move(stretches)) {
    require_of_affine(scales_.size() == dimension(), "a scale for each dimension");
    require_of_affine(directions_.rows() == rank() && directions_.columns() == dimension(),
                      "a direction for each stretch");
    require_orthonormal_directions();
    for (const double scale : scales_) {
      include_in_determinant(scale);
      inverse_scales_.push_back(1 / scale);
    }
    for (const double stretch : stretches_) {
      include_in_determinant(stretch);
      growth_.push_back(stretch - 1);
      shrinkage_.push_back(1 / stretch - 1);
    }
  }

  std::size_t scratch_size() const override { return rank(); }

  void gradient_to_reference(std::span<Lanes> gradient, std::span<Lanes> scratch) const override {
    lane_algebra::scale(scales_, gradient);
    add_along_directions(growth_, gradient, scratch);
  }

  void gradient_to_target(std::span<Lanes> gradient, std::span<Lanes> scratch) const override {
    add_along_directions(shrinkage_, gradient, scratch);
    lane_algebra::scale(inverse_scales_, gradient);
  }

  std::string describe() const override {
    return rank() == 0 ? "diagonal affine" : fmt::format("low-rank affine (rank {})", rank());
  }

 private:
  std::size_t rank() const { return stretches_.size(); }

  void require_orthonormal_directions() const {
    constexpr double kTolerance = 1e-8;
    require_of_affine(rank() <= dimension(), "no more directions than dimensions");
    for (std::size_t i = 0; i < rank(); ++i) {
      const auto u = directions_.row(i);
      for (std::size_t j = 0; j <= i; ++j) {
        const double dot =
            std::transform_reduce(u.begin(), u.end(), directions_.row(j).begin(), 0.0);
        require_of_affine(std::abs(dot - (i == j ? 1 : 0)) < kTolerance, "orthonormal directions");
      }
    }
  }

  // x += Σ factors[k] u_k u_kᵀ x.
  void add_along_directions(std::span<const double> factors, std::span<Lanes> x,
                            std::span<Lanes> scratch) const {
    if (rank() == 0) return;
    const std::span<Lanes> components = scratch.first(rank());
    lane_algebra::multiply(directions_, x, components);
    lane_algebra::scale(factors, components);
    lane_algebra::add_transposed_product(directions_, components, x);
  }

  void multiply(std::span<Lanes> x, std::span<Lanes> scratch) const override {
    add_along_directions(growth_, x, scratch);
    lane_algebra::scale(scales_, x);
  }

  void solve(std::span<Lanes> x, std::span<Lanes> scratch) const override {
    lane_algebra::scale(inverse_scales_, x);
    add_along_directions(shrinkage_, x, scratch);
  }

  void save_matrix(Archive& archive) const override {
    archive.put("scales", scales_);
    archive.put("directions", to_array(directions_));
    archive.put("stretches", stretches_);
  }

  std::vector<double> scales_;
  Matrix directions_;
  std::vector<double> stretches_;
  std::vector<double> inverse_scales_;
  std::vector<double> growth_;
  std::vector<double> shrinkage_;
};

class DenseMap final : public AffineMap {
 public:
  DenseMap(std::vector<double> location, Matrix cholesky)
      : AffineMap(std::move(location)), lower_(std::move(cholesky)) {
    require_of_affine(lower_.rows() == dimension() && lower_.columns() == dimension(),
                      "a square matrix of its own dimension");
    for (std::size_t i = 0; i < dimension(); ++i) {
      include_in_determinant(lower_(i, i));
      std::fill(lower_.row(i).begin() + i + 1, lower_.row(i).end(), 0.0);
    }
    require_finite_entries(lower_.values());
  }

  std::size_t scratch_size() const override { return 0; }

  void gradient_to_reference(std::span<Lanes> gradient, std::span<Lanes>) const override {
    lane_algebra::multiply_lower_transposed(lower_, gradient);
  }

  void gradient_to_target(std::span<Lanes> gradient, std::span<Lanes>) const override {
    lane_algebra::solve_lower_transposed(lower_, gradient);
  }

  std::string describe() const override { return "dense affine"; }

 private:
  void multiply(std::span<Lanes> x, std::span<Lanes>) const override {
    lane_algebra::multiply_lower(lower_, x);
  }

  void solve(std::span<Lanes> x, std::span<Lanes>) const override {
    lane_algebra::solve_lower(lower_, x);
  }

  void save_matrix(Archive& archive) const override { archive.put("cholesky", to_array(lower_)); }

  Matrix lower_;
};

}  // namespace

MapPointer identity_map(std::size_t dimension) {
  return diagonal_map(std::vector(dimension, 0.0), std::vector(dimension, 1.0));
}

MapPointer diagonal_map(std::vector<double> location, std::vector<double> scales) {
  Matrix no_directions(0, location.size());
  return low_rank_map(std::move(location), std::move(scales), std::move(no_directions), {});
}

MapPointer low_rank_map(std::vector<double> location, std::vector<double> scales, Matrix directions,
                        std::vector<double> stretches) {
  return std::make_shared<LowRankMap>(std::move(location), std::move(scales), std::move(directions),
                                      std::move(stretches));
}

MapPointer dense_map(std::vector<double> location, Matrix cholesky) {
  return std::make_shared<DenseMap>(std::move(location), std::move(cholesky));
}

MapPointer load_affine_map(const Archive& archive) {
  if (archive.contains("cholesky")) {
    return dense_map(read_vector(archive, "location"), read_matrix(archive, "cholesky"));
  }
  return low_rank_map(read_vector(archive, "location"), read_vector(archive, "scales"),
                      read_matrix(archive, "directions"), read_vector(archive, "stretches"));
}

}  // namespace pushforward
