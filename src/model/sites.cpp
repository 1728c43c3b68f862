#include "model/sites.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

namespace pushforward {

Support support_of(const Site& site) {
  return at_place(site.place, [&] { return site.distribution.family->support(site.distribution); });
}

bool is_flat(const Site& site) { return !site.distribution.family->proper(); }

bool is_root(const Site& site) {
  const std::vector<Tensor>& arguments = site.distribution.arguments;
  return std::all_of(arguments.begin(), arguments.end(),
                     [](const Tensor& argument) { return !argument || argument.is_constant(); });
}

bool is_observed(const Quantity& quantity) {
  return quantity.given &&
         (quantity.role == Quantity::Role::kRandom || quantity.role == Quantity::Role::kDerived);
}

std::string element_name(const Quantity& quantity, std::size_t position) {
  return element_name(quantity.name, quantity.value.shape(), position);
}

Positions elements_of(const Positions& repeats, std::size_t size) {
  Positions elements;
  elements.reserve(repeats.size() * size);
  for (const std::size_t repeat : repeats) {
    for (std::size_t i = 0; i < size; ++i) elements.push_back(repeat * size + i);
  }
  return elements;
}

Positions missing_elements(const Tensor& given) {
  const Array& values = given.flat().constant();
  Positions missing;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (std::isnan(values[i])) missing.push_back(i);
  }
  return missing;
}

Tensor take_repeats(const Tensor& tensor, const Positions& repeats) {
  if (repeats.empty() || !tensor || tensor.repeats() == 1) return tensor;
  return {gather(tensor.flat(), elements_of(repeats, tensor.size())), tensor.shape(),
          repeats.size()};
}

Story pool_local_variables(Story story) {
  struct Pool {
    std::size_t quantity = 0;
    std::size_t size = 0;
    std::vector<Expr> values;
  };
  std::map<std::string, Pool> pools;
  std::set<std::string> names;
  std::vector<Quantity> kept;
  std::vector<std::pair<std::size_t, std::size_t>> moved_to;
  for (Quantity& quantity : story.quantities) {
    if (!quantity.hidden) {
      names.insert(quantity.name);
      moved_to.emplace_back(kept.size(), 0);
      kept.push_back(std::move(quantity));
      continue;
    }
    const auto [entry, is_new] = pools.try_emplace(quantity.name, Pool{kept.size()});
    Pool& pool = entry->second;
    moved_to.emplace_back(pool.quantity, pool.size);
    pool.size += quantity.value.flat().size();
    pool.values.push_back(quantity.value.flat());
    if (is_new) kept.push_back(std::move(quantity));
  }
  for (const auto& [name, pool] : pools) {
    std::string pooled_name = "local_" + name;
    while (!names.insert(pooled_name).second) pooled_name += '_';
    kept[pool.quantity].name = std::move(pooled_name);
    kept[pool.quantity].value = Tensor(concatenate(pool.values), {pool.size});
  }
  for (Site& site : story.sites) {
    const auto [quantity, offset] = moved_to[site.quantity];
    site.quantity = quantity;
    for (auto& position : site.positions) position += offset;
  }
  story.quantities = std::move(kept);
  return story;
}

}  // namespace pushforward
