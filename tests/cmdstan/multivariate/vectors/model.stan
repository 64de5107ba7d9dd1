transformed data {
  array[30] real places = linspaced_array(30, 0, 6);
  vector[30] wave = sin(to_vector(places));
}
parameters {
  array[2] vector[3] y;
  array[2] row_vector[3] mu;
  cov_matrix[3] Sigma;
  cholesky_factor_cov[3] L;
  real<lower=0> nu;
  vector<lower=0>[2] w;
}
transformed parameters {
  matrix[2, 3] both = append_row(y[1]', y[2]');
  array[15] real terms;
  {
    matrix[30, 30] large = add_diag(gp_exp_quad_cov(places, w[1], w[2]), 0.5);
    terms = {
      multi_normal_lpdf(y[1] | mu[1], Sigma),
      multi_normal_lpdf(y | mu[2], Sigma),
      multi_normal_lpdf(y | mu, [[2, 1, 0], [1, 2, 0.5], [0, 0.5, 1]]),
      multi_normal_lpdf(wave | nu * wave, large),
      multi_normal_lpdf({wave, square(wave)} | zeros_vector(30), large),
      multi_normal_cholesky_lpdf(y[2] | mu, L),
      multi_normal_cholesky_lpdf(mu | y, L),
      multi_normal_cholesky_lpdf(wave | nu * wave, cholesky_decompose(large)),
      multi_normal_prec_lpdf(y | mu[1], Sigma),
      multi_normal_prec_lpdf(wave | nu * wave, large),
      multi_student_t_lpdf(y | nu, mu, Sigma),
      multi_student_t_lpdf(wave | 4, nu * wave, large),
      multi_student_t_cholesky_lpdf(y | nu, mu[1], L),
      multi_gp_lpdf(both | Sigma, w),
      multi_gp_cholesky_lpdf(both | L, w)
    };
  }
}
model {
  target += terms;
}
