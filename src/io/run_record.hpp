#pragma once

#include <string>

#include "pushforward/io/run.hpp"

// What Stan's CSV layout has no place for: the model, its data, and the verdict.
namespace pushforward {

std::string serialize_record(const SavedRun& run);

/// Adds the record at `path` to a run whose draws have been read.
void load_record(const std::string& path, SavedRun& run);

}  // namespace pushforward
