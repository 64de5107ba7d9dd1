// Reductions, slices, conversions and constructors.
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
  real digest(array[] real x) {
    vector[size(x)] flat = to_vector(x);
    return digest(flat) + 0.5;
  }
}
parameters {
  real s;
  vector[6] v;
  row_vector[3] r;
  matrix[3, 4] A;
  array[5] real x;
  array[2, 3] real y;
}
transformed parameters {
  vector[66] result;
  result[1] = sum(A);
  result[2] = sum(x);
  result[3] = prod(v);
  result[4] = min(A);
  result[5] = max(x);
  result[6] = mean(r);
  result[7] = variance(A);
  result[8] = sd(x);
  result[9] = norm1(v);
  result[10] = norm2(r);
  result[11] = log_sum_exp(v);
  result[12] = log_sum_exp(x);
  result[13] = log_sum_exp(s, v[1]);
  result[14] = digest(log_sum_exp(v, s));
  result[15] = digest(log_sum_exp(y, y)[2]);
  result[16] = log_sum_exp([negative_infinity(), s + negative_infinity(), v[1], v[2]]);
  result[17] = digest(softmax(v));
  result[18] = digest(log_softmax(v));
  result[19] = digest(cumulative_sum(r));
  result[20] = digest(cumulative_sum(x));
  result[21] = digest(sort_asc(v));
  result[22] = digest(sort_desc(x));
  result[23] = digest(reverse(r));
  result[24] = digest(reverse(y)[1]);
  result[25] = digest(head(v, 2));
  result[26] = digest(head(x, 0));
  result[27] = digest(tail(r, 2));
  result[28] = digest(tail(y, 1)[1]);
  result[29] = digest(segment(v, 2, 3));
  result[30] = digest(segment(x, 5, 1));
  result[31] = digest(row(A, 2));
  result[32] = digest(col(A, 4));
  result[33] = digest(sub_row(A, 2, 2, 3));
  result[34] = digest(sub_col(A, 2, 3, 2));
  result[35] = digest(block(A, 2, 2, 2, 3));
  result[36] = digest(diagonal(A));
  result[37] = digest(append_row(s, v));
  result[38] = digest(append_row(v, v));
  result[39] = digest(append_row(A', r));
  result[40] = digest(append_row(r, r));
  result[41] = digest(append_col(r, s));
  result[42] = digest(append_col(r', A));
  result[43] = digest(append_col(v, v));
  result[44] = digest(append_array(x, y[1]));
  result[45] = digest(to_vector(A));
  result[46] = digest(to_row_vector(x));
  result[47] = digest(to_array_1d(A));
  result[48] = digest(to_array_1d(y));
  result[49] = digest(to_array_2d(A)[2]);
  result[50] = digest(to_matrix(y));
  result[51] = digest(to_matrix(r));
  result[52] = digest(to_matrix(v, 2, 3));
  result[53] = digest(to_matrix(A, 6, 2, 0));
  result[54] = digest(to_matrix(to_array_1d(y), 3, 2, 0));
  result[55] = digest(to_matrix({r, 2 * r}));
  result[56] = digest(rep_vector(s, 3));
  result[57] = digest(rep_row_vector(s, 2));
  result[58] = digest(rep_matrix(s, 2, 3));
  result[59] = digest(rep_matrix(v, 2));
  result[60] = digest(rep_matrix(r, 2));
  result[61] = digest(rep_array(s, 2, 3)[2]);
  result[62] = digest(rep_array(v, 2)[2]);
  result[63] = digest(diag_matrix(v));
  result[64] = digest(add_diag(A, s));
  result[65] = digest(add_diag(A, r));
  result[66] = digest(symmetrize_from_lower_tri(A[ : , 1 : 3]));
}
model {
  target += sum(result);
}
generated quantities {
  vector[41] extra;
  extra[1] = digest(dims(A));
  extra[2] = digest(dims(v));
  extra[3] = digest(dims(r));
  extra[4] = digest(dims(y));
  extra[5] = digest(dims(rep_array(r, 2, 4)));
  extra[6] = digest(dims(s));
  extra[7] = digest(dims(rep_array(1, 2, 0, 3)));
  extra[8] = size(A);
  extra[9] = size(y);
  extra[10] = size(s);
  extra[11] = num_elements(rep_array(A, 2));
  extra[12] = rows(r);
  extra[13] = cols(r);
  extra[14] = digest(sort_indices_asc(v));
  extra[15] = digest(sort_indices_desc({1, 3, 1, 3, 2}));
  extra[16] = digest(sort_desc({1, 3, 2}));
  extra[17] = rank(v, 2);
  extra[18] = quantile(v, 0.3);
  extra[19] = digest(quantile(x, {0, 0.45, 1}));
  extra[20] = sum({1, 2}) + prod({3, 4}) + min({5, 6}) + max(7, 8);
  extra[21] = digest(cumulative_sum({1, 2, 3}));
  extra[22] = sum(head(v, 0)) + prod(head(v, 0));
  extra[23] = exp(max(head(v, 0)));
  extra[24] = exp(log_sum_exp(head(v, 0)));
  extra[25] = sd(head(v, 1));
  extra[26] = digest(linspaced_vector(4, -1, 2.5));
  extra[27] = digest(linspaced_row_vector(1, 1, 2));
  extra[28] = digest(linspaced_array(0, 1, 2));
  extra[29] = digest(linspaced_int_array(4, 1, 9));
  extra[30] = digest(linspaced_int_array(7, 1, 3));
  extra[31] = digest(linspaced_int_array(6, 1, 3));
  extra[32] = digest(linspaced_int_array(3, 1, 3));
  extra[33] = digest(linspaced_int_array(1, 1, 3));
  extra[34] = digest(zeros_vector(2));
  extra[35] = digest(zeros_int_array(2));
  extra[36] = digest(ones_row_vector(2));
  extra[37] = digest(ones_array(3));
  extra[38] = digest(one_hot_vector(3, 2));
  extra[39] = digest(one_hot_int_array(3, 1));
  extra[40] = digest(uniform_simplex(4));
  extra[41] = digest(identity_matrix(3));
}
