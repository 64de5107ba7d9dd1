functions {
  matrix prior(array[] real x, real size, real length) {
    return add_diag(gp_exp_quad_cov(x, size, length), 0.1);
  }
  real counts(vector theta, array[] int y, real slope) {
    return poisson_log_lpmf(y | slope * theta);
  }
  real spread_counts(vector theta, array[] int y, vector shift, real precision) {
    return neg_binomial_2_log_lpmf(y | theta + shift, precision);
  }
  real pairs(vector theta, array[] int y, real slope) {
    return poisson_log_lpmf(y[1 : 2] | theta[{1, 3}] + slope * theta[{2, 4}])
           - sum(log1p_exp(theta));
  }
}
transformed data {
  array[4] real x = {0.1, 0.7, 1.4, 2.2};
  array[4] int y = {1, 3, 0, 6};
  array[4] int group = {1, 2, 3, 4};
  vector[4] guess = zeros_vector(4);
}
parameters {
  real<lower=0.5, upper=2> size;
  real<lower=0.5, upper=2> length;
  real<lower=0.5, upper=1.5> slope;
  vector[4] shift;
}
transformed parameters {
  real a = laplace_marginal_tol(counts, (y, slope), 1, prior, (x, size, length),
             (guess, 1e-14, 500, 1, 0, 1));
  real b = laplace_marginal_tol(pairs, (y, slope), 2, prior, (x, size, length),
             (guess, 1e-14, 500, 1, 0, 1));
  real c = laplace_marginal_tol_poisson_log_lpmf(y | group, shift, 1, prior, (x, size, length),
             (guess, 1e-14, 500, 1, 0, 1));
  real d = laplace_marginal_tol(spread_counts, (y, shift, 3 * slope), 1, prior, (x, size, length),
             (guess, 1e-14, 500, 1, 0, 1));
}
model {
  target += a + b + c + d;
}
