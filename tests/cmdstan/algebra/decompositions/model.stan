// Decompositions of real matrices, with their order and signs.
functions {
  // The phase of a complex eigenvector depends on rounding.
  matrix squared_magnitudes(complex_matrix z) {
    return square(get_real(z)) + square(get_imag(z));
  }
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
  matrix[4, 4] A;
  matrix[5, 3] B;
  matrix[7, 7] C;
}
transformed parameters {
  vector[23] result;
  {
    matrix[3, 5] W = B';
    matrix[4, 4] S = A + A';
    matrix[7, 7] T = C + C';
    result[1] = digest(qr_Q(B));
    result[2] = digest(qr_R(B));
    result[3] = digest(qr_thin_Q(B));
    result[4] = digest(qr_thin_R(B));
    result[5] = digest(qr_thin_Q(W));
    result[6] = digest(qr_R(W));
    result[7] = digest(qr(A).1);
    result[8] = digest(qr_thin(A).2);
    result[9] = digest(eigenvalues_sym(S));
    result[10] = digest(eigenvectors_sym(S));
    result[11] = digest(eigendecompose_sym(T).1);
    result[12] = digest(eigendecompose_sym(T).2);
    result[13] = digest(singular_values(B));
    result[14] = digest(svd_U(A));
    result[15] = digest(svd_V(A));
    result[16] = digest(svd_U(B));
    result[17] = digest(svd_V(B));
    result[18] = digest(svd(W).1);
    result[19] = digest(svd(W).2);
    result[20] = digest(svd(W).3);
    result[21] = digest(eigenvalues(A));
    result[22] = digest(eigenvalues(C));
    result[23] = digest(squared_magnitudes(eigenvectors(A)));
  }
}
model {
  target += sum(result);
}
generated quantities {
  vector[11] extra;
  extra[1] = digest(squared_magnitudes(eigendecompose(C).1));
  extra[2] = digest(eigendecompose(C).2);
  extra[3] = digest(eigenvectors(A[1 : 2, 1 : 2]));
  extra[4] = digest(eigenvectors([[0, 1.5, 2], [0.4, 0, 0], [0, 0.6, 0.8]]));
  extra[5] = digest(eigenvalues([[0, 1.5, 2], [0.4, 0, 0], [0, 0.6, 0.8]]));
  extra[6] = digest(complex_schur_decompose_t(A));
  extra[7] = digest(complex_schur_decompose_u(A));
  extra[8] = digest(eigenvectors_sym([[2, 1], [1, 2]]));
  extra[9] = digest(eigenvectors_sym([[2, -1, 0], [-1, 2, -1], [0, -1, 2]]));
  extra[10] = digest(svd_U(C));
  extra[11] = digest(svd_V([[1, 2], [3, 4], [5, 6]]));
}
