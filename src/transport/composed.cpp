#include "pushforward/transport/composed.hpp"

#include <fmt/core.h>

#include <utility>

#include "pushforward/numerics/error.hpp"

namespace pushforward {
namespace {

// Each layer has a part of the scratch space to itself, since its gradients read it later.
class ComposedMap final : public TransportMap {
 public:
  explicit ComposedMap(std::vector<MapPointer> layers) : layers_(std::move(layers)) {
    for (const MapPointer& layer : layers_) {
      offsets_.push_back(offsets_.back() + layer->scratch_size());
    }
  }

  const std::vector<MapPointer>& layers() const { return layers_; }
  std::size_t dimension() const override { return layers_.front()->dimension(); }
  std::size_t scratch_size() const override { return offsets_.back(); }

  Lanes forward(std::span<Lanes> point, std::span<Lanes> scratch) const override {
    Lanes log_determinant;
    for (std::size_t k = 0; k < layers_.size(); ++k) {
      add(layers_[k]->forward(point, part(scratch, k)), log_determinant);
    }
    return log_determinant;
  }

  Lanes inverse(std::span<Lanes> point, std::span<Lanes> scratch) const override {
    Lanes log_determinant;
    for (std::size_t k = layers_.size(); k-- > 0;) {
      add(layers_[k]->inverse(point, part(scratch, k)), log_determinant);
    }
    return log_determinant;
  }

  void gradient_to_reference(std::span<Lanes> gradient, std::span<Lanes> scratch) const override {
    for (std::size_t k = 0; k < layers_.size(); ++k) {
      layers_[k]->gradient_to_reference(gradient, part(scratch, k));
    }
  }

  void gradient_to_target(std::span<Lanes> gradient, std::span<Lanes> scratch) const override {
    for (std::size_t k = layers_.size(); k-- > 0;) {
      layers_[k]->gradient_to_target(gradient, part(scratch, k));
    }
  }

  std::string describe() const override {
    std::string text;
    for (const MapPointer& layer : layers_) {
      text += (text.empty() ? "" : ", then ") + layer->describe();
    }
    return text;
  }

  Archive save() const override {
    std::vector<Archive> saved;
    saved.reserve(layers_.size());
    for (const MapPointer& layer : layers_) saved.push_back(layer->save());
    Archive archive;
    archive.put_text("kind", "composed");
    archive.put_children("layers", std::move(saved));
    return archive;
  }

 private:
  static void add(const Lanes& term, Lanes& sum) {
    for (std::size_t lane = 0; lane < kLanes; ++lane) sum[lane] += term[lane];
  }

  std::span<Lanes> part(std::span<Lanes> scratch, std::size_t layer) const {
    return scratch.subspan(offsets_[layer], offsets_[layer + 1] - offsets_[layer]);
  }

  std::vector<MapPointer> layers_;
  std::vector<std::size_t> offsets_{0};
};

}  // namespace

MapPointer compose(const std::vector<MapPointer>& layers) {
  if (layers.empty()) throw InputError("a composed map needs at least one layer");
  std::vector<MapPointer> flat;
  for (const MapPointer& layer : layers) {
    if (layer->dimension() != layers.front()->dimension()) {
      throw InputError(fmt::format("maps of dimensions {} and {} cannot be composed",
                                   layers.front()->dimension(), layer->dimension()));
    }
    if (const auto* composed = dynamic_cast<const ComposedMap*>(layer.get())) {
      flat.insert(flat.end(), composed->layers().begin(), composed->layers().end());
    } else {
      flat.push_back(layer);
    }
  }
  return flat.size() == 1 ? flat.front() : std::make_shared<ComposedMap>(std::move(flat));
}

MapPointer load_composed_map(const Archive& archive) {
  std::vector<MapPointer> layers;
  for (const Archive& layer : archive.children("layers")) layers.push_back(load_map(layer));
  return compose(layers);
}

}  // namespace pushforward
