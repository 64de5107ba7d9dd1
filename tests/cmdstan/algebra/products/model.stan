// Operators and products, with small and large operands.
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
transformed data {
  matrix[9, 8] X = to_matrix(sin(square(linspaced_vector(72, 1, 72))), 9, 8);
}
parameters {
  real s;
  vector[3] v;
  vector[3] w;
  row_vector[3] r;
  matrix[3, 3] A;
  matrix[3, 2] B;
  matrix[8, 8] C;
}
transformed parameters {
  vector[60] result;
  result[1] = digest(v + w);
  result[2] = digest(s + A);
  result[3] = digest(r - s);
  result[4] = digest(s - v);
  result[5] = digest(v .* w);
  result[6] = digest(A ./ (A' + 3));
  result[7] = digest(s ./ v);
  result[8] = digest(A / s);
  result[9] = digest(-B);
  result[10] = digest(+r);
  result[11] = digest(s * A);
  result[12] = digest(B * s);
  result[13] = digest(A * v);
  result[14] = digest(r * A);
  result[15] = r * v;
  result[16] = digest(v * r);
  result[17] = digest(A * B);
  result[18] = digest(C * C);
  result[19] = digest(C * C[ : , 1]);
  result[20] = digest(C[2] * C);
  result[21] = digest(X * C);
  result[22] = digest(C * X');
  result[23] = digest(X * C[ : , 3]);
  result[24] = digest(C[1] * X');
  result[25] = dot_product(v, r);
  result[26] = dot_product(to_array_1d(v), to_array_1d(w));
  result[27] = dot_self(r);
  result[28] = distance(v, r);
  result[29] = squared_distance(v, w);
  result[30] = squared_distance(s, v[1]);
  result[31] = digest(rows_dot_product(B, A * B));
  result[32] = digest(columns_dot_product(B, A * B));
  result[33] = digest(rows_dot_self(B));
  result[34] = digest(columns_dot_self(B));
  result[35] = digest(columns_dot_product(r, v'));
  result[36] = digest(diag_pre_multiply(v, B));
  result[37] = digest(diag_post_multiply(A, r));
  result[38] = digest(crossprod(B));
  result[39] = digest(tcrossprod(B));
  result[40] = digest(crossprod(C));
  result[41] = digest(multiply_lower_tri_self_transpose(A));
  result[42] = digest(multiply_lower_tri_self_transpose(C));
  result[43] = digest(quad_form(A, B));
  result[44] = quad_form(A, v);
  result[45] = digest(quad_form_sym(A + A', B));
  result[46] = quad_form_sym(A + A', v);
  result[47] = digest(quad_form_diag(A, v));
  result[48] = trace(A);
  result[49] = trace_quad_form(A, B);
  result[50] = trace_gen_quad_form(C[1 : 2, 1 : 2], A, B);
  result[51] = digest(matrix_power(A, 0));
  result[52] = digest(matrix_power(A, 5));
  result[53] = digest(matrix_exp(A));
  result[54] = digest(matrix_exp(C));
  result[55] = digest(matrix_exp(C[1 : 2, 1 : 2]));
  result[56] = digest(matrix_exp_multiply(A, B));
  result[57] = digest(scale_matrix_exp_multiply(exp(s), A, B));
  result[58] = digest(csr_matrix_times_vector(2, 3, v, {1, 3, 2}, {1, 3, 4}, w));
  result[59] = digest(csr_to_dense_matrix(3, 3, v, {1, 3, 2}, {1, 3, 3, 4}));
  result[60] = digest(csr_extract_w(diag_matrix(v)));
}
model {
  target += sum(result);
}
generated quantities {
  vector[4] extra;
  extra[1] = digest(csr_extract_v(diag_matrix(v) + [[0, 0, 1], [0, 0, 0], [2, 0, 0]]));
  extra[2] = digest(csr_extract_u([[0, 0, 1], [0, 0, 0], [2, 3, 0]]));
  extra[3] = -7 %/% 2;
  extra[4] = divide(7, -2);
}
