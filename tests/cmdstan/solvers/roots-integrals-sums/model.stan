functions {
  vector balance(vector x, vector theta, array[] real x_r, array[] int x_i) {
    return [x[1] ^ 3 + x[1] - theta[1] * x_r[1], exp(x[2]) + x[2] - x[1] * theta[2] - x_i[1]]';
  }
  real bell(real x, real xc, array[] real theta, array[] real x_r, array[] int x_i) {
    return exp(normal_lpdf(x | theta[1], theta[2]));
  }
  real poles(real x, real xc, array[] real theta, array[] real x_r, array[] int x_i) {
    return x ^ (theta[2] - 1) * (x > 0.5 ? xc : 1 - x) ^ -0.5;
  }
  real partial_lpdf(array[] real y, int first, int last, vector mu, real sigma) {
    return normal_lpdf(y | mu[first : last], sigma);
  }
  vector job(vector shared, vector own, array[] real x_r, array[] int x_i) {
    return rep_vector(dot_product(shared, own) * x_r[1], x_i[1]);
  }
}
transformed data {
  array[1] real x_r = {1.5};
  array[1] int x_i = {2};
}
parameters {
  vector[2] theta;
  real<lower=0.5, upper=2> sigma;
  ordered[2] limits;
}
transformed parameters {
  array[2] real shape = {theta[1], sigma};
  vector[2] a = solve_powell(balance, [0, 0]', theta, x_r, x_i);
  vector[2] b = solve_newton_tol(balance, [1, 1]', 1e-12, 1e-12, 200, 2 * theta, x_r, x_i);
  vector[2] c = algebra_solver(balance, limits, -theta, x_r, x_i, 1e-12, 1e-8, 1000);
  vector[2] d = algebra_solver_newton(balance, [0, 0]', limits, x_r, x_i, 1e-12, 1e-12, 200);
  real e = integrate_1d(bell, limits[1], limits[2], shape, x_r, x_i);
  real f = integrate_1d(bell, negative_infinity(), limits[2], shape, x_r, x_i, 1e-9);
  real g = integrate_1d(poles, 0, 1, shape, x_r, x_i);
  real h = reduce_sum(partial_lpdf, {0.3, -1}, 1, theta, sigma);
  real i = reduce_sum_static(partial_lpdf, shape, 2, limits, 2);
  vector[3] j = map_rect(job, theta, {limits, a}, {{1.0}, {2.0}}, {{2}, {1}});
}
model {
  target += sum(a + b + c + d) + e + f + g + h + i + sum(j);
}
