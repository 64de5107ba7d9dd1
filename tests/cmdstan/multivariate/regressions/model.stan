transformed data {
  matrix[3, 5] x = [[0.3, -1, 0.2, 1, 0], [1.1, 0.4, -0.7, 0, 0.5], [-0.6, 0.8, 0.1, 0.9, -1]];
  array[3] int binary = {1, 0, 1};
  array[3] int count = {3, 0, 7};
  array[3] int category = {2, 1, 3};
  vector[3] y = [0.4, -1.2, 2]';
}
parameters {
  vector[3] alpha;
  vector[5] beta;
  matrix[5, 3] betas;
  vector<lower=0>[3] sigma;
  ordered[2] cuts;
}
transformed parameters {
  array[17] real terms = {
    normal_id_glm_lpdf(y | x, alpha[1], beta, sigma[1]),
    normal_id_glm_lpdf(alpha[2] | betas', alpha, beta, sigma),
    normal_id_glm_lpdf(y | x[2], alpha, beta, sigma[2]),
    bernoulli_logit_glm_lpmf(binary | x, alpha[1], beta),
    bernoulli_logit_glm_lpmf(1 | x, alpha, beta),
    bernoulli_logit_glm_lpmf(binary | x[1], alpha[2], beta),
    binomial_logit_glm_lpmf(count | {5, 2, 7}, x, alpha, beta),
    binomial_logit_glm_lpmf(count | 9, x, alpha[1], beta),
    poisson_log_glm_lpmf(count | x, alpha, beta),
    poisson_log_glm_lpmf(count | x[3], alpha[1], beta),
    neg_binomial_2_log_glm_lpmf(count | x, alpha[1], beta, sigma[1]),
    neg_binomial_2_log_glm_lpmf(2 | x, alpha, beta, sigma[2]),
    categorical_logit_glm_lpmf(category | x, alpha, betas),
    categorical_logit_glm_lpmf(category | x[1], alpha, betas),
    categorical_logit_glm_lpmf(2 | x, alpha, betas),
    ordered_logistic_glm_lpmf(category | x, beta, cuts),
    ordered_logistic_glm_lpmf(category | x[2], beta, cuts)
  };
}
model {
  target += terms;
}
