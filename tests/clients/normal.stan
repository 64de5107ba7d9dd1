// With these priors the posterior is normal-inverse-gamma, so every method has a closed form.
functions {
  #include centre.stanfunctions
}
data {
  int<lower=0> N;
  vector[N] y;
}
parameters {
  real mu;
  real<lower=0> variance;
}
model {
  variance ~ inv_gamma(3, 2);
  mu ~ normal(0, sqrt(variance));
  profile("likelihood") {
    y ~ normal(mu, sqrt(variance));
  }
}
generated quantities {
  real y_new = normal_rng(mu, sqrt(variance));
  vector[N] residual = centre(y, mu);
}
