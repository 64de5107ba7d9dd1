// Site occupancy with repeated visits. Whether a site is occupied is never
// observed directly, so that state is summed out of the likelihood.
data {
  int<lower=1> sites;
  int<lower=1> visits;
  int<lower=1> K; // site covariates, the intercept included
  matrix[sites, K] X;
  array[sites] int<lower=0, upper=visits> detections;
}
parameters {
  vector[K] beta; // effects on the log odds of occupancy
  real<lower=0, upper=1> p; // chance of detection on one visit
}
model {
  vector[sites] logit_psi = X * beta;
  beta ~ normal(0, 2);
  p ~ beta(2, 2);
  for (i in 1 : sites) {
    real occupied = log_inv_logit(logit_psi[i])
                    + binomial_lpmf(detections[i] | visits, p);
    if (detections[i] > 0) {
      target += occupied;
    } else {
      target += log_sum_exp(occupied, log1m_inv_logit(logit_psi[i]));
    }
  }
}
generated quantities {
  real mean_occupancy = mean(inv_logit(X * beta));
}
