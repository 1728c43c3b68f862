// What statements and expressions mean.
#include <limits>

#include "language/stories.hpp"

namespace pushforward {
namespace {

using testing::HasSubstr;

constexpr double kMissing = std::numeric_limits<double>::quiet_NaN();

void expect_values(const std::vector<std::pair<std::string, Numbers>>& cases) {
  for (const auto& [expression, expected] : cases) {
    const std::string text = "v = [3, 1, 2]; M = [[4, 1], [2, 3]]; r = " + expression;
    try {
      EXPECT_THAT(run_story(story_of(text)).values.at("r"), near_numbers(expected)) << expression;
    } catch (const Error& error) {
      ADD_FAILURE() << error.what();
    }
  }
}

TEST(Expressions, FollowTheUsualPrecedence) {
  expect_values({{"1 + 2 * 3 - 4 / 8", {6.5}},
                 {"[-2^2, 2^3^2, 2^-1, 2 ** 3, 8 - 2 - 1]", {-4, 512, 0.5, 8, 5}},
                 {"[7 %/% 2, 7 % 3, -1 % 12, .5e1]", {3, 1, 11, 5}},
                 {"[1 < 2, 2 <= 1, 2 > 1, 1 >= 1, 1 == 2, 1 != 2]", {1, 0, 1, 1, 0, 1}},
                 {"[1 or 0 and 0, not 1 == 2, 2 && 3, !2 || 0]", {1, 1, 1, 0}},
                 {"1 + if 0 then 1 else if 1 then 2 else 3", {3}},
                 {"if v > 1 then sqrt(v - 2) else 7", {1, 7, 0}},
                 {"if 1 or v[9] then 1 else v[9]", {1}},
                 {"M * [1, 10] .* 2", {8, 20, 4, 60}},
                 {"M' @ [1, 10]", {24, 31}},
                 {"1 +\n 2\n * 3 # comment\r\n", {7}}});
}

TEST(Expressions, IndexAsStanDoes) {
  expect_values({{"[M[2, 1], M[2][1], v[2^1], v[10^2 - 97]]", {2, 2, 1, 2}},
                 {"M[:, 2]", {1, 3}},
                 {"M[, 2] + M[1, ]", {5, 4}},
                 {"v[2:] + v[:2]", {4, 3}},
                 {"v[1+1:len(v)-1]", {1}},
                 {"v[v]", {2, 3, 1}},
                 {"v[3:2]", {}},
                 {"v[2:3][2]", {2}},
                 {"M[[2, 1], [2, 1]]", {3, 2, 1, 4}},
                 {"(M @ M)[1]", {18, 7}}});
}

TEST(Builtins, AgreeWithTheStandardLibraryElementByElement) {
  expect_values(
      {{"[tan(1), asin(.3), acos(.3), sinh(1e-3), cosh(2), asinh(-3), acosh(3), atanh(.3)]",
        {std::tan(1), std::asin(.3), std::acos(.3), std::sinh(1e-3), std::cosh(2), std::asinh(-3),
         std::acosh(3), std::atanh(.3)}},
       {"[log2(8), log10(100), exp2(3), cbrt(-8), hypot(3, 4), log1m(.5), inv_sqrt(4), pi, e()]",
        {3, 2, 8, -2, 5, std::log(.5), .5, std::numbers::pi, std::numbers::e}},
       {"[ceil(1.2), round(-2.5), round(2.4), trunc(-1.7), fmod(-7, 3), sign(-2), step(0)]",
        {2, -3, 2, -1, -1, -1, 1}},
       {"[inv_cloglog(cloglog(.3)), Phi(1), choose(10, 3), logfact(4), clamp(5, 0, 2), relu(-1)]",
        {.3, std::erfc(-1 / std::numbers::sqrt2) / 2, 120, std::log(24), 2, 0}},
       {"[log_mix(.25, log(2), log(4)), gamma_p(1, 2), inc_beta(2, 1, .5), log1m_inv_logit(1)]",
        {std::log(3.5), 1 - std::exp(-2), .25, -std::log1p(std::numbers::e)}}});
}

TEST(Builtins, ReduceAndRearrange) {
  expect_values(
      {{"[sum(M), prod(v), mean(v), median(M), sd(v), min(M), max(v), max(1, 2)]",
        {10, 6, 2, 2.5, 1, 1, 3, 2}},
       {"[log_sum_exp(log(M)), dot_self(v), norm1(-v), distance([3, 0], [0, 4])]",
        {std::log(10), 14, 6, 5}},
       {"[len(v), cols(M), num_elements(M), dims(zeros(2, 5))[2]]", {3, 2, 4, 5}},
       {"[row_sums(M), col_sums(M), row_means(M), col_means(M)]", {5, 5, 6, 4, 2.5, 2.5, 3, 2}},
       {"[cumulative_sum(v), sort_desc(v), reverse(v), 6 * softmax(log(v))]",
        {3, 4, 6, 3, 2, 1, 2, 1, 3, 3, 1, 2}},
       {"[head(v, 2), tail(v, 2), segment(v, 2, 2), rep_vector(7, 2)]", {3, 1, 1, 2, 1, 2, 7, 7}},
       {"append_row(0, v)", {0, 3, 1, 2}},
       {"append_row(M, [8, 9])", {4, 1, 2, 3, 8, 9}},
       {"append_col(ones(2), M)", {1, 4, 1, 1, 2, 3}},
       {"rep_matrix([1, 2], 3)", {1, 1, 1, 2, 2, 2}},
       {"[to_vector(M), flatten(M), one_hot_vector(4, 2), linspaced_vector(4, 0, 6)]",
        {4, 2, 1, 3, 4, 1, 2, 3, 0, 1, 0, 0, 0, 2, 4, 6}}});
}

TEST(Builtins, DoLinearAlgebra) {
  expect_values({{"[diag_pre_multiply([1, 10], M), diag_post_multiply(M, [1, 10])]",
                  {4, 1, 20, 30, 4, 10, 2, 30}},
                 {"[quad_form_diag(M, [1, 10]), add_diag(M, 1)]", {4, 10, 20, 300, 5, 1, 2, 4}},
                 {"[crossprod(M), tcrossprod(M)]", {20, 10, 10, 10, 17, 11, 11, 13}},
                 {"[quad_form(M, [1, 2]), trace(M), log_determinant(M)]", {22, 7, std::log(10)}},
                 {"inverse(M)", {.3, -.1, -.2, .4}},
                 {"solve([[0, 2], [-1, 0]], [4, 3])", {-3, 2}},
                 {"exp_quad_cov([0, 2], length_scale=2, amplitude=3)[1]", {9, 9 * std::exp(-.5)}},
                 {"gp_exp_quad_cov([0], [0, 2], 3, 2)", {9, 9 * std::exp(-.5)}}});
}

TEST(Builtins, GiveDensitiesAndTails) {
  const double impossible = -std::numeric_limits<double>::infinity();
  expect_values({{"normal_lpdf([1, 2] | 0, [2, 3])", {log_normal(1, 0, 2) + log_normal(2, 0, 3)}},
                 {"log_density(truncated(normal(mu=0, sigma=2), lower=0), 1)",
                  {log_normal(1, 0, 2) + std::log(2)}},
                 {"[exponential_lpdf(-1 | 1), poisson_lpmf(1.5 | 2), poisson_lpmf(0 | 2)]",
                  {impossible, impossible, -2}},
                 {"dirichlet_lpdf([.2, .8] | [2, 1])", {std::log(.4)}},
                 {"exponential_lccdf(v | 2)", {-12}},
                 {"uniform_cdf(v, 0, 4)", {.75, .25, .5}}});
}

TEST(Builtins, SolveAnOde) {
  const Story story = story_of(R"(
      fn decay(t, z, rate) { return -speed * rate * z }
      param speed
      for i in 1:2 { z[i] = ode(decay, [1, 2], 0, [1, 2], i, rtol=1e-10, atol=1e-10)[2] })");
  EXPECT_THAT(
      run_story(story, {{"speed", 0.5}}).values.at("z"),
      testing::Pointwise(testing::DoubleNear(1e-8),
                         Numbers{std::exp(-1), 2 * std::exp(-1), std::exp(-2), 2 * std::exp(-2)}));
}

TEST(Statements, GiveRolesAndShapes) {
  using enum Quantity::Role;
  const std::string text = "data x, y; param b; m = b * x; s ~ gamma(1, 1); y ~ normal(0, s)";
  const Story story = story_of(text, {{"x", {1, 2}}, {"y", {1, 2, 3}}, {"b", 4.0}, {"s", 9.0}});
  EXPECT_EQ(quantity_named(story, "x").role, kData);
  EXPECT_EQ(quantity_named(story, "b").role, kParameter);
  EXPECT_EQ(quantity_named(story, "b").given.value_or(0.0)[0], 4);
  EXPECT_EQ(quantity_named(story, "m").role, kDerived);
  EXPECT_FALSE(quantity_named(story, "s").given);
  EXPECT_EQ(quantity_named(story, "y").role, kRandom);
  EXPECT_EQ(quantity_named(story, "y").value.shape(), Shape{3});

  const BindOptions simulating{.observations_optional = true};
  const auto shape_of_y = [&](const std::string& model) {
    return quantity_named(story_of(model, {{"x", {1, 2}}}, simulating), "y").value.shape();
  };
  EXPECT_EQ(shape_of_y(text), Shape{});
  EXPECT_EQ(shape_of_y("data x, y; y ~ normal(x, 1)"), Shape{2});
  EXPECT_EQ(shape_of_y("data y[4, 2]; y ~ normal(0, 1)"), (Shape{4, 2}));
  EXPECT_EQ(shape_of_y("y[1:5] ~ normal(0, 1)"), Shape{5});
  EXPECT_EQ(shape_of_y("y[1:3] ~ ordered(normal(0, 1))"), Shape{3});
  EXPECT_EQ(shape_of_y("for k in 1:3 { y[k] ~ dirichlet([1, 1]) }"), (Shape{3, 2}));
  EXPECT_EQ(shape_of_y("data x; for k in 1:3 { y[:, k] = k * x }"), (Shape{2, 3}));
}

TEST(Statements, LeaveAnEmptyVectorAfterALoopOfNoSteps) {
  const Story story = story_of("for k in 1:0 { b[k] ~ normal(0, 1) }; r = [len(b), 1 + sum(b)]");
  EXPECT_EQ(run_story(story).values.at("r"), (Numbers{0, 1}));
}

TEST(Statements, BoundParams) {
  const Story story = story_of("param a, b > 0, c[2] < 3, 0 < p < 1, 5 >= q >= a, a < r, s < a");
  const auto bounds = [&](std::size_t site) {
    const Distribution& flat = story.sites[site].distribution;
    const Support support = flat.family->support(flat);
    const auto shown = [](const Tensor& bound) -> std::string {
      if (!bound) return "";
      return bound.is_constant() ? std::to_string(int(numbers_of(bound)[0])) : "a";
    };
    return shown(support.lower) + ":" + shown(support.upper);
  };
  const std::vector<std::string> expected{":", "0:", ":3", "0:1", "a:5", "a:", ":a"};
  for (std::size_t i = 0; i < expected.size(); ++i) EXPECT_EQ(bounds(i), expected[i]);
}

TEST(Statements, TakeUndefinedObservationsAsGiven) {
  const Story story = story_of("data y; for t in 2:3 { y[t] ~ normal(y[t-1], 1) }",
                               {{"y", {5, kMissing, kMissing}}});
  EXPECT_FALSE(story.forward_refusal);
  EXPECT_EQ(numbers_of(story.sites[0].distribution.arguments[0]), Numbers{5});
  EXPECT_EQ(story.sites[1].distribution.arguments[0].flat().node(),
            story.sites[0].placeholder.flat().node());
}

TEST(Statements, ReadObservationsAheadOnlyForInference) {
  const Data data{{"y", {1, 2, 4}}};
  const Story lagged = story_of("data y; y[2:3] ~ normal(y[1:2], 1)", data);
  EXPECT_NEAR(run_story(lagged).log_density, log_normal(2, 1, 1) + log_normal(4, 2, 1), 1e-12);
  ASSERT_TRUE(lagged.forward_refusal);
  EXPECT_THAT(lagged.forward_refusal->what(), HasSubstr("y[2] is used before it is defined"));
  EXPECT_TRUE(story_of("data y; y ~ poisson(1); if y[1] > 0 { a = 1 }", data).forward_refusal);
  EXPECT_FALSE(
      story_of("data y; m = mean(observed(y)); y ~ normal(m, len(y))", data).forward_refusal);
}

TEST(Statements, PickByRandomIndicesAndConditions) {
  const Story story = story_of(R"(
      fn bend(x) { if x > 0.5 { k = 2; return k * x }; return -x }
      for k in 1:2 { mu[k] = [k, 10 * k] }
      z ~ categorical([[.5, .5], [.5, .5], [.5, .5]])
      for i in 1:3 {
        a[i] = mu[z[i], 1 + i % 2]
        if z[i] == 1 { y[i] ~ normal(0, 1) } else { y[i] ~ normal(5, 2) }
        b[i] = bend(y[i])
      }
      c = mu[z])");
  const Outcome outcome = run_story(story, {{"z", {2, 1, 1}}, {"y", {3, 0.25, 1}}});
  EXPECT_EQ(outcome.values.at("a"), (Numbers{20, 1, 10}));
  EXPECT_EQ(outcome.values.at("b"), (Numbers{6, -0.25, 2}));
  EXPECT_EQ(outcome.values.at("c"), (Numbers{2, 20, 1, 10, 1, 10}));
  EXPECT_NEAR(outcome.log_density,
              3 * std::log(.5) + log_normal(3, 5, 2) + log_normal(.25, 0, 1) + log_normal(1, 0, 1),
              1e-12);
}

TEST(Statements, ChooseBetweenFamiliesAtRandom) {
  const Story story = story_of(R"(
      data y
      for i in 1:3 {
        z[i] ~ bernoulli(.5)
        y[i] ~ if z[i] then exponential(2) else normal(0, 3)
      })",
                               {{"y", {1, -1, 2}}});
  EXPECT_NEAR(run_story(story, {{"z", {1, 0, 0}}}).log_density,
              3 * std::log(.5) + std::log(2) - 2 + log_normal(-1, 0, 3) + log_normal(2, 0, 3),
              1e-12);
  EXPECT_EQ(run_story(story, {{"z", {1, 1, 0}}}).log_density,
            -std::numeric_limits<double>::infinity());
}

TEST(Kernels, HandTheirDrawsToWhatTheyDefine) {
  const double expected = log_normal(1, 3, 2) + log_normal(2, 3, 2);
  for (const char* model :
       {"fn k(m) { v ~ normal(m, 2); return v }; y ~ k(3)", "fn k(m) = normal(m, 2); y = k([3, 3])",
        "fn k(m) = normal(m, 2); fn j() = k(3); for i in 1:2 { y[i] ~ j() }"}) {
    const Story story = story_of(std::string("data y\n") + model, {{"y", {1, 2}}});
    ASSERT_EQ(story.quantities.size(), 1) << model;
    EXPECT_EQ(story.quantities[0].role, Quantity::Role::kRandom);
    EXPECT_NEAR(run_story(story).log_density, expected, 1e-12) << model;
  }
}

TEST(Kernels, KeepTheirNamesApartFromTheModels) {
  const Story story = story_of("fn k() { x ~ normal(0, 1); return x^2 }; x = k()");
  EXPECT_EQ(sites_of(story, "x_"), 1);
}

TEST(Functions, MayRecurseAndReplaceBuiltins) {
  const Story story = story_of(R"(
      fn step(n) = if n <= 1 then 1 else n * step(n - 1)
      for i in 1:4 { f[i] = step(n=i) })");
  EXPECT_EQ(run_story(story).values.at("f"), (Numbers{1, 2, 6, 24}));
}

TEST(Habits, OfStanAndBugsAreAccepted) {
  const Story story = story_of(
      "\xEF\xBB\xBF// Stan\r\ndata y;\r\nσ ~ normal(0, 1) T[0, ]; /* two\nlines */\n"
      "for (i in 1:2)\n  logit(p[i]) <- i;\nfactor = 2\n"
      "if (factor > 1) target += normal_lpdf(y | p, σ);",
      {{"y", 1.0}});
  const double expected = log_normal(2, 0, 1) + std::log(2) +
                          log_normal(1, 1 / (1 + std::exp(-1)), 2) +
                          log_normal(1, 1 / (1 + std::exp(-2)), 2);
  EXPECT_NEAR(run_story(story, {{"σ", 2.0}}).log_density, expected, 1e-12);
}

TEST(Scripts, SayWhatTheyReadAndHowTheyIndexByIt) {
  const Script script("data g, h; param a[2, 3]; b = a[1, g] + a[h[1], g[2]]; c = b[b]");
  EXPECT_THAT(script.data_names(), testing::ElementsAre("g", "h", "a"));
  EXPECT_EQ(script.index_uses(), (std::vector<IndexUse>{{"a", 1, "g"}, {"a", 0, "h"}}));
}

TEST(Densities, ComeThroughTheHook) {
  const auto load = [](const std::string& path) {
    return make_source("normal", {double(path.size()), 1.0});
  };
  const Story story = story_of("x ~ density(\"abc\")", {}, {.load_density = load});
  EXPECT_NEAR(run_story(story, {{"x", 1.0}}).log_density, log_normal(1, 3, 1), 1e-12);
}

}  // namespace
}  // namespace pushforward
