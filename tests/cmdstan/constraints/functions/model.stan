// The functions that constrain, add a Jacobian and unconstrain.
functions {
  // Any change of an element, or of the size, changes the digest.
  real digest(vector x) {
    real total = size(x);
    for (i in 1 : size(x)) {
      total += cos(i) * x[i];
    }
    return total;
  }
  real digest(row_vector x) {
    vector[size(x)] column = x';
    return digest(column) + 0.25;
  }
  real digest(matrix x) {
    vector[size(x)] flat = to_vector(x);
    return digest(flat) + 0.1 * rows(x);
  }
}
parameters {
  real s;
  vector[6] v;
  matrix[2, 3] A;
  array[2] vector[2] many;
}
transformed parameters {
  vector[19] result;
  result[1] = digest(lower_bound_jacobian(v, s));
  result[2] = digest(upper_bound_jacobian(A, A .* A));
  result[3] = digest(lower_upper_bound_jacobian(v, -v .* v, 2 + s));
  result[4] = digest(offset_multiplier_jacobian(v, v, exp(s)));
  result[5] = digest(ordered_jacobian(v));
  result[6] = digest(positive_ordered_jacobian(v));
  result[7] = digest(simplex_jacobian(v));
  result[8] = digest(unit_vector_jacobian(v));
  result[9] = digest(sum_to_zero_jacobian(v));
  result[10] = digest(sum_to_zero_jacobian(A));
  result[11] = digest(cholesky_factor_corr_jacobian(v, 4));
  result[12] = digest(cholesky_factor_cov_jacobian(v[1 : 5], 3, 2));
  result[13] = digest(corr_matrix_jacobian(v, 4));
  result[14] = digest(cov_matrix_jacobian(v, 3));
  result[15] = digest(stochastic_row_jacobian(A));
  result[16] = digest(stochastic_column_jacobian(A));
  result[17] = digest(simplex_jacobian(many)[2]);
  result[18] = digest(lower_bound_jacobian(many, s)[1]);
  result[19] = lower_upper_bound_jacobian(s, 1, positive_infinity());
}
model {
  target += sum(result);
}
generated quantities {
  vector[32] extra;
  extra[1] = digest(lower_bound_constrain(v, s));
  extra[2] = digest(upper_bound_constrain(A, A .* A));
  extra[3] = digest(lower_upper_bound_constrain(v, -v .* v, 2 + s));
  extra[4] = digest(offset_multiplier_constrain(v, v, exp(s)));
  extra[5] = digest(ordered_constrain(v));
  extra[6] = digest(positive_ordered_constrain(v));
  extra[7] = digest(simplex_constrain(v));
  extra[8] = digest(unit_vector_constrain(v));
  extra[9] = digest(sum_to_zero_constrain(v));
  extra[10] = digest(sum_to_zero_constrain(A));
  extra[11] = digest(cholesky_factor_corr_constrain(v, 4));
  extra[12] = digest(cholesky_factor_cov_constrain(v[1 : 5], 3, 2));
  extra[13] = digest(corr_matrix_constrain(v, 4));
  extra[14] = digest(cov_matrix_constrain(v, 3));
  extra[15] = digest(stochastic_row_constrain(A));
  extra[16] = digest(stochastic_column_constrain(A));
  extra[17] = digest(lower_bound_unconstrain(lower_bound_constrain(v, s), s));
  extra[18] = digest(upper_bound_unconstrain(upper_bound_constrain(A, A .* A), A .* A));
  extra[19] = digest(lower_upper_bound_unconstrain(lower_upper_bound_constrain(v, -v .* v, 2 + s), -v .* v, 2 + s));
  extra[20] = digest(offset_multiplier_unconstrain(offset_multiplier_constrain(v, v, exp(s)), v, exp(s)));
  extra[21] = digest(ordered_unconstrain(ordered_constrain(v)));
  extra[22] = digest(positive_ordered_unconstrain(positive_ordered_constrain(v)));
  extra[23] = digest(simplex_unconstrain(simplex_constrain(v)));
  extra[24] = digest(unit_vector_unconstrain(unit_vector_constrain(v)));
  extra[25] = digest(sum_to_zero_unconstrain(sum_to_zero_constrain(v)));
  extra[26] = digest(sum_to_zero_unconstrain(sum_to_zero_constrain(A)));
  extra[27] = digest(cholesky_factor_corr_unconstrain(cholesky_factor_corr_constrain(v, 4)));
  extra[28] = digest(cholesky_factor_cov_unconstrain(cholesky_factor_cov_constrain(v[1 : 5], 3, 2)));
  extra[29] = digest(corr_matrix_unconstrain(corr_matrix_constrain(v, 4)));
  extra[30] = digest(cov_matrix_unconstrain(cov_matrix_constrain(v, 3)));
  extra[31] = digest(stochastic_row_unconstrain(stochastic_row_constrain(A)));
  extra[32] = digest(stochastic_column_unconstrain(stochastic_column_constrain(A)));
}
