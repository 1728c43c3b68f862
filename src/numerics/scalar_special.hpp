#pragma once

/// Special functions of one number, from Boost.Math. They give NaN where Boost would throw.
namespace pushforward::scalar_special {

double lgamma(double x);
double digamma(double x);
double trigamma(double x);
double erf(double x);
/// exp(-|x|) times the modified Bessel functions I₀(x) and I₁(x).
double scaled_bessel_i0(double x);
double scaled_bessel_i1(double x);

}  // namespace pushforward::scalar_special
