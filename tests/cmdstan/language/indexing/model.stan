// Indexing on both sides of an assignment, aliasing, compound assignment and promotion.
functions {
  real weigh(matrix m) {
    return sin(linspaced_row_vector(rows(m), 1, 2)) * m * linspaced_vector(cols(m), 1, 3);
  }
  real kind(int n) {
    return 1;
  }
  real kind(real x) {
    return 2;
  }
  real kind(complex z) {
    return 3;
  }
  real half(real x) {
    return x / 2;
  }
  real widened(int n) {
    return n;
  }
}
data {
  array[3] int order;
  array[2] int<lower=0.5, upper=3.5> twice;
}
parameters {
  vector[4] p;
  matrix[3, 3] q;
}
transformed parameters {
  vector[4] v = p;
  row_vector[4] r = p';
  matrix[3, 3] m = q;
  array[3] vector[3] a = {q[ : , 1], q[ : , 2], q[ : , 3]};
  array[2, 2] matrix[2, 2] b = rep_array(q[ : 2, 2 : ], 2, 2);
  complex_matrix[2, 2] c = q[2 : , : 2];
  array[4] real x = to_array_1d(p);
  v[2 : 4] = v[1 : 3];
  v[order] = v[ : 3] .* v[2 : ];
  v[twice] = [p[1], p[4]]';
  v[3 : 2] = p[4 : 1];
  r[twice] += r[3 : 4];
  r .*= r[{4, 3, 2, 1}];
  r ./= 2 + p' .^ 2;
  r /= 2;
  r -= 1;
  m = m';
  m[order, order] = m;
  m[1] = m[ : , 2]';
  m[2 : , 1] = m[1, : 2]';
  m[twice, 2 : 3] = q[1 : 2, twice];
  m[3, order] = m[3];
  m[order] = m;
  m[2][3] *= m[3][2];
  m *= m;
  m[ : 2] -= m[2 : ];
  a[ : , 1] = a[order, 3];
  a[2 : 3, 1 : 2] = a[1 : 2, 2 : 3];
  a[order] = a;
  a[1][2 : ] += a[3][ : 2];
  b[1, : , 2] = {[1, p[1]], [p[2], 4]};
  b[ : , 2, : , 1] = {p[1 : 2], p[3 : 4]};
  b[2, 1, 1, 2] = b[ : , 2][1][2, 1];
  b[ : , 1, 2, 2] = x[2 : 3];
  c[1] = [1, 2i];
  c[ : , 2] += c[ : , 1];
  c[2, 1] /= 2;
  c[2, 2] -= p[3];
  c *= c;
  x[1 : 2] = twice;
  x[{4, 3}] = x[3 : 4];
}
model {
  target += weigh(to_matrix(v)) + weigh(to_matrix(r)) + weigh(m) + weigh(get_imag(c) + get_real(c));
  for (i in 1 : 3) {
    target += i * weigh(to_matrix(a[i]));
  }
  for (element in q) {
    target += element * target() / 100;
  }
  target += b;
  target += x;
  target += a;
  target += order;
  target += {r, 2 * r};
}
generated quantities {
  int n = 17;
  array[6] int whole = {-7 / 2, -7 %/% 2, -7 % 3, 7 % -3, !2, 3 && 2};
  array[8] real reals = {-2 ^ 2, 2 ^ -1, 2 ^ 3 ^ 2, half(1), widened(1) / 2, (n > 1 ? 1 : 2.0) / 2,
                         {1, 2.0}[1] / 2, [1, 2][1] / 2};
  array[5] real kinds = {kind(1), kind(1.0), kind(1i), kind(n ^ 2), kind(abs(-1))};
  array[3] int sizes = dims(b[ : , 1]);
  vector[3] solved = (q * q' + identity_matrix(3)) \ p[ : 3];
  row_vector[3] divided = p[ : 3]' / (q * q' + identity_matrix(3));
  int passes = 0;
  n /= 2;
  n *= -3;
  {
    int last = 3;
    for (i in 1 : last) {
      last = 5;
      passes += 1;
    }
    array[3] int steps = {1, 2, 3};
    for (stride in steps) {
      steps[3] += 10;
      passes += 10 * stride;
    }
  }
}
