// Division by matrices and Gaussian-process covariances, at small and large orders.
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
transformed data {
  array[4] real t = {0.1, 0.5, 1.2, 2};
  array[2] vector[2] q = {[0.3, 1]', [-1, 0.2]'};
}
parameters {
  matrix[3, 3] a;
  matrix[8, 8] b;
  real<lower=0> magnitude;
  array[2] real<lower=0> scale;
  array[3] real x;
  array[3] vector[2] p;
}
transformed parameters {
  vector[58] result;
  {
    matrix[3, 3] A = add_diag(tcrossprod(a), 1);
    matrix[8, 8] B = add_diag(tcrossprod(b), 1);
    result[1] = digest(a \ a[1]');
    result[2] = digest(A \ a);
    result[3] = digest(a[1] / A);
    result[4] = digest(A / a);
    result[5] = digest(inverse(a));
    result[6] = determinant(a);
    result[7] = log_determinant(a);
    result[8] = digest(cholesky_decompose(A));
    result[9] = digest(inverse_spd(A));
    result[10] = log_determinant_spd(A);
    result[11] = digest(chol2inv(cholesky_decompose(A)));
    result[12] = digest(mdivide_left_spd(A, a));
    result[13] = digest(mdivide_right_spd(a[2], A));
    result[14] = digest(mdivide_left_tri_low(A, a[ : , 1]));
    result[15] = digest(mdivide_right_tri_low(a, A));
    result[16] = digest(b \ b[1]');
    result[17] = digest(B \ b);
    result[18] = digest(b[1] / B);
    result[19] = digest(B / b);
    result[20] = digest(inverse(b));
    result[21] = determinant(b);
    result[22] = log_determinant(b);
    result[23] = digest(cholesky_decompose(B));
    result[24] = digest(inverse_spd(B));
    result[25] = log_determinant_spd(B);
    result[26] = digest(chol2inv(cholesky_decompose(B)));
    result[27] = digest(mdivide_left_spd(B, b));
    result[28] = digest(mdivide_right_spd(b[2], B));
    result[29] = digest(mdivide_left_tri_low(B, b[ : , 1]));
    result[30] = digest(mdivide_right_tri_low(b, B));
    result[31] = determinant(a[1 : 2, 1 : 2]);
    result[32] = digest(generalized_inverse(a));
    result[33] = digest(generalized_inverse(b[1 : 3]));
    result[34] = digest(generalized_inverse(b[ : , 1 : 3]));
    result[35] = digest(gp_exp_quad_cov(t, magnitude, scale[1]));
    result[36] = digest(gp_exp_quad_cov(x, t, magnitude, scale[1]));
    result[37] = digest(gp_exp_quad_cov(p, magnitude, scale[1]));
    result[38] = digest(gp_exp_quad_cov(p, magnitude, scale));
    result[39] = digest(gp_exp_quad_cov(p, q, magnitude, scale));
    result[40] = digest(gp_exponential_cov(t, magnitude, scale[1]));
    result[41] = digest(gp_exponential_cov(x, t, magnitude, scale[1]));
    result[42] = digest(gp_exponential_cov(p, magnitude, scale[1]));
    result[43] = digest(gp_exponential_cov(p, magnitude, scale));
    result[44] = digest(gp_exponential_cov(p, q, magnitude, scale));
    result[45] = digest(gp_matern32_cov(t, magnitude, scale[1]));
    result[46] = digest(gp_matern32_cov(x, t, magnitude, scale[1]));
    result[47] = digest(gp_matern32_cov(p, magnitude, scale[1]));
    result[48] = digest(gp_matern32_cov(p, magnitude, scale));
    result[49] = digest(gp_matern32_cov(p, q, magnitude, scale));
    result[50] = digest(gp_matern52_cov(t, magnitude, scale[1]));
    result[51] = digest(gp_matern52_cov(x, t, magnitude, scale[1]));
    result[52] = digest(gp_matern52_cov(p, magnitude, scale[1]));
    result[53] = digest(gp_matern52_cov(p, magnitude, scale));
    result[54] = digest(gp_matern52_cov(p, q, magnitude, scale));
    result[55] = digest(gp_periodic_cov(x, magnitude, scale[1], scale[2]));
    result[56] = digest(gp_periodic_cov(p, q, magnitude, scale[1], scale[2]));
    result[57] = digest(gp_dot_prod_cov(x, magnitude));
    result[58] = digest(gp_dot_prod_cov(p, q, magnitude));
  }
}
model {
  target += sum(result);
}
generated quantities {
  vector[1] extra;
  extra[1] = digest(generalized_inverse([[1, 2, 3], [2, 4, 6], [1, 0, 1]]));
}
