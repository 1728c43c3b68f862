// Any text must give a Story or a ModelError, and the same with loops run either way.
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <limits>
#include <optional>

#include "pushforward/language/script.hpp"

namespace pushforward {
namespace {

/// Small data under the names that the examples use, so that they are good seeds.
const Data& fuzz_data() {
  static const Data data = [] {
    Data all{{"X", Array({3, 2}, {1, 0.5, 1, -2, 1, 0})},
             {"gap", {1, std::numeric_limits<double>::quiet_NaN(), 0}},
             {"none", Array()}};
    for (const char* name : {"N", "T", "J", "I"}) all[name] = 3.0;
    for (const char* name : {"K", "H"}) all[name] = 2.0;
    for (const char* name : {"x", "y", "sigma", "group", "times", "ts"}) all[name] = {1, 2, 3};
    return all;
  }();
  return data;
}

/// How many elements the story draws, or its mistake; nothing if it passes a limit, which the two
/// paths count differently.
std::optional<std::string> outcome(const Script& script, bool vectorize) {
  try {
    const Story story = script.bind(fuzz_data(), {.observations_optional = true,
                                                  .vectorize = vectorize,
                                                  .max_elements = 2000,
                                                  .max_statements = 300});
    std::size_t count = 0;
    for (const Site& site : story.sites) count += site.positions.size();
    return std::to_string(count);
  } catch (const ModelError& error) {
    if (std::string_view(error.what()).find("the limit") != std::string_view::npos) return {};
    return error.what();
  }
}

void run_text(std::string text) {
  try {
    const Script script(std::move(text));
    const auto together = outcome(script, true);
    const auto apart = outcome(script, false);
    if (!together || !apart || together == apart) return;
    std::fprintf(stderr, "At once: %s\nStep by step: %s\n", together->c_str(), apart->c_str());
    std::abort();
  } catch (const ModelError&) {
    return;
  }
}

}  // namespace
}  // namespace pushforward

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  pushforward::run_text({bytes, bytes + size});
  return 0;
}
