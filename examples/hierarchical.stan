// Nestling mass in several woods. Each wood has its own mean, and the woods
// share information through a common distribution, written non-centred.
data {
  int<lower=1> N;
  int<lower=1> woods;
  array[N] int<lower=1, upper=woods> wood;
  vector[N] mass;
}
parameters {
  real mu;
  real<lower=0> tau; // spread between woods
  real<lower=0> sigma; // spread within a wood
  vector[woods] z;
}
transformed parameters {
  vector[woods] wood_mean = mu + tau * z;
}
model {
  mu ~ normal(15, 5);
  tau ~ normal(0, 2);
  sigma ~ normal(0, 2);
  z ~ std_normal();
  mass ~ normal(wood_mean[wood], sigma);
}
