#include "pushforward/algebra/priors.hpp"

#include <algorithm>
#include <array>

#include "algebra/narration.hpp"
#include "model/ranges.hpp"
#include "model/sites.hpp"
#include "pushforward/graph/passes.hpp"
#include "pushforward/graph/program.hpp"
#include "pushforward/graph/special.hpp"

namespace pushforward {
namespace {

[[noreturn]] void refuse_prior() {
  throw InputError(
      "a black box's prior must be a continuous distribution of independent elements, or a map of "
      "one such element");
}

/// The increasing map that carries a standard normal score to one draw.
Tensor from_score(const Distribution& law, const Tensor& score) {
  const auto form = law.family->location_scale(law);
  if (form && form->standard.family->name() == "normal") {
    const Tensor linear = form->location + form->scale * score;
    return form->exponentiated ? exp(linear) : linear;
  }
  Tensor quantile =
      law.family->quantile_of_logs(law, log_normal_cdf(score), log_normal_cdf(-score));
  if (!quantile) refuse_prior();
  return quantile;
}

/// Runs a program from a score to a value and, if there is a second output, its slope.
void run_on_scores(const Program& program, std::span<double> scores, std::span<double> slopes) {
  Frame frame(program);
  for (std::size_t first = 0; first < scores.size(); first += kLanes) {
    const std::size_t count = std::min(kLanes, scores.size() - first);
    frame.input(0)[0] = {};
    std::copy_n(&scores[first], count, frame.input(0)[0].values.begin());
    frame.run();
    std::copy_n(frame.output(0)[0].values.begin(), count, &scores[first]);
    if (!slopes.empty()) std::copy_n(frame.output(1)[0].values.begin(), count, &slopes[first]);
  }
}

/// The prior of `value`, which is a function of `draw`, a scalar input that follows `law`.
Prior prior_of(const Distribution& law, const Expr& draw, const Expr& value) {
  const Support support = law.family->support(law);
  if ((support.kind != Support::Kind::kReal && support.kind != Support::Kind::kCircle) ||
      support.atoms) {
    refuse_prior();
  }
  Ranges ranges;
  ValueRange closed;
  if (support.lower) closed.low = ranges(support.lower.flat()).low;
  if (support.upper) closed.high = ranges(support.upper.flat()).high;
  ranges.assume(draw, support.kind == Support::Kind::kCircle ? ranges.within(support) : closed);
  const ValueRange range = ranges(value);

  const std::array score{Expr::input(1)};
  Substitution substitution;
  substitution.bind(draw, from_score(law, Tensor(score[0], {})).flat());
  const Expr carried = substitution(value);
  const auto carry = [plain = Program(score, std::array{carried}),
                      sloped = Program(score, std::array{carried, gradient(carried, score)[0]})](
                         std::span<double> scores, std::span<double> slopes) {
    run_on_scores(slopes.empty() ? plain : sloped, scores, slopes);
  };
  Prior prior{carry};
  if (range.low > -ValueRange::kHuge) prior.lower = range.low;
  if (range.high < ValueRange::kHuge) prior.upper = range.high;
  return prior;
}

}  // namespace

std::vector<Prior> as_priors(const Measure& measure) {
  const auto [story, value, conditioned] = Narration::run(measure, {});
  if (conditioned || story.sites.size() != 1 || !value.is_tensor()) refuse_prior();
  const Site& site = story.sites[0];
  const Expr& draws = site.placeholder.flat();
  const Expr& values = value.tensor().flat();
  if (!site.distribution.event.empty() || values.size() != draws.size() || values.is_constant()) {
    refuse_prior();
  }
  if (draws.size() == 1) return {prior_of(site.distribution, draws, values)};
  if (values.node() != draws.node()) refuse_prior();

  std::vector<Prior> priors;
  for (std::uint32_t element = 0; element < draws.size(); ++element) {
    Distribution law = site.distribution;
    for (Tensor& argument : law.arguments) argument = take_repeats(argument, {element});
    law.count = 1;
    const Expr draw = Expr::input(1);
    priors.push_back(prior_of(law, draw, draw));
  }
  return priors;
}

}  // namespace pushforward
