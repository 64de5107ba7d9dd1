// Linear regression: seedling height on light and soil moisture.
data {
  int<lower=1> N;
  int<lower=1> K;
  matrix[N, K] X;
  vector[N] height;
}
parameters {
  real alpha;
  vector[K] beta;
  real<lower=0> sigma;
}
model {
  alpha ~ normal(20, 10);
  beta ~ normal(0, 5);
  sigma ~ exponential(0.2);
  height ~ normal(alpha + X * beta, sigma);
}
