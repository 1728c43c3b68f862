// Each mistake is reported with its place, its element and its value.
#include <limits>

#include "language/stories.hpp"

namespace pushforward {
namespace {

void expect_messages(const std::vector<std::pair<std::string, std::string>>& cases) {
  const Data data{{"N", 3.0},
                  {"y", {1, 2, 3}},
                  {"g", {1, 0, 4}},
                  {"gap", {1, std::numeric_limits<double>::quiet_NaN()}},
                  {"X", Array({3, 2}, {1, 2, 3, 4, 5, 6})}};
  for (const auto& [text, expected] : cases) {
    const std::string message = mistake_in(text, data);
    EXPECT_THAT(message, testing::HasSubstr(expected)) << text.substr(0, 200);
    EXPECT_THAT(message, testing::StartsWith("m.pf:")) << text.substr(0, 200);
  }
}

std::string repeated_text(const std::string& text, std::size_t count) {
  std::string result;
  for (std::size_t i = 0; i < count; ++i) result += text;
  return result;
}

TEST(Mistakes, ShowTheFileTheLineAndCarets) {
  EXPECT_EQ(mistake_in("sigma ~ gamma(1, 1)\nx ~ normal(0, sigam)\n"),
            "m.pf:2:15: unknown name sigam. Did you mean sigma?\n"
            "  x ~ normal(0, sigam)\n"
            "                ^^^^^");
}

TEST(Mistakes, OfSyntax) {
  expect_messages({{"a ~ normal(0, 1\nb ~ normal(0, 1)", "m.pf:1:11: this `(` is not closed"},
                   {"a = 1 +\nb = 2", "m.pf:1:7: expected a value after `+`"},
                   {"a ~\nb[1] ~ normal(0, 1)", "m.pf:1:3: expected a value after `~`"},
                   {"for i in 1:2 {\n a[i] = 1\n", "m.pf:1:14: this `{` is not closed"},
                   {"a = 1\n}", "m.pf:2:1: expected a statement"},
                   {"a ~ normal(0 1)", "expected `)` or a comma, but found `1`"},
                   {"a = 2x", "A product needs its `*`"},
                   {"a = 1e999", "out of range"},
                   {"a = 1 $ 2", "`$` has no meaning"},
                   {"a = 0 < 1 < 2", "comparisons do not chain"},
                   {"data N y", "a comma between names"},
                   {"dta N", "Did you mean data?"},
                   {"param 0 < p > 1", "a param is written as"},
                   {"for i in 1:2 { param a }", "belongs outside every block"},
                   {"fn f(x) { y = x }", "f can end without a `return`"},
                   {"fn f(x) { return x; y = 1 }", "never runs"},
                   {"fn f(x) { for i in 1:2 { return x } }", "cannot hold a `return`"}});
}

TEST(Mistakes, OfHabitGiveOurSpelling) {
  expect_messages({{"real x;", "not declared with a type"},
                   {"vector[N] x;", "not declared with a type"},
                   {"data {\n int N;\n}", "no blocks"},
                   {"model { }", "no blocks"},
                   {"x ~ dnorm(0, 1)", "1 / sqrt(tau)"},
                   {"tau.y = 1", "names have no dots"},
                   {"x = normal_rng(0, 1)", "`x ~ normal(...)`"},
                   {"x = 1 ? 2 : 3", "if c then a else b"},
                   {"log(y) ~ normal(0, 1)", "then `y = exp(x)`"},
                   {"x = 7 // 2", "`%/%`"},
                   {"s = 0; s += 1", "use sum(...)"},
                   {"s = 0; for i in 1:2 { s = s + i }", "use sum(...)"},
                   {"param s > 0\ns ~ gamma(1, 1)", "drop it from `param`"},
                   {"L = identity(2); S = L * L'", "a @ b"},
                   {"data X, y; y ~ normal(X * [1, 2], 1)", "the matrix product is `@`"}});
}

TEST(Mistakes, OfNames) {
  expect_messages(
      {{"x ~ nromal(0, 1)", "unknown distribution nromal. Did you mean normal?"},
       {"x = sqr(2)", "unknown function sqr. Did you mean sqrt?"},
       {"x = K", "unknown name K. If it comes from the data, list it under `data`"},
       {"data Y", "the data lacks it (it has N, X, g, gap, y). Did you mean y?"},
       {"data w; w ~ normal(0, 1)", "w is listed under `data`, but the data lacks it"},
       {"x = normal(0, 1)", "normal is a distribution, not a value"},
       {"x ~ exp(1)", "A value is defined with `=`"},
       {"fn f(a) = a; x ~ f(1)", "it is a map, not a kernel"},
       {"x ~ normal(0)", "normal(location, scale)"},
       {"x ~ truncated(normal(0, 1), low=0)", "no argument named low"},
       {"fn f(a, b) = a; x = f(1)", "f lacks its argument b: it is f(a, b)"},
       {"x = exp(1, 2)", "too many arguments"},
       {"fn f(t, z) = z; x = ode(f, 1, 0, [1], 2)", "with 3 arguments here, but f takes 2"},
       {"for i in 1:2 { m = i }\nx = m", "belongs to one step of its loop"}});
}

TEST(Mistakes, OfOrder) {
  expect_messages(
      {{"x = 1\nx = 2", "m.pf:2:1: x is defined twice: first at m.pf:1"},
       {"x[2] = 1\nfor i in 1:3 { x[i] = 2 }", "x[2] is defined twice: first at m.pf:1"},
       {"for i in 1:3 { x ~ normal(0, 1) }", "x is defined twice by this statement"},
       {"for i in 1:3 { m = 1; m = 2 }", "m is defined twice"},
       {"for i in 1:3 { i = 1 }", "i is defined twice"},
       {"x ~ normal(m, 1)\nm ~ normal(0, 1)", "m is used before it is defined, at m.pf:2"},
       {"x[4] = 0; for t in 1:3 { x[t] = 1; z[t] = x[t+1] }", "x[2] is used before it is defined"},
       {"data y; for t in 1:2 { y[t] ~ normal(y[t+1], 1) }", "y[2] is used before it is defined"},
       {"data y; y ~ normal(y, 1)", "in its own definition"},
       {"b[3] ~ normal(0, 1); s = sum(b)", "b[1] is used before it is defined"},
       {"x[1] = 1\ns = sum(x)\nx[2] = 2", "x[2] is out of range: x has shape [1], as it was"}});
}

TEST(Mistakes, OfShapesAndIndices) {
  expect_messages(
      {{"data y; for i in 1:4 { y[i] ~ normal(0, 1) }",
        "y[4] is out of range: y has shape [3] in the data (when i = 4)"},
       {"data g, y; x = y[g]", "the index g[2] is 0, but indices start at 1"},
       {"data g, y; x = y[g + 1]", "y[5] (element 3 of the index) is out of range"},
       {"data y, N; x = y[N / 2]", "the index N / 2 is 1.5"},
       {"data y; x = y[1, 1]", "takes at most 1 index, not 2"},
       {"data y; x = y + [1, 2]", "shapes [3] and [2] do not match"},
       {"data y; y ~ normal([1, 2], 1)", "y has shape [3] in the data, but the right side has"},
       {"x[1] = [1, 2]; x[2] = [1, 2, 3]", "x[2] has shape [2], but the right side has shape [3]"},
       {"data X; x = X @ [1, 2, 3]", "shapes [3, 2] and [3]"},
       {"data N, X[N, 3]", "declared with shape [3, 3], but the data gives it shape [3, 2]"},
       {"data gap; x = sum(gap)", "gap[2] is missing in the data"},
       {"data y; x = log(2 - y)", "element [3] of this is not a number, as it is computed from -1"},
       {"a ~ normal(0, 1); x = a[1]", "`a[1:N] ~ ...`"},
       {"x = zeros(-1)", "not -1"},
       {"fn f(v) = v[3]\nx = f([1, 2])", "v has shape [2] (in f, called at m.pf:2)"},
       {"data y; z ~ bernoulli(.5); x = y[z]", "can be 0, but indices start at 1"},
       {"data y; z ~ binomial(3, .5); x = y[z + 1]", "can be 4, but the axis has length 3"},
       {"data y; z ~ normal(0, 1); x = y[z]", "is not a whole number"},
       {"n ~ poisson(3); for i in 1:n { x[i] = 1 }", "must be known from the data"},
       {"z ~ bernoulli(.5); if z { a = 1 }", "must be known from the data"},
       {"x = normal_lpdf(1 | 0, -2)", "but it is -2"}});
}

TEST(Limits, RefuseDeepNestingRecursionAndAbsurdSizes) {
  expect_messages(
      {{"x = " + std::string(100'000, '('), "nested more than 100 deep"},
       {"x = " + std::string(100'000, '-') + "1", "nested more than 100 deep"},
       {"x = a" + repeated_text("[1]", 100'000), "nested more than 100 deep"},
       {"x = 1" + repeated_text(" or 1", 100'000), "nested more than 100 deep"},
       {repeated_text("if 1 {", 100'000), "nested more than 100 deep"},
       {std::string(5'000'000, ' '), "at most 4194304 bytes"},
       {"fn f(a) = f(a) + f(a); x = f(1)", "Recursion must end"},
       {"fn f(n) = if n < 2 then 1 else f(n-1) + f(n-2); x = f(50)", "calls itself more than"},
       {"x = zeros(1e12)", "too large"},
       {"x = identity(1e5)", "too large"},
       {"x = 1:1e30", "too large"},
       {"x[1e300] = 1", "too large"},
       {"param W[1e5, 1e5]", "too large"},
       {"x = zeros(1e5) + zeros(1e5, 1)", "too large"},
       {"for i in 1:1e5 { for j in 1:1e5 { x[i, j] = 1 } }", "too large"},
       {"for i in 1:1e4 { for j in 1:1e4 { for k in 1:1e4 { x[i, j, k] = 1 } } }",
        "m.pf:1:1: this loop is too large"},
       {"x[1] = 0; for t in 2:1e7 { x[t] = x[t-1] }", "more than 2000000 statements"}});
}

TEST(Limits, AllowALongSum) {
  EXPECT_EQ(run_story(story_of("x = 0" + repeated_text(" + 1", 5000))).values.at("x"),
            Numbers{5000});
}

}  // namespace
}  // namespace pushforward
