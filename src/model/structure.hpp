#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "model/joint_density.hpp"
#include "model/variables.hpp"
#include "pushforward/target/target.hpp"

namespace pushforward {

Structure structure_of(const Conditioned& posterior, const std::vector<Reported>& variables);

/// "theta[3] (model.pf:7)".
std::string coordinate_name(const Lowering& lowering, std::size_t coordinate);

}  // namespace pushforward
