transformed data {
  array[4] int y = {2, 1, 3, 2};
  array[3] int counts = {4, 0, 7};
}
parameters {
  array[2] simplex[3] theta;
  array[2] vector<lower=0>[3] alpha;
  vector[4] eta;
  array[4] ordered[2] cuts;
}
transformed parameters {
  array[16] real terms = {
    categorical_lpmf(3 | theta[1]),
    categorical_lpmf(y | theta[2]),
    categorical_logit_lpmf(4 | eta),
    categorical_logit_lpmf(y | 30 * eta),
    multinomial_lpmf(counts | theta[1]),
    multinomial_lpmf(counts | [theta[1, 1], 0, 1 - theta[1, 1]]'),
    multinomial_logit_lpmf(counts | eta[1 : 3]),
    dirichlet_lpdf(theta[1] | alpha[1]),
    dirichlet_lpdf(theta | alpha[2]),
    dirichlet_lpdf(theta[2] | alpha),
    dirichlet_lpdf(theta | alpha),
    dirichlet_lpdf([0.2, 0.5, 0.3]' | alpha[1]),
    dirichlet_multinomial_lpmf(counts | alpha[1]),
    ordered_logistic_lpmf(2 | 40 + eta[1], cuts[1]),
    ordered_logistic_lpmf(y | eta, cuts[2]),
    ordered_logistic_lpmf(y | eta, cuts)
  };
  // CmdStan approximates these gradients, so only the values are compared.
  array[3] real probit = {
    ordered_probit_lpmf(3 | eta[1], cuts[1]),
    ordered_probit_lpmf(y | eta, cuts[4]),
    ordered_probit_lpmf(y | eta, cuts)
  };
}
model {
  target += terms;
}
