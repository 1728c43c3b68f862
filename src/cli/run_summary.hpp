#pragma once

#include <vector>

#include "cli/command.hpp"
#include "pushforward/io/run.hpp"

namespace pushforward::cli {

/// Prints a run's summary as a table or as JSON, tells its notes and advice, and returns the status
/// that its verdict calls for. `rows` summarise its draws.
Status print_run(const SavedRun& run, std::vector<SummaryRow> rows, bool json);

}  // namespace pushforward::cli
