#include <cmath>
#include <utility>

#include "density/support.hpp"
#include "density/tilted.hpp"
#include "pushforward/density/boosting.hpp"
#include "pushforward/numerics/error.hpp"

namespace pushforward {

std::vector<double> Boosted::log_weights(const Batch& points) const {
  std::vector<double> values(points.size());
  const Batch centres = terms.empty() ? Batch() : snapped(domain, points);
  for (const auto& [step, classifier] : terms) {
    const std::vector<double> logits = classifier->logits(centres);
    for (std::size_t i = 0; i < values.size(); ++i) values[i] += step * logits[i];
  }
  for (std::size_t j = 0; j < domain.size(); ++j) {
    if (!domain[j].bounded()) continue;
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (points(i, j) < domain[j].lower || points(i, j) > domain[j].upper) values[i] = -HUGE_VAL;
    }
  }
  return values;
}

std::vector<double> Boosted::log_density(const Batch& points) const {
  std::vector<double> values = start->log_density(points);
  const std::vector<double> weights = log_weights(points);
  for (std::size_t i = 0; i < values.size(); ++i) values[i] += weights[i] - normaliser.log_value;
  return values;
}

Batch Boosted::draw(std::size_t count, Random random) const {
  return snapped(domain, independent_draws(as_tilted(*this), normaliser, count, random));
}

Archive Boosted::save() const {
  Archive archive;
  archive.put_children("domain", save_domain(domain));
  archive.put_child("start", start->save());
  std::vector<Archive> classifiers;
  for (const auto& [step, classifier] : terms) {
    classifiers.push_back(classifier->save());
    classifiers.back().put("step", step);
  }
  archive.put_children("classifiers", std::move(classifiers));
  archive.put("normaliser", {normaliser.log_value, normaliser.error});
  archive.put("log_ceiling", normaliser.log_ceiling);
  return archive;
}

Boosted Boosted::load(const Archive& archive) {
  const std::vector<double> normaliser = finite_numbers(archive, "normaliser", 2);
  Boosted density{load_domain(archive.children("domain")),
                  load_start(archive.child("start")),
                  {},
                  {normaliser[0], normaliser[1], archive.number("log_ceiling")}};
  if (density.start->dimension() != density.domain.size() || density.domain.empty() ||
      std::isnan(density.normaliser.log_ceiling)) {
    throw InputError("the stored start does not fit its columns or its normaliser");
  }
  for (const Archive& child : archive.children("classifiers")) {
    density.terms.push_back(
        {finite_numbers(child, "step", 1)[0], load_classifier(child, density.domain.size())});
  }
  return density;
}

}  // namespace pushforward
