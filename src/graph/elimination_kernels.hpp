#pragma once

#include <span>

#include "graph/elimination.hpp"

namespace pushforward {

/// Runs the steps, and returns the log of the total. It leaves in `conditionals` each variable's
/// distribution given its neighbours. If `maximize`, every sum is a maximum, and each of those
/// distributions has all its mass on the best state.
Lanes eliminate(const EliminationPlan& plan, bool maximize, const Lanes* tables, Lanes* messages,
                Lanes* conditionals);

/// Runs the steps backwards. It adds to each entry of `tables` that entry's posterior probability,
/// which is the derivative of the log of the total. `messages` must hold zeros.
void add_marginals(const EliminationPlan& plan, const Lanes* conditionals, Lanes* messages,
                   Lanes* tables);

}  // namespace pushforward
