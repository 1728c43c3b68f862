#include "api/probe.hpp"

namespace pushforward {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr std::size_t kForwardDraws = 4000;

/// A fit in which every draw has these values.
Draws fit_at(const Data& values) {
  std::vector<Variable> variables;
  for (const auto& [name, array] : values) variables.push_back({name, array.shape()});
  Draws fit(variables, 2, kForwardDraws / 2);
  std::size_t column = 0;
  for (const auto& [name, array] : values) {
    for (const double value : array.values())
      std::fill_n(fit.column(column++).begin(), kForwardDraws, value);
  }
  return fit;
}

TEST(Simulate, HasTheModelsMomentsOnAnyThreads) {
  const Model model(
      "data y\nparam s > 0\nx[1] ~ normal(1, s)\nfor t in 2:4 { x[t] ~ normal(x[t-1], s) }\ny ~ "
      "poisson(s)");
  const Draws draws =
      simulate(model, {{"s", 2.0}}, {.draws = kForwardDraws, .seed = 1, .threads = 1});
  expect_moments(column_of(draws, "x", 3), 1, 4);
  expect_moments(column_of(draws, "y"), 2, std::sqrt(2));
  EXPECT_TRUE(draws.variable("y").integer);
  const Draws again =
      simulate(model, {{"s", 2.0}}, {.draws = kForwardDraws, .seed = 1, .threads = 2});
  EXPECT_EQ(column_of(again, "x", 3).back(), column_of(draws, "x", 3).back());
  EXPECT_EQ(posterior(model, as_data(draws, 5))->structure().dimension, 1);
}

TEST(Simulate, RefusesWhatItCannotDraw) {
  const auto refusal = [](const std::string& text, const Data& data = {}) {
    return input_error_of([&] { simulate(Model(text, "model.pf"), data, {.draws = 100}); });
  };
  EXPECT_THAT(refusal("x ~ normal(0, 1)\nfactor -x^2"),
              AllOf(HasSubstr("model.pf:2"), HasSubstr("`factor`")));
  EXPECT_THAT(refusal("data y\nx ~ normal(0, 1)\ny = sqrt(x)"), HasSubstr("y is NaN"));
  EXPECT_THAT(refusal("param m\nx ~ normal(m, 1)"), HasSubstr("give its value"));
  EXPECT_THAT(refusal("param s > 0\nx ~ normal(0, s)", {{"s", -1.0}}), HasSubstr("s is -1"));
  EXPECT_THAT(
      refusal("s ~ normal(0, 1)\nx ~ normal(0, s)"),
      AllOf(HasSubstr("model.pf:2"), HasSubstr("positive, but it is -"), HasSubstr("of 100 runs")));
  EXPECT_THAT(refusal("s ~ uniform(0, 1)\nx ~ multi_normal([0, 0], [[s, 3], [3, 1]])"),
              AllOf(HasSubstr("model.pf:2"), HasSubstr("not positive definite")));
}

TEST(Predict, TakesNewRowsAndNewGroups) {
  const Model model(
      "data J, group, y\ns ~ exponential(1)\nfor j in 1:J { a[j] ~ normal(0, s) }\ny ~ "
      "normal(a[group], 1)");
  const Data data{{"J", 2.0}, {"group", {1.0, 2.0, 2.0}}, {"y", {0.0, 1.0, 2.0}}};
  const Draws fit = fit_at({{"s", 3.0}, {"a", {10.0, 20.0}}});

  const Prediction same = predict(model, data, fit);
  EXPECT_THAT(same.draws.column_names(), ElementsAre("y[1]", "y[2]", "y[3]"));
  expect_moments(column_of(same.draws, "y", 2), 20, 1);
  expect_moments(column_of(predict(model, data, fit, {.fresh = {"a"}}).draws, "y"), 0,
                 std::sqrt(10));

  const Prediction other =
      predict(model, data, fit, {.new_data = Data{{"J", 3.0}, {"group", {3.0, 1.0}}}});
  expect_moments(column_of(other.draws, "y", 0), 0, std::sqrt(10));
  expect_moments(column_of(other.draws, "y", 1), 10, 1);
  EXPECT_THAT(other.notes, Contains(HasSubstr("a has shape [2] in the fit, and [3] now")));
}

TEST(Predict, DoesNotGiveNewRowsTheEffectsOfOldOnes) {
  const Model model("data x, y\ne ~ normal(x, 2)\ny ~ normal(e, 1)");
  const Data data{{"x", {0.0, 1.0}}, {"y", {0.0, 1.0}}};
  const Draws fit = fit_at({{"e", {10.0, 20.0}}});
  const auto first_given = [&](const Array& x) {
    return predict(model, data, fit, {.new_data = Data{{"x", x}}}).draws;
  };
  expect_moments(column_of(first_given({5.0, 6.0, 7.0}), "y"), 5, std::sqrt(5));
  expect_moments(column_of(first_given({0.0, 1.0, 7.0}), "y"), 10, 1);
}

TEST(Predict, KeepsGroupEffectsWhenThereAreAsManyRowsAsGroups) {
  const Data data{{"J", 2.0}, {"N", 2.0}, {"g", {1.0, 2.0}}, {"y", {5.0, -5.0}}};
  const Data new_data{{"J", 3.0}, {"N", 3.0}, {"g", {2.0, 3.0, 1.0}}};
  for (const char* text :
       {"data J, g, y\na ~ normal(zeros(J), 3)\ny ~ normal(a[g], 1)",
        "data g, y\na ~ normal(zeros(max(g)), 3)\ny ~ normal(a[g], 1)",
        "data J, N, g, y\na ~ normal(zeros(J), 3)\nfor i in 1:N { y[i] ~ normal(a[g[i]], 1) }"}) {
    SCOPED_TRACE(text);
    const Draws draws =
        predict(Model(text), data, fit_at({{"a", {5.0, -5.0}}}), {.new_data = new_data}).draws;
    expect_moments(column_of(draws, "y", 0), -5, 1);
    expect_moments(column_of(draws, "y", 1), 0, std::sqrt(10));
    expect_moments(column_of(draws, "y", 2), 5, 1);
  }
}

TEST(Predict, FollowsRowsThroughTheirCount) {
  const Model model(
      "data N, x, y\ne ~ normal(zeros(N), 2)\nfor i in 1:N { y[i] ~ normal(x[i] + e[i], 1) }");
  const Prediction prediction = predict(model, {{"N", 2.0}, {"x", {0.0, 1.0}}, {"y", {0.0, 1.0}}},
                                        fit_at({{"e", {10.0, 20.0}}}),
                                        {.new_data = Data{{"N", 3.0}, {"x", {5.0, 6.0, 7.0}}}});
  expect_moments(column_of(prediction.draws, "y"), 5, std::sqrt(5));
}

TEST(Predict, AsksWhenItCannotTellWhoseRowsAVariableFollows) {
  const Model model("data u, x, y\ne ~ normal(u, 2)\ny ~ normal(e + x, 1)");
  const Data data{{"u", {0.0, 1.0}}, {"x", {0.0, 1.0}}, {"y", {0.0, 1.0}}};
  const Draws fit = fit_at({{"e", {10.0, 20.0}}});
  PredictOptions options{.new_data = Data{{"u", {0.0, 1.0, 2.0}}, {"x", {5.0, 6.0, 7.0}}}};
  EXPECT_THAT(input_error_of([&] { predict(model, data, fit, options); }), HasSubstr("`fresh`"));
  options.fresh = {"e"};
  expect_moments(column_of(predict(model, data, fit, options).draws, "y"), 5, std::sqrt(5));
}

TEST(Predict, RefusesToIgnoreAKeptValueThatDependsOnADraw) {
  const Model series(
      "data T, y\ny[1] ~ normal(0, 1)\nb ~ normal(0, 1)\n"
      "for t in 2:T { y[t] ~ normal(b * y[t-1], 1) }");
  const auto fill_gap = [&] {
    predict(series, {{"T", 2.0}, {"y", {1.0, 8.0}}}, fit_at({{"b", 0.5}}),
            {.new_data = Data{{"T", 3.0}, {"y", {1.0, kMissing, 8.0}}}, .keep = {"y"}});
  };
  EXPECT_THAT(input_error_of(fill_gap), HasSubstr("use `sample`"));

  const Model process(
      "data x, y\nf ~ multi_normal(0 * x, exponential_cov(x, 1, 1))\ny ~ normal(f, 1)");
  const auto extend = [&](double last) {
    return predict(
        process, {{"x", {0.0, 1.0}}, {"y", {0.0, 0.0}}}, fit_at({{"f", {5.0, 2.0}}}),
        {.new_data = Data{{"x", {0.0, 1.0, 2.0}}, {"y", {0.0, 0.0, last}}}, .keep = {"y"}});
  };
  expect_moments(column_of(extend(kMissing).draws, "y", 2), 2 * std::exp(-1),
                 std::sqrt(2 - std::exp(-2)));
  EXPECT_THAT(input_error_of([&] { extend(3); }), HasSubstr("use `sample`"));
}

TEST(Predict, ReturnsAKeptVariableOfTheFittedData) {
  const Model model("data y\nm ~ normal(0, 1)\ny ~ normal(m, 1)");
  const Data data{{"y", {2.0, kMissing, 6.0}}};
  const Draws fit = fit_at({{"m", 1.0}, {"y", {2.0, 3.0, 6.0}}});
  const Draws draws = predict(model, data, fit, {.keep = {"y"}}).draws;
  EXPECT_EQ(column_of(draws, "y", 1).back(), 3);
  EXPECT_EQ(column_of(draws, "y", 2).back(), 6);
  EXPECT_THAT(input_error_of([&] { predict(model, data, fit, {.keep = {"m"}}); }),
              HasSubstr("'m' cannot be held at given values"));
}

TEST(Predict, ForecastsAndExtendsAGaussianProcess) {
  const Model walk(
      "data T, y\ns ~ exponential(1)\ny[1] ~ normal(0, s)\nfor t in 2:T { y[t] ~ normal(y[t-1], s) "
      "}");
  const Prediction ahead =
      predict(walk, {{"T", 2.0}, {"y", {1.0, 7.0}}}, fit_at({{"s", 2.0}}),
              {.new_data = Data{{"T", 4.0}, {"y", {1.0, 7.0, kMissing, kMissing}}}, .keep = {"y"}});
  expect_moments(column_of(ahead.draws, "y", 3), 7, std::sqrt(8));

  const Model process(
      "data x, y\nf ~ multi_normal(0 * x, exponential_cov(x, 1, 1))\ny ~ normal(f, 1)");
  const Prediction further =
      predict(process, {{"x", {0.0, 1.0}}, {"y", {0.0, 0.0}}}, fit_at({{"f", {5.0, 2.0}}}),
              {.new_data = Data{{"x", {0.0, 1.0, 2.0}}}});
  expect_moments(column_of(further.draws, "f", 2), 2 * std::exp(-1), std::sqrt(1 - std::exp(-2)));
}

TEST(Predict, RedrawsTheNoiseOfAnObservedMap) {
  const Model model("data y\nm ~ normal(0, 1)\ne ~ normal(0, 2)\ny = m + e");
  expect_moments(
      column_of(predict(model, {{"y", 4.0}}, fit_at({{"m", 1.0}, {"e", 3.0}})).draws, "y"), 1, 2);
}

TEST(Predict, KeepsWhatAKernelDrewInTheFit) {
  const Model model(
      "data y\nfn effect(m) {\n z ~ normal(0, 1)\n return m + 3 * z\n}\n"
      "for j in 1:2 { a[j] = effect(j) }\ny ~ normal(a, 1e-6)");
  const Data data{{"y", {0.0, 1.0}}};
  const auto target = posterior(model, data);
  const Draws fit = reported_at(*target, normal_points(*target, 3));
  EXPECT_NEAR(column_of(predict(model, data, fit).draws, "y", 1)[2], column_of(fit, "a", 1)[2],
              1e-4);
}

TEST(LogLikelihood, HasATermForEachObservation) {
  const Model model(
      "data y, v, w\nm ~ normal(0, 1)\ny ~ normal(m, 2)\n"
      "for i in 1:2 { v[i] ~ multi_normal([m, 0], identity(2)) }\nx ~ normal(m, 1)\nw = exp(x)");
  const Data data{{"y", {1.0, kMissing, 3.0}}, {"v", Array({2, 2}, {1, 2, 3, 4})}, {"w", 2.0}};
  const Draws terms = log_likelihood(model, data, fit_at({{"m", 0.5}}));
  EXPECT_NEAR(column_of(terms, "y", 2)[0], log_normal(3, 0.5, 2), 1e-12);
  EXPECT_TRUE(std::isnan(column_of(terms, "y", 1)[0]));
  EXPECT_THAT(terms.variable("v").shape, ElementsAre(2));
  EXPECT_NEAR(column_of(terms, "v", 1)[0], log_normal(3, 0.5, 1) + log_normal(4, 0, 1), 1e-12);
  EXPECT_NEAR(column_of(terms, "w")[0], log_normal(std::log(2), 0.5, 1) - std::log(2), 1e-12);
}

TEST(Check, ListsRolesShapesAndParents) {
  const Model model("data x, y\nparam s > 0\nb ~ normal(0, 1)\nm = b * x\ny ~ normal(m, s)");
  const Outline outlined = check(model, {{"x", {1.0, 2.0}}, {"y", {1.0, kMissing}}});
  std::vector<std::string> lines;
  for (const Outline::Entry& entry : outlined.entries) {
    lines.push_back(entry.name + " " + entry.role + " " + describe(entry.shape));
    for (const std::string& parent : entry.parents) lines.back() += " " + parent;
    EXPECT_EQ(entry.missing, entry.name == "y" ? 1 : 0);
  }
  EXPECT_THAT(
      lines, testing::UnorderedElementsAre("x data [2]", "y observed [2] s m", "s parameter scalar",
                                           "b latent scalar", "m derived [2] b"));
  EXPECT_THAT(outlined.graphviz(), HasSubstr("\"m\" -> \"y\";"));
  EXPECT_THAT(check(Model("data y\nx ~ normal(0, 1)\ny = abs(x)"), {{"y", 1.0}}).notes,
              Contains(HasSubstr("`calibrate`")));
}

}  // namespace
}  // namespace pushforward
