// Vectorised statements on data, which drop their constants, and vectorised tails.
data {
  vector[3] y, times, shares, sizes;
  array[3] int flags, counts, ranks, trials;
}
parameters {
  vector<lower=-2, upper=2>[47] any;
  vector<lower=0.3, upper=3>[85] positive;
  vector<lower=0.05, upper=0.95>[10] chance;
  vector<lower=-4, upper=-2.1>[3] low;
  vector<lower=3.1, upper=6>[2] large;
  real<lower=0.5, upper=2> scale;
}
transformed parameters {
  array[4] real tails = {
    logistic_cdf(y | any[1 : 3], scale), weibull_lccdf(times | 1.5, scale),
    poisson_lcdf(counts | scale), binomial_lcdf(counts | trials, chance[1])
  };
}
model {
  y ~ normal(any[1 : 3], positive[1]);
  y ~ std_normal();
  y ~ student_t(positive[2 : 4], any[4], positive[5]);
  y ~ cauchy(any[5 : 7], positive[6]);
  y ~ double_exponential(any[8 : 10], positive[7]);
  y ~ logistic(any[11 : 13], positive[8]);
  y ~ gumbel(any[14 : 16], positive[9]);
  y ~ skew_normal(any[17 : 19], positive[10], any[20]);
  y ~ exp_mod_normal(any[21 : 23], positive[11], positive[12]);
  y ~ skew_double_exponential(any[24 : 26], positive[13], chance[1]);
  y ~ uniform(low[1 : 3], large[1]);
  shares ~ beta(positive[14 : 16], positive[17]);
  shares ~ beta_proportion(chance[2 : 4], positive[18]);
  y ~ von_mises(any[27 : 29], positive[19]);
  times ~ lognormal(any[30 : 32], positive[20]);
  times ~ exponential(positive[21 : 23]);
  times ~ gamma(positive[24 : 26], positive[27]);
  times ~ chi_square(positive[28 : 30]);
  times ~ inv_gamma(positive[31 : 33], positive[34]);
  times ~ inv_chi_square(positive[35 : 37]);
  times ~ scaled_inv_chi_square(positive[38 : 40], positive[41]);
  times ~ weibull(positive[42 : 44], positive[45]);
  times ~ frechet(positive[46 : 48], positive[49]);
  times ~ rayleigh(positive[50 : 52]);
  times ~ loglogistic(positive[53 : 55], positive[56]);
  sizes ~ pareto(positive[57 : 59], positive[60]);
  sizes ~ pareto_type_2(any[33 : 35], positive[61], positive[62]);
  flags ~ bernoulli(chance[5 : 7]);
  flags ~ bernoulli_logit(any[36 : 38]);
  counts ~ binomial(trials, chance[8 : 10]);
  counts ~ binomial_logit(trials, any[39 : 41]);
  counts ~ beta_binomial(trials, positive[63 : 65], positive[66]);
  counts ~ poisson(positive[67 : 69]);
  counts ~ poisson_log(any[42 : 44]);
  counts ~ neg_binomial(positive[70 : 72], positive[73]);
  counts ~ neg_binomial_2(positive[74 : 76], positive[77]);
  counts ~ neg_binomial_2_log(any[45 : 47], positive[78]);
  counts ~ beta_neg_binomial(positive[79 : 81], large[2], positive[82]);
  ranks ~ yule_simon(positive[83 : 85]);
  y[1] ~ cauchy(0, scale) T[-2, 3];
  target += tails;
}
