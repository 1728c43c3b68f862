#include "pushforward/api/calibrate.hpp"

#include "pushforward/model/story.hpp"
#include "pushforward/model/story_simulator.hpp"

namespace pushforward {

Calibration calibrate(const Model& model, const Data& data, const CalibrateOptions& options) {
  return calibrate(*simulator(model.storyteller()(data)), options);
}

}  // namespace pushforward
