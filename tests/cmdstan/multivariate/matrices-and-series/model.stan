transformed data {
  matrix[2, 4] y = [[0.3, -0.2, 1.1, 0.8], [1.4, 0.9, -0.5, 0.1]];
}
parameters {
  cov_matrix[3] W;
  cov_matrix[3] S;
  cholesky_factor_cov[3] L_W;
  cholesky_factor_cov[3] L_S;
  corr_matrix[3] Omega;
  cholesky_factor_corr[4] L_Omega;
  real<lower=2> nu;
  real<lower=0> eta;
  vector[3] mu;
  vector<lower=0>[3] sigma;
  matrix[3, 2] F;
  matrix<lower=-1, upper=1>[3, 3] G;
  cov_matrix[2] V;
  matrix[3, 5] log_omega;
  array[4] simplex[3] rows;
}
transformed parameters {
  matrix[3, 3] Gamma = [rows[1]', rows[2]', rows[3]'];
  array[13] real terms = {
    wishart_lpdf(W | nu, S),
    inv_wishart_lpdf(W | nu, S),
    wishart_cholesky_lpdf(L_W | nu, L_S),
    inv_wishart_cholesky_lpdf(L_W | nu, L_S),
    lkj_corr_lpdf(Omega | eta),
    lkj_corr_lpdf(Omega | 1),
    lkj_corr_cholesky_lpdf(L_Omega | eta),
    lkj_corr_cholesky_lpdf(L_Omega | 1),
    lkj_cov_lpdf(W | mu, sigma, eta),
    gaussian_dlm_obs_lpdf(y | F, G, V, W, mu, S),
    gaussian_dlm_obs_lpdf(y | F, G, sigma[1 : 2], W, mu, S),
    hmm_marginal(log_omega, Gamma, rows[4]),
    hmm_marginal(log_omega[ : , 1 : 1], Gamma, rows[4])
  };
}
model {
  target += terms;
}
generated quantities {
  matrix[3, 5] smoothed = hmm_hidden_state_prob(log_omega, Gamma, rows[4]);
}
