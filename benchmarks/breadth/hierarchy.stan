// Centred, since each group has many rows.
data {
  int N, J, K;
  array[N] int group, y;
  matrix[N, K] X;
}
parameters {
  real mu;
  real<lower=0> tau;
  vector[J] alpha;
  vector[K] beta;
}
model {
  mu ~ normal(0, 2);
  tau ~ std_normal();
  alpha ~ normal(mu, tau);
  beta ~ std_normal();
  y ~ bernoulli_logit_glm(X, alpha[group], beta);
}
