#pragma once

#include <string>
#include <vector>

#include "pushforward/target/landscape.hpp"

namespace pushforward {

struct Story;

/// The story's posterior density or likelihood, as a function to maximise. For a likelihood,
/// `parameters` names the variables that are estimated, beside every `param`, and the other
/// unknowns are integrated out; if it is empty, the story's structure decides. Throws InputError as
/// posterior() does, and for a discrete unknown that cannot be summed out.
Landscape landscape(const Story& story, Criterion criterion,
                    const std::vector<std::string>& parameters = {});

}  // namespace pushforward
