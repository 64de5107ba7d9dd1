// Every constraint that a parameter can have.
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
  vector[4] floors = [negative_infinity(), 1, negative_infinity(), -2]';
  vector[4] ceilings = [positive_infinity(), positive_infinity(), 3, 5]';
}
parameters {
  real<lower=0> a;
  real<upper=a> b;
  real<lower=b, upper=a> c;
  real<offset=b, multiplier=a> d;
  vector<lower=floors, upper=ceilings>[4] e;
  array[2] row_vector<lower=-1, upper=2>[2] f;
  matrix<multiplier=a>[2, 3] g;
  vector<lower=e>[4] h;
  ordered[3] i;
  array[2] positive_ordered[3] j;
  simplex[1] k;
  array[2] simplex[2] l;
  simplex[5] m;
  unit_vector[3] n;
  sum_to_zero_vector[4] o;
  sum_to_zero_matrix[3, 4] p;
  cholesky_factor_corr[4] q;
  cholesky_factor_cov[4, 2] r;
  corr_matrix[4] s;
  corr_matrix[7] t;
  array[2] cov_matrix[3] u;
  row_stochastic_matrix[2, 3] v;
  column_stochastic_matrix[3, 2] w;
  cholesky_factor_corr[1] x;
  cholesky_factor_corr[0] y;
  ordered[0] z;
}
transformed parameters {
  vector[26] result;
  result[1] = a;
  result[2] = b;
  result[3] = c;
  result[4] = d;
  result[5] = digest(e);
  result[6] = digest(f[2]);
  result[7] = digest(g);
  result[8] = digest(h);
  result[9] = digest(i);
  result[10] = digest(j[1]);
  result[11] = digest(k);
  result[12] = digest(l[2]);
  result[13] = digest(m);
  result[14] = digest(n);
  result[15] = digest(o);
  result[16] = digest(p);
  result[17] = digest(q);
  result[18] = digest(r);
  result[19] = digest(s);
  result[20] = digest(t);
  result[21] = digest(u[2]);
  result[22] = digest(v);
  result[23] = digest(w);
  result[24] = digest(x);
  result[25] = digest(y);
  result[26] = digest(z);
}
model {
  target += sum(result);
}
