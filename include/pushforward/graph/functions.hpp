#pragma once

#include "pushforward/graph/tensor.hpp"

namespace pushforward {

// Elementary functions, element by element. NaN and infinity behave as in <cmath>.
Tensor exp(const Tensor& x);
Tensor expm1(const Tensor& x);
Tensor log(const Tensor& x);
Tensor log1p(const Tensor& x);
Tensor tanh(const Tensor& x);
Tensor sin(const Tensor& x);
Tensor cos(const Tensor& x);
Tensor atan(const Tensor& x);
Tensor atan2(const Tensor& y, const Tensor& x);
Tensor abs(const Tensor& x);
Tensor floor(const Tensor& x);
Tensor pow(const Tensor& base, const Tensor& exponent);
/// NaN if either is.
Tensor min(const Tensor& a, const Tensor& b);
Tensor max(const Tensor& a, const Tensor& b);

/// 1 / (1 + exp(-x)).
Tensor inv_logit(const Tensor& x);
/// log(1 + exp(x)), without overflow.
Tensor log1p_exp(const Tensor& x);
/// log(exp(a) + exp(b)), without overflow.
Tensor log_add_exp(const Tensor& a, const Tensor& b);

/// The same values, with a gradient of zero.
Tensor stop_gradient(const Tensor& x);

}  // namespace pushforward
