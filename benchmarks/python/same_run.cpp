// The runs that speed.py makes from Python, made from C++. It prints their CPU seconds.
#include <fmt/core.h>

#include <ctime>
#include <string>

#include "pushforward/api/model.hpp"
#include "pushforward/io/dataset.hpp"
#include "pushforward/numerics/error.hpp"

int main(int count, char** arguments) try {
  namespace pf = pushforward;
  if (count != 4) throw pf::InputError("usage: same_run MODEL DATA RUNS");
  const pf::Model model = pf::Model::load(arguments[1]);
  const pf::Data data = pf::read_data({arguments[2]}).values;
  pf::sample(model, data, {.threads = 1});
  const std::clock_t start = std::clock();
  for (std::uint64_t seed = 0; seed < std::stoul(arguments[3]); ++seed) {
    pf::sample(model, data, {.seed = seed, .threads = 1});
  }
  fmt::print("{}\n", static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC);
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
