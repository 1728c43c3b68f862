#include "language/advice.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <numeric>
#include <vector>

namespace pushforward {
namespace {

struct Habit {
  std::string_view words;  ///< Separated by spaces.
  std::string_view advice;
};

constexpr Habit kCallHabits[] = {
    {"dnorm",
     "Write normal(mu, sigma), with a standard deviation: 1 / sqrt(tau) for BUGS's precision"},
    {"dlnorm", "Write lognormal(mu, sigma), with 1 / sqrt(tau) for BUGS's precision"},
    {"dt", "Write student_t(nu, mu, sigma), with 1 / sqrt(tau) for BUGS's precision"},
    {"dmnorm", "Write multi_normal(mu, Sigma), with a covariance, not BUGS's precision"},
    {"ddexp", "Write double_exponential(mu, sigma), with 1 / tau for BUGS's rate"},
    {"dlogis", "Write logistic(mu, sigma), with 1 / tau for BUGS's rate"},
    {"dweib", "Write weibull(shape, scale), with lambda^(-1 / shape) for BUGS's lambda"},
    {"dbin dbinom", "Write binomial(n, p), with the number of trials first"},
    {"dnegbin", "Write neg_binomial(r, p / (1 - p))"},
    {"dbern", "Write bernoulli(p)"},
    {"dbeta", "Write beta(a, b)"},
    {"dcat", "Write categorical(p), with p summing to 1"},
    {"ddirch ddirich", "Write dirichlet(alpha)"},
    {"dexp", "Write exponential(rate)"},
    {"dgamma", "Write gamma(shape, rate)"},
    {"dmulti", "Write multinomial(p, N)"},
    {"dpar", "Write pareto(minimum, shape)"},
    {"dpois", "Write poisson(rate)"},
    {"dunif", "Write uniform(lower, upper)"},
    {"dflat", "Declare a flat prior with `param`, as in `param mu`"},
    {"gaussian N norm", "Write normal(mu, sigma)"},
    {"laplace", "Write double_exponential(mu, sigma)"},
    {"half_normal halfnormal HalfNormal", "Write truncated(normal(0, sigma), lower=0)"},
    {"half_cauchy halfcauchy HalfCauchy", "Write truncated(cauchy(0, sigma), lower=0)"},
    {"logistic", "The logistic function is inv_logit(x)"},
    {"gamma tgamma", "The gamma function is exp(lgamma(x))"},
    {"mvnormal multivariate_normal MvNormal", "Write multi_normal(mu, Sigma)"},
    {"lkj_corr wishart inv_wishart dwish",
     "Give a covariance its scales s and L ~ lkj_corr_cholesky(K, eta), and use "
     "diag_pre_multiply(s, L) as its Cholesky factor"},
    {"normal_id_glm", "Write normal(alpha + X @ beta, sigma)"},
    {"bernoulli_logit_glm", "Write bernoulli_logit(alpha + X @ beta)"},
    {"poisson_log_glm", "Write poisson_log(alpha + X @ beta)"},
    {"hmm_marginal", "Draw the states with `~ categorical(...)`: inference sums them out"},
    {"ode_rk45_tol ode_bdf ode_adams ode_ckrk integrate_ode_rk45 integrate_ode_bdf odeint",
     "Write ode(f, z0, t0, times, args...), with rtol=, atol= and max_steps= if need be"},
    {"c array vector", "Write a vector as [a, b, c]"},
    {"range seq arange", "Write a range as 1:N, with both ends included"},
    {"ifelse where", "Write `if c then a else b`"},
    {"t", "Write transpose(X)"},
    {"print reject", "A model has no output or exceptions; `factor -inf` rules a point out"},
};

constexpr Habit kStatementHabits[] = {
    {"real int vector row_vector matrix array simplex ordered positive_ordered unit_vector "
     "cov_matrix corr_matrix cholesky_factor_corr cholesky_factor_cov var let float double",
     "Names are not declared with a type. List inputs as `data N, y`, define the others by "
     "`x ~ ...` or `x = ...`, and declare a flat prior as `param sigma > 0`"},
    {"data model parameters transformed generated functions",
     "A model has no blocks: list inputs as `data N, y`, then write the statements in the order "
     "in which the values come about"},
    {"parameter params", "Write `param mu, sigma > 0`"},
    {"def function func void", "Write a function as `fn f(x) { return ... }`"},
    {"while repeat break continue", "The only loop is `for i in 1:N { ... }`"},
    {"and or not in then", "This word is a keyword, so it cannot be a name"},
    {"elif elseif", "Write `else if`"},
    {"end", "A block goes between `{` and `}`"},
};

constexpr Habit kSymbolHabits[] = {
    {"?", "Write `if c then a else b`"},
    {"|", "Write `or`"},
    {"=", "Write `==` to compare"},
    {"'", "Write a string in double quotes"},
    {":", "A range is first:last, with no step, and a block goes between `{` and `}`"},
    {"+= -= *= /=",
     "Each name is defined once: use sum(...), or give each step its own element, as in "
     "s[i] = s[i-1] + x[i]"},
};

std::string find_advice(std::span<const Habit> habits, std::string_view word) {
  const std::string padded = fmt::format(" {} ", word);
  for (const Habit& habit : habits) {
    if (fmt::format(" {} ", habit.words).find(padded) != std::string::npos) {
      return fmt::format(". {}", habit.advice);
    }
  }
  return "";
}

/// Insertions, deletions, changes and swaps of neighbours, without regard to case.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  const auto same = [](unsigned char x, unsigned char y) {
    return std::tolower(x) == std::tolower(y);
  };
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  std::vector<std::size_t> above = row;
  for (std::size_t i = 1; i <= a.size(); ++i) {
    const std::vector<std::size_t> two_above = above;
    above = row;
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t change = same(a[i - 1], b[j - 1]) ? 0 : 1;
      row[j] = std::min({above[j] + 1, row[j - 1] + 1, above[j - 1] + change});
      if (i > 1 && j > 1 && same(a[i - 1], b[j - 2]) && same(a[i - 2], b[j - 1])) {
        row[j] = std::min(row[j], two_above[j - 2] + 1);
      }
    }
  }
  return row.back();
}

}  // namespace

std::string advice_on_spelling(std::string_view name, std::span<const std::string> candidates) {
  constexpr std::size_t kLongestName = 64;  // Keeps the search quick.
  if (name.size() > kLongestName) return "";
  const std::string* nearest = nullptr;
  std::size_t least = (name.size() + 1) / 3 + 1;  // About one slip in three letters.
  for (const std::string& candidate : candidates) {
    if (candidate.size() > kLongestName || candidate == name) continue;
    const std::size_t distance = edit_distance(name, candidate);
    if (distance >= least) continue;
    least = distance;
    nearest = &candidate;
  }
  return nearest != nullptr ? fmt::format(". Did you mean {}?", *nearest) : "";
}

std::string advice_on_call(std::string_view name) {
  if (name.ends_with("_rng")) {
    name.remove_suffix(4);
    return fmt::format(". Draw with `x ~ {}(...)`", name);
  }
  return find_advice(kCallHabits, name);
}

std::string advice_on_statement(std::string_view word) {
  return find_advice(kStatementHabits, word);
}

std::string advice_on_symbol(std::string_view symbol) { return find_advice(kSymbolHabits, symbol); }

}  // namespace pushforward
