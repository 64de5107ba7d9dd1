// Containers with no elements, and with one.
data {
  int N;
  array[N] int counts;
  vector[N] y;
  matrix[N, 2] X;
  matrix[2, N] W;
  array[2, N] real ragged;
  array[N] tuple(int, real) pairs;
}
parameters {
  real a;
  vector[N] b;
  vector<lower=a>[N] bounded;
  array[N] simplex[3] shares;
  array[2] ordered[N] cuts;
  positive_ordered[N] steps;
  matrix[N, 3] wide;
  cov_matrix[N] S;
  corr_matrix[N] R;
  cholesky_factor_cov[N] L;
  cholesky_factor_corr[N] K;
  simplex[1] whole;
  sum_to_zero_vector[1] nothing;
  corr_matrix[1] R1;
  cholesky_factor_corr[1] K1;
  complex_vector[N] z;
  vector[2] c;
}
transformed parameters {
  vector[2] zeros = W * b + c;
  matrix[2, 2] square_zeros = W * X + a;
  vector[N] predicted = X * c;
}
model {
  vector[N] grown = c;
  array[N] real longer;
  array[2] vector[N] inner;
  longer = {a, 2 * a, 3};
  inner[1] = c;
  target += sum(grown) + sum(longer) + sum(inner[1]);
  target += -dot_self(zeros) - sum(square_zeros .* square_zeros);
  target += normal_lpdf(y | predicted, exp(a)) + normal_lcdf(y | a, 1) + normal_cdf(y | a, 1);
  target += poisson_log_lpmf(counts | a) + bernoulli_logit_glm_lpmf(counts | X, a, c);
  target += normal_id_glm_lpdf(y | X, a, c, 1) + normal_id_glm_lpdf(c | W, a, b, 1);
  target += categorical_logit_lpmf(counts | c) + ordered_logistic_lpmf(counts | y, [0, 1]');
  target += lkj_corr_lpdf(R1 | 2) + lkj_corr_cholesky_lpdf(K1 | 2) + dirichlet_lpdf(whole | [2]');
  target += b;
  target += ragged;
  target += c[counts];
  target += sum(b) + prod(b) + dot_product(b, y) + dot_self(b) + squared_distance(b, y);
  target += determinant(S) + log_determinant(S) + trace(S) + quad_form(S, b) + norm1(b) + norm2(b);
  for (pair in pairs) {
    target += pair.2;
  }
}
generated quantities {
  array[3] real extremes = {exp(log_sum_exp(b)), exp(max(b)), exp(-min(b))};
  array[2] int of_ragged = dims(ragged);
  array[2] int of_product = dims(X * W);
  array[2] int of_rows = dims(X[counts]);
  array[2] int of_columns = dims(W[ : , 2 : 1]);
  array[2] int of_joined = dims(append_row(X, square_zeros));
  array[2] int of_beside = dims(append_col(W, c));
  array[2] int of_converted = dims(to_matrix(ragged));
  array[2] int of_inverse = dims(inverse(S));
  array[2] int of_factor = dims(cholesky_decompose(S));
  array[2] int of_cross = dims(crossprod(X));
  array[2] int of_exponential = dims(matrix_exp(S));
  array[2] int of_kernel = dims(gp_exp_quad_cov(to_array_1d(y), 1.0, 1.0));
  array[11] int lengths = {size(softmax(b)), size(cumulative_sum(b)), size(sort_asc(b)), size(head(c, 0)),
                           size(tail(c, 0)), size(segment(c, 1, 0)), size(rep_array(a, 0)), size(fft(z)),
                           size(append_array(counts, {1})), num_elements(ragged), size(diagonal(X))};
  int count_of_dimensions = size(dims(shares));
}
