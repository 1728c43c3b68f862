data {
  int N;
  array[N] real x;
  vector[N] y;
}
transformed data {
  vector[N] origin = zeros_vector(N);
}
parameters {
  real<lower=0> rho, alpha, sigma;
}
model {
  matrix[N, N] covariance = add_diag(gp_exp_quad_cov(x, alpha, rho), square(sigma));
  rho ~ inv_gamma(5, 5);
  [alpha, sigma] ~ std_normal();
  y ~ multi_normal_cholesky(origin, cholesky_decompose(covariance));
}
