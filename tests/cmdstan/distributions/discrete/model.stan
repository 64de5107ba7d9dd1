// Mass functions and their tails.
// No two calls share a parameter, so a wrong slope names its function.
parameters {
  vector<lower=0.05, upper=0.95>[8] chance;
  vector<lower=-2, upper=2>[4] any;
  vector<lower=0.3, upper=3>[41] positive;
  vector<lower=3.1, upper=6>[4] large;
}
transformed parameters {
  array[41] real results = {
    bernoulli_lpmf(0 | chance[1]),
    bernoulli_cdf(0 | chance[2]),
    bernoulli_lcdf(0 | chance[3]),
    bernoulli_lccdf(0 | chance[4]),
    bernoulli_logit_lpmf(1 | any[1]),
    binomial_lpmf(3 | 8, chance[5]),
    binomial_cdf(3 | 8, chance[6]),
    binomial_lcdf(3 | 8, chance[7]),
    binomial_lccdf(3 | 8, chance[8]),
    binomial_logit_lpmf(6 | 8, any[2]),
    beta_binomial_lpmf(3 | 8, positive[1], positive[2]),
    beta_binomial_cdf(3 | 8, positive[3], positive[4]),
    beta_binomial_lcdf(3 | 8, positive[5], positive[6]),
    beta_binomial_lccdf(3 | 8, positive[7], positive[8]),
    hypergeometric_lpmf(2 | 5, 6, 7),
    discrete_range_lpmf(2 | -1, 6),
    discrete_range_cdf(2 | -1, 6),
    discrete_range_lcdf(2 | -1, 6),
    discrete_range_lccdf(2 | -1, 6),
    poisson_lpmf(2 | positive[9]),
    poisson_cdf(2 | positive[10]),
    poisson_lcdf(2 | positive[11]),
    poisson_lccdf(2 | positive[12]),
    poisson_log_lpmf(3 | any[3]),
    neg_binomial_lpmf(2 | positive[13], positive[14]),
    neg_binomial_cdf(2 | positive[15], positive[16]),
    neg_binomial_lcdf(2 | positive[17], positive[18]),
    neg_binomial_lccdf(2 | positive[19], positive[20]),
    neg_binomial_2_lpmf(3 | positive[21], positive[22]),
    neg_binomial_2_cdf(3 | positive[23], positive[24]),
    neg_binomial_2_lcdf(3 | positive[25], positive[26]),
    neg_binomial_2_lccdf(3 | positive[27], positive[28]),
    neg_binomial_2_log_lpmf(4 | any[4], positive[29]),
    beta_neg_binomial_lpmf(2 | positive[30], large[1], positive[31]),
    beta_neg_binomial_cdf(2 | positive[32], large[2], positive[33]),
    beta_neg_binomial_lcdf(2 | positive[34], large[3], positive[35]),
    beta_neg_binomial_lccdf(2 | positive[36], large[4], positive[37]),
    yule_simon_lpmf(3 | positive[38]),
    yule_simon_cdf(3 | positive[39]),
    yule_simon_lcdf(3 | positive[40]),
    yule_simon_lccdf(3 | positive[41])
  };
}
model {
  target += results;
}
