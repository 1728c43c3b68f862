#include "model/centring.hpp"

#include <algorithm>
#include <cmath>

#include "pushforward/graph/functions.hpp"
#include "pushforward/graph/matrix.hpp"
#include "pushforward/numerics/error.hpp"

namespace pushforward {
namespace {

/// The share of the draws that a fit ignores at each end. Early in warm-up a few chains are far
/// out, with gradients many orders of magnitude larger than the rest.
constexpr double kTrimmedShare = 0.15;

bool is_factor(const Tensor& scale) { return scale.rank() == 2; }

Tensor element_scales(const Tensor& scale) { return is_factor(scale) ? diagonal(scale) : scale; }

Tensor strictly_lower(const Tensor& matrix) {
  const std::size_t rows = matrix.shape()[0];
  std::vector<double> mask(rows * rows);
  for (std::size_t i = 0; i < rows; ++i) std::fill_n(&mask[i * rows], i, 1.0);
  return multiply_or_zero(Array(matrix.shape(), std::move(mask)), matrix);
}

Tensor prior_weight(const Tensor& scale, const Pull& pull) {
  return 1 / (1 + pull.precision * square(scale));
}

struct Middle {
  double centre;
  double spread;
};

/// The mean and the mean absolute deviation, with the extreme values moved in.
Middle middle_of(std::span<double> values) {
  const auto trimmed = static_cast<std::size_t>(kTrimmedShare * static_cast<double>(values.size()));
  const auto quantile = [&](std::size_t rank) {
    std::nth_element(values.begin(), values.begin() + rank, values.end());
    return values[rank];
  };
  const double low = quantile(trimmed);
  const double high = quantile(values.size() - 1 - trimmed);
  const auto count = static_cast<double>(values.size());
  Middle middle{0, 0};
  for (const double x : values) middle.centre += std::clamp(x, low, high) / count;
  for (const double x : values) middle.spread += std::abs(std::clamp(x, low, high) - middle.centre);
  middle.spread = low < high ? middle.spread / count : 0;
  return middle;
}

}  // namespace

std::optional<ShiftedForm> ShiftedForm::of(const Distribution& distribution) {
  std::optional<LocationScale> parts = distribution.family->location_scale(distribution);
  if (!parts) return {};
  const Support support = parts->standard.family->support(parts->standard);
  if (support.upper) return {};
  ShiftedForm form;
  form.on_half_line_ = static_cast<bool>(support.lower);
  form.location_ = form.on_half_line_ ? log(parts->scale) : parts->location;
  form.scale_ = form.on_half_line_ ? 1.0 : parts->scale;
  form.parts_ = std::move(*parts);
  return form;
}

ShiftedForm form_of(const Distribution& distribution) {
  std::optional<ShiftedForm> form = ShiftedForm::of(distribution);
  if (!form) throw Error(distribution.family->name() + " has no location and scale");
  return std::move(*form);
}

Tensor ShiftedForm::link(const Tensor& x) const {
  const Tensor shifted = on_half_line_ ? parts_.location + exp(x) : x;
  return parts_.exponentiated ? exp(shifted) : shifted;
}

Distribution ShiftedForm::standard_for(std::size_t elements) const {
  Distribution standard = parts_.standard;
  standard.count = elements;
  return standard;
}

Tensor ShiftedForm::log_density(const Tensor& z) const {
  const Distribution standard = standard_for(z.flat().size());
  const Tensor each(z.flat(), {}, standard.count);
  if (!on_half_line_) return z.with_flat(standard.family->log_density(standard, each).flat());
  return z.with_flat(standard.family->log_density(standard, exp(each)).flat()) + z;
}

Tensor ShiftedForm::draw(const Shape& event, std::size_t count) const {
  const Distribution standard = standard_for(count * element_count(event));
  const Tensor z(standard.family->draw(standard).flat(), event, count);
  return on_half_line_ ? log(z) : z;
}

Blend blend(const Tensor& scale, const Pull& pull, const Tensor& u, const Tensor& nudge) {
  const Tensor s = element_scales(scale);
  const Tensor weight = prior_weight(s, pull);
  const Tensor slope = pull.precision * s * weight;
  const Tensor shift = slope * pull.centre + sqrt(weight) * u;
  return {weight, s * shift + nudge, slope, shift, nudge};
}

Located locate(const ShiftedForm& form, const Blend& blend) {
  const Tensor& m = form.location();
  const Tensor z = blend.shift - blend.slope * m;
  if (!is_factor(form.scale())) return {blend.weight * m + blend.offset, m, form.scale(), z};

  // Each element's m includes the z before it, so the z solve a triangular system.
  const std::size_t size = z.size();
  const Tensor system =
      identity(size) + blend.slope.reshape({size, 1}) * strictly_lower(form.scale());
  const Tensor nudge = blend.nudge / diagonal(form.scale());
  Located located = locate(form, solve_lower(system, z + nudge));
  located.z = located.z - nudge;
  return located;
}

Located locate(const ShiftedForm& form, const Tensor& z) {
  const Tensor s = element_scales(form.scale());
  const Tensor m = is_factor(form.scale())
                       ? form.location() + matmul(strictly_lower(form.scale()), z)
                       : form.location();
  return {m + s * z, m, s, z};
}

Tensor coordinates_of(const Located& located, const Pull& pull) {
  const Tensor weight = prior_weight(located.scale, pull);
  const Tensor slope = pull.precision * located.scale * weight;
  return (located.z - slope * (pull.centre - located.location)) / sqrt(weight);
}

FittedPull fit_pull(const Batch& x, const Batch& g, std::size_t element) {
  std::vector<double> positions;
  std::vector<double> forces;
  for (std::size_t i = 0; i < x.size(); ++i) {
    if (!std::isfinite(x(i, element)) || !std::isfinite(g(i, element))) continue;
    positions.push_back(x(i, element));
    forces.push_back(g(i, element));
  }
  if (positions.size() < 2) return {};
  const Middle position = middle_of(positions);
  const Middle force = middle_of(forces);
  const double precision = force.spread / position.spread;
  const double centre = position.centre + force.centre / precision;
  if (!std::isfinite(precision) || !std::isfinite(centre)) return {};
  return {precision, centre};
}

}  // namespace pushforward
