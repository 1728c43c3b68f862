data {
  int N, K;
  matrix[N, K] X;
  vector[N] limit, time;
}
transformed data {
  vector[N] log_time = log(time);
  vector[N] died;
  for (n in 1:N) died[n] = time[n] < limit[n];
}
parameters {
  real<lower=0> shape;
  real alpha;
  vector[K] beta;
}
model {
  vector[N] log_hazard = shape * (log_time - alpha - X * beta);
  shape ~ lognormal(0, 1);
  alpha ~ normal(0, 5);
  beta ~ std_normal();
  target += sum(died) * log(shape) + dot_product(died, log_hazard) - sum(exp(log_hazard));
}
