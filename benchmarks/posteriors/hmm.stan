// The scaled forward algorithm, written out: stanli has no hmm_marginal.
data {
  int N;
  vector[N] y;
}
parameters {
  simplex[2] theta1, theta2;
  positive_ordered[2] mu;
}
model {
  vector[N] first = -0.5 * square(y - mu[1]);
  vector[N] odds = exp(-0.5 * square(y - mu[2]) - first);
  vector[N] total;
  real p = 0.5;
  for (t in 1:N) {
    total[t] = p + (1 - p) * odds[t];
    p = theta2[1] + (theta1[1] - theta2[1]) * p / total[t];
  }
  mu ~ normal([3, 10]', 1);
  target += sum(first) + sum(log(total));
}
