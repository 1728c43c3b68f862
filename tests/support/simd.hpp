#pragma once

#include <gtest/gtest.h>

#include <string>

#include "pushforward/numerics/simd_target.hpp"

namespace pushforward {

/// Runs `body` once on each instruction set that this machine has. Objects that hold on to vector
/// code, such as a compiled program, must be built inside it.
template <class Body>
void on_each_simd_target(const Body& body) {
  const std::string before = simd_target();
  for (const std::string& target : simd_targets()) {
    SCOPED_TRACE("SIMD target " + target);
    limit_simd(target);
    body();
  }
  limit_simd(before);
}

}  // namespace pushforward
