// Non-centred, as an expert would write it.
data {
  int N, J;
  array[N] int county_idx;
  vector[N] log_uppm, floor_measure, log_radon;
}
transformed data {
  matrix[N, 2] X = append_col(log_uppm, floor_measure);
}
parameters {
  real mu_alpha;
  vector[2] beta;
  real<lower=0> sigma_alpha, sigma_y;
  vector[J] z;
}
transformed parameters {
  vector[J] alpha = mu_alpha + sigma_alpha * z;
}
model {
  mu_alpha ~ normal(0, 10);
  beta ~ normal(0, 10);
  [sigma_alpha, sigma_y] ~ std_normal();
  z ~ std_normal();
  log_radon ~ normal_id_glm(X, alpha[county_idx], beta, sigma_y);
}
