data {
  int N, J;
  array[N] int subject;
  vector[N] x, y;
}
parameters {
  row_vector[2] beta;
  vector<lower=0>[2] tau;
  cholesky_factor_corr[2] L;
  real<lower=0> sigma;
  matrix[J, 2] z;
}
transformed parameters {
  matrix[J, 2] u = rep_matrix(beta, J) + z * diag_pre_multiply(tau, L)';
}
model {
  beta ~ normal(0, 5);
  tau ~ std_normal();
  L ~ lkj_corr_cholesky(2);
  sigma ~ std_normal();
  to_vector(z) ~ std_normal();
  y ~ normal(u[subject, 1] + u[subject, 2] .* x, sigma);
}
