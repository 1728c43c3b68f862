#pragma once

#include <span>

#include "pushforward/api/model.hpp"
#include "pushforward/io/run.hpp"

namespace pushforward {

/// A fit with what it came from, ready for write_run.
SavedRun saved_run(const Model& model, Dataset data, Fit fit);

/// Renames alpha[1] to alpha[AITKIN] wherever the model subscripts alpha by a text column. `rows`
/// are the summary of `draws`.
void apply_labels(std::span<SummaryRow> rows, const Draws& draws, const Model& model,
                  const Labels& labels);

}  // namespace pushforward
