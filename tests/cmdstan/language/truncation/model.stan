// Every form of truncation, and the functions that reach the log density.
functions {
  real decay_lpdf(real y, real rate) {
    return exponential_lupdf(y | rate);
  }
  real decay_lcdf(real y, real rate) {
    return log1m_exp(-rate * y);
  }
  real decay_lccdf(real y, real rate) {
    return -rate * y;
  }
  real decays_lpdf(vector y, real rate) {
    return exponential_lpdf(y | rate);
  }
  real decays_lcdf(real y, real rate) {
    return log1m_exp(-rate * y);
  }
  real decays_lccdf(real y, real rate) {
    return -rate * y;
  }
  real waits_lpmf(int n, real p) {
    return log(p) + n * log1m(p);
  }
  real waits_lcdf(int n, real p) {
    return log1m_exp((n + 1) * log1m(p));
  }
  real waits_lccdf(int n, real p) {
    return (n + 1) * log1m(p);
  }
  real part_lpmf(array[] int slice, int start, int end, vector rates) {
    return poisson_lupmf(slice | rates[start : end]);
  }
  real shrink_lp(real x) {
    x ~ normal(0, 2) T[-9, ];
    target += -abs(x);
    return 2 * x;
  }
  real positive_jacobian(real x) {
    jacobian += x;
    return exp(x);
  }
  real above_one_jacobian(real x) {
    return 1 + positive_jacobian(x) + lower_bound_jacobian(x, 0);
  }
}
data {
  array[3] int counts;
  vector[3] y;
  array[0] real none;
}
parameters {
  real mu;
  vector[3] mus;
  real<lower=0> sigma;
  vector<lower=0>[3] rates;
  real<lower=0, upper=1> p;
  real<upper=0> low;
  real<lower=9> high;
  real free;
}
transformed parameters {
  real shrunk = shrink_lp(mu);
  real above = above_one_jacobian(free);
  jacobian += mus;
}
model {
  y[1] ~ normal(mu, sigma) T[low, high];
  y[2] ~ normal(mu, sigma) T[ , ];
  y ~ logistic(mu, sigma) T[0, ];
  y ~ cauchy(mus, sigma) T[ , high];
  y' ~ student_t(3, mus, rates) T[low, 8];
  y[3] ~ gumbel(mus, sigma) T[low, ];
  y[3] ~ logistic(mus, rates) T[-1, 7];
  to_array_1d(y) ~ weibull(above, 3 + sigma) T[0.1, 6];
  none ~ normal(mu, sigma) T[0, 1];
  mu ~ normal(0, 3) T[-20, high];

  counts[1] ~ poisson(sigma) T[1, ];
  counts[1] ~ poisson(sigma) T[0, 5];
  counts ~ poisson(sigma) T[ , 6];
  counts ~ poisson(rates) T[1, 6];
  counts ~ neg_binomial_2(rates, sigma) T[0, ];
  counts ~ binomial(8, p) T[1, 8];
  counts[2] ~ binomial({7, 8}, p) T[2, ];
  counts[2] ~ normal(mu, 2 + sigma) T[1, ];
  counts[2] ~ logistic(mu, 2 + sigma) T[0.5, 7.5];

  y[1] ~ decay(sigma) T[0.1, ];
  y[1] ~ decay(sigma) T[0.1, high];
  y ~ decays(sigma) T[ , high];
  y ~ decays(sigma) T[0.1, 7];
  counts[2] ~ waits(p) T[1, ];
  counts[2] ~ waits(p) T[2, 9];
  counts[2] ~ waits(p) T[ , 9];

  target += reduce_sum(part_lupmf, counts, 1, rates) + reduce_sum_static(part_lpmf, counts, 2, rates);
  target += decay_lupdf(y[2] | above) + decay_lpdf(y[3] | above) + shrink_lp(shrunk);
}
