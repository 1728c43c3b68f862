#define PUSHFORWARD_SIMD_FILE "numerics/simd_target.cpp"
#include "numerics/simd.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>

#include "pushforward/numerics/error.hpp"
#include "pushforward/numerics/simd_target.hpp"

HWY_BEFORE_NAMESPACE();
namespace pushforward::HWY_NAMESPACE {

std::int64_t compiled_target() { return HWY_TARGET; }

}  // namespace pushforward::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pushforward {
namespace {

struct NamedTarget {
  std::string_view name;
  std::int64_t bit;
};

// Highway gives the better target the lower bit.
constexpr std::array<NamedTarget, 3> kNamedTargets{
    {{"avx512", HWY_AVX3}, {"avx2", HWY_AVX2}, {"neon", HWY_NEON}}};
constexpr std::string_view kPortable = "portable";

/// Asks Highway only once, since asking also resets its choice.
std::int64_t available_targets() {
  static const std::int64_t targets = hwy::SupportedTargets() & HWY_TARGETS;
  return targets;
}

std::int64_t best_allowed(std::string_view name) {
  if (name.empty()) return 1;
  if (name == kPortable) return HWY_STATIC_TARGET;
  for (const NamedTarget& target : kNamedTargets) {
    if (target.name == name) return std::min<std::int64_t>(target.bit, HWY_STATIC_TARGET);
  }
  throw InputError(fmt::format("'{}' is not one of avx512, avx2, neon and portable", name));
}

}  // namespace

std::vector<std::string> simd_targets() {
  std::vector<std::string> names;
  for (const NamedTarget& target : kNamedTargets) {
    if ((available_targets() & target.bit) != 0) names.emplace_back(target.name);
  }
  if (names.empty() || best_allowed(names.back()) != HWY_STATIC_TARGET) {
    names.emplace_back(kPortable);
  }
  return names;
}

HWY_EXPORT(compiled_target);
std::string simd_target() {
  const std::int64_t chosen = HWY_DYNAMIC_DISPATCH(compiled_target)();
  for (const NamedTarget& target : kNamedTargets) {
    if (target.bit == chosen) return std::string(target.name);
  }
  return std::string(kPortable);
}

void limit_simd(std::string_view name) {
  const std::int64_t better = best_allowed(name) - 1;
  const std::int64_t allowed = available_targets() & ~better;
  hwy::DisableTargets(better);
  hwy::GetChosenTarget().Update(allowed);
}

bool limit_simd_by_environment() noexcept {
  const char* name = std::getenv("PUSHFORWARD_SIMD");
  if (name == nullptr) return false;
  try {
    limit_simd(name);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "warning: PUSHFORWARD_SIMD is ignored: %s\n", error.what());
  }
  return true;
}

}  // namespace pushforward
#endif
