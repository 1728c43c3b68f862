// Operators, and the built-in functions that work element by element.
#include <limits>
#include <numbers>

#include "language/builtins.hpp"
#include "pushforward/graph/special.hpp"

namespace pushforward {
namespace {

using Args = const BuiltinArguments&;

constexpr double kPlusInfinity = std::numeric_limits<double>::infinity();

/// 1 or -1, so that x * polarity(x) is |x| with a slope at 0.
Tensor polarity(const Tensor& x) { return 1 - 2 * less(x, 0); }
Tensor truncate(const Tensor& x) { return polarity(x) * floor(abs(x)); }
Tensor cosine_of_arcsine(const Tensor& x) { return sqrt((1 - x) * (1 + x)); }

Tensor round_half_away(const Tensor& x) {
  const Tensor whole = truncate(x);
  return whole + polarity(x) * less_equal(0.5, abs(x - whole));
}

Tensor inverse_sinh(const Tensor& x) {
  const Tensor size = polarity(x) * x;
  return polarity(x) * log1p(size + square(size) / (1 + sqrt(1 + square(size))));
}

constexpr Builtin kElementwiseBuiltins[] = {
    {"+ add", "a b", [](Args x) { return x[0] + x[1]; }},
    {"- subtract", "a b", [](Args x) { return x[0] - x[1]; }},
    {"* elt_multiply", "a b", [](Args x) { return x[0] * x[1]; }},
    {"/ elt_divide", "a b", [](Args x) { return x[0] / x[1]; }},
    {"^ pow", "base exponent", binary<pow>},
    {"%/% div", "a b", [](Args x) { return floor(x[0] / x[1]); }},
    {"% mod", "a b", [](Args x) { return x[0] - x[1] * floor(x[0] / x[1]); }},
    {"-x", "x", [](Args x) { return -x[0]; }},
    {"<", "a b", binary<less>},
    {"<=", "a b", binary<less_equal>},
    {">", "a b", [](Args x) { return less(x[1], x[0]); }},
    {">=", "a b", [](Args x) { return less_equal(x[1], x[0]); }},
    {"== equals", "a b", binary<equal>},
    {"!=", "a b", [](Args x) { return 1 - equal(x[0], x[1]); }},
    {"not", "x", [](Args x) { return equal(x[0], 0); }},

    {"pi", "", [](Args) { return Tensor(std::numbers::pi); }},
    {"e", "", [](Args) { return Tensor(std::numbers::e); }},
    {"positive_infinity", "", [](Args) { return Tensor(kPlusInfinity); }},
    {"negative_infinity", "", [](Args) { return Tensor(-kPlusInfinity); }},

    {"exp", "x", unary<exp>},
    {"expm1", "x", unary<expm1>},
    {"exp2", "x", [](Args x) { return pow(2, x[0]); }},
    {"log", "x", unary<log>},
    {"log1p", "x", unary<log1p>},
    {"log1m", "x", [](Args x) { return log1p(-x[0]); }},
    {"log2", "x", [](Args x) { return log(x[0]) / std::numbers::ln2; }},
    {"log10", "x", [](Args x) { return log(x[0]) / std::numbers::ln10; }},
    {"sqrt", "x", unary<sqrt>},
    {"cbrt", "x", [](Args x) { return polarity(x[0]) * pow(abs(x[0]), 1.0 / 3); }},
    {"square", "x", unary<square>},
    {"inv", "x", [](Args x) { return 1 / x[0]; }},
    {"inv_sqrt", "x", [](Args x) { return 1 / sqrt(x[0]); }},
    {"inv_square", "x", [](Args x) { return 1 / square(x[0]); }},
    {"hypot", "a b", [](Args x) { return sqrt(square(x[0]) + square(x[1])); }},
    {"fma", "a b c", [](Args x) { return x[0] * x[1] + x[2]; }},

    {"abs fabs", "x", unary<abs>},
    {"sign", "x", [](Args x) { return less(0, x[0]) - less(x[0], 0); }},
    {"step", "x", [](Args x) { return less_equal(0, x[0]); }},
    {"int_step", "x", [](Args x) { return less(0, x[0]); }},
    {"floor", "x", unary<floor>},
    {"ceil", "x", [](Args x) { return -floor(-x[0]); }},
    {"round", "x", unary<round_half_away>},
    {"trunc to_int", "x", unary<truncate>},
    {"fmod", "a b", [](Args x) { return x[0] - x[1] * truncate(x[0] / x[1]); }},
    {"fmin", "a b", binary<min>},
    {"fmax", "a b", binary<max>},
    {"relu", "x", [](Args x) { return max(x[0], 0); }},
    {"clamp", "x lower upper", [](Args x) { return min(max(x[0], x[1]), x[2]); }},

    {"sin", "x", unary<sin>},
    {"cos", "x", unary<cos>},
    {"tan", "x", [](Args x) { return sin(x[0]) / cos(x[0]); }},
    {"asin", "x", [](Args x) { return atan2(x[0], cosine_of_arcsine(x[0])); }},
    {"acos", "x", [](Args x) { return atan2(cosine_of_arcsine(x[0]), x[0]); }},
    {"atan", "x", unary<atan>},
    {"atan2", "y x", binary<atan2>},
    {"sinh", "x", [](Args x) { return (expm1(x[0]) - expm1(-x[0])) / 2; }},
    {"cosh", "x", [](Args x) { return (exp(x[0]) + exp(-x[0])) / 2; }},
    {"tanh", "x", unary<tanh>},
    {"asinh", "x", unary<inverse_sinh>},
    {"acosh", "x", [](Args x) { return log1p(x[0] - 1 + sqrt(x[0] - 1) * sqrt(x[0] + 1)); }},
    {"atanh", "x", [](Args x) { return (log1p(x[0]) - log1p(-x[0])) / 2; }},

    {"logit", "p", unary<logit>},
    {"inv_logit ilogit sigmoid expit", "x", unary<inv_logit>},
    {"log_inv_logit", "x", unary<log_inv_logit>},
    {"log1m_inv_logit", "x", [](Args x) { return log_inv_logit(-x[0]); }},
    {"cloglog", "p", [](Args x) { return log(-log1p(-x[0])); }},
    {"inv_cloglog icloglog", "x", [](Args x) { return -expm1(-exp(x[0])); }},
    {"Phi phi std_normal_cdf", "z", unary<normal_cdf>},
    {"inv_Phi probit", "p", unary<normal_quantile>},
    {"erf", "x", unary<erf>},
    {"erfc", "x", unary<erfc>},

    {"log1p_exp softplus", "x", unary<log1p_exp>},
    {"log1m_exp", "x", unary<log1m_exp>},
    {"log_diff_exp", "a b", binary<log_diff_exp>},
    {"log_mix", "weight a b",
     [](Args x) { return log_add_exp(log(x[0]) + x[1], log1p(-x[0]) + x[2]); }},
    {"lmultiply", "a b", [](Args x) { return multiply_or_zero(x[0], log(x[1])); }},

    {"lgamma loggam", "x", unary<lgamma>},
    {"logfact", "n", [](Args x) { return lgamma(x[0] + 1); }},
    {"digamma", "x", unary<digamma>},
    {"lbeta", "a b", binary<lbeta>},
    {"lchoose", "n k", binary<lchoose>},
    {"choose", "n k", [](Args x) { return round_half_away(exp(lchoose(x[0], x[1]))); }},
    {"gamma_p", "a x", [](Args x) { return exp(log_gamma_p(x[0], x[1])); }},
    {"gamma_q", "a x", [](Args x) { return exp(log_gamma_q(x[0], x[1])); }},
    {"inc_beta", "a b x", [](Args x) { return exp(log_inc_beta(x[0], x[1], x[2])); }},

    {"observed", "y", [](Args x) { return x[0]; }, Reading::kObserved},
    {"is_missing is_nan", "y", [](Args x) { return 1 - equal(x[0], x[0]); }, Reading::kRaw},
    {"is_inf", "x", [](Args x) { return equal(abs(x[0]), kPlusInfinity); }},
};

}  // namespace

std::span<const Builtin> elementwise_builtins() { return kElementwiseBuiltins; }

}  // namespace pushforward
