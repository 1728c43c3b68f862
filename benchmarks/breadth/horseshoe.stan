data {
  int N, K;
  matrix[N, K] X;
  vector[N] y;
}
parameters {
  real<lower=0> sigma, tau;
  vector<lower=0>[K] lambda;
  vector[K] z;
}
transformed parameters {
  vector[K] beta = z .* inv_sqrt(inv_square(tau * lambda) + 0.25);
}
model {
  sigma ~ normal(0, 2);
  tau ~ cauchy(0, 0.01);
  lambda ~ cauchy(0, 1);
  z ~ std_normal();
  y ~ normal_id_glm(X, 0, beta, sigma);
}
