#include <gmock/gmock.h>

#include "pushforward/algebra/families.hpp"
#include "pushforward/api/model.hpp"
#include "pushforward/io/dataset.hpp"

namespace pushforward {
namespace {

Measure eight_schools_in_code(const Data& data) {
  return Measure([sigma = data.at("sigma")](const Narrator& draw) {
    const Tensor mu = draw("mu", normal(0, 5));
    const Tensor tau = draw("tau", truncated(cauchy(0, 5), 0));
    const Tensor theta = draw("theta", normal(mu, tau).iid(sigma.size()));
    return draw("y", normal(theta, sigma));
  });
}

std::vector<double> draws_of(const Array& array) {
  return {array.values().begin(), array.values().end()};
}

TEST(FrontEnds, TextAndCodeGiveIdenticalDraws) {
  const Model text = Model::load(PUSHFORWARD_SOURCE_DIR "/examples/eight_schools.pf");
  const Model code(storyteller(eight_schools_in_code));
  const Data data = read_data({PUSHFORWARD_SOURCE_DIR "/examples/eight_schools.json"}).values;
  EXPECT_EQ(draws_of(sample(text, data, {.seed = 3})["theta"]),
            draws_of(sample(code, data, {.seed = 3})["theta"]));
  EXPECT_EQ(draws_of(simulate(text, data, {.draws = 20})["y"]),
            draws_of(simulate(code, data, {.draws = 20})["y"]));
}

}  // namespace
}  // namespace pushforward
