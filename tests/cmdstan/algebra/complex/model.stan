// Complex vectors and matrices.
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
  real digest(complex z) {
    return get_real(z) + 0.7 * get_imag(z);
  }
  real digest(complex_matrix z) {
    matrix[rows(z), cols(z)] mixed = get_real(z) + 0.7 * get_imag(z);
    return digest(mixed);
  }
  real digest(complex_vector z) {
    complex_matrix[size(z), 1] column = to_matrix(z);
    return digest(column);
  }
  real digest(complex_row_vector z) {
    complex_matrix[1, size(z)] line = to_matrix(z);
    return digest(line);
  }
}
parameters {
  complex z;
  complex_vector[3] v;
  complex_row_vector[3] r;
  complex_matrix[3, 3] A;
  complex_matrix[4, 3] B;
}
transformed parameters {
  vector[22] result;
  result[1] = digest(z * z / (z + 2) - z);
  result[2] = digest(v + z);
  result[3] = digest(z - r);
  result[4] = digest(v .* v);
  result[5] = digest(A ./ (A' + 3));
  result[6] = digest(-v);
  result[7] = digest(A / z);
  result[8] = digest(z * B);
  result[9] = digest(B * v);
  result[10] = digest(r * A);
  result[11] = digest(r * to_matrix(v));
  result[12] = digest(v * r);
  result[13] = digest(B * A);
  result[14] = digest(r / A);
  result[15] = digest(sum(B));
  result[16] = digest(prod(v));
  result[17] = digest(trace(A));
  result[18] = digest(cumulative_sum(v));
  result[19] = digest(fft(v));
  result[20] = digest(inv_fft(v));
  result[21] = digest(fft2(B));
  result[22] = digest(inv_fft2(B));
}
model {
  target += sum(result);
}
generated quantities {
  vector[30] extra;
  extra[1] = digest(dot_product(v, r));
  extra[2] = digest(dot_product(to_array_1d(v), to_array_1d(r)));
  extra[3] = digest(dot_self(v));
  extra[4] = digest(rows_dot_product(A, A'));
  extra[5] = digest(columns_dot_product(A, A'));
  extra[6] = digest(rows_dot_self(B));
  extra[7] = digest(columns_dot_self(B));
  extra[8] = digest(B / A);
  extra[9] = digest(diag_pre_multiply(v, A));
  extra[10] = digest(diag_post_multiply(B, r));
  extra[11] = digest(add_diag(A, z));
  extra[12] = digest(diag_matrix(v));
  extra[13] = digest(diagonal(B));
  extra[14] = digest(symmetrize_from_lower_tri(A));
  extra[15] = digest(append_row(B, r));
  extra[16] = digest(append_col(z, r));
  extra[17] = digest(reverse(v));
  extra[18] = digest(block(B, 2, 1, 2, 2));
  extra[19] = digest(rep_matrix(r, 2));
  extra[20] = digest(to_matrix(B, 2, 6));
  extra[21] = digest(eigenvalues(A));
  extra[22] = digest(eigenvectors(A));
  extra[23] = digest(complex_schur_decompose(A).1);
  extra[24] = digest(complex_schur_decompose(A).2);
  extra[25] = digest(singular_values(B));
  extra[26] = digest(svd_U(B));
  extra[27] = digest(svd_V(B));
  extra[28] = digest(svd_U(A));
  extra[29] = digest(eigenvalues_sym(A + A'));
  extra[30] = digest(eigenvectors_sym(A + A'));
}
