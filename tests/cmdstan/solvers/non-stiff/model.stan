functions {
  vector pendulum(real t, vector y, real damping, data vector force, array[] real pull, int power) {
    return [y[2], -pull[1] * sin(y[1]) - damping * y[2] + force[2] * cos(pull[2] * t) ^ power]';
  }
  array[] real predation(real t, array[] real y, array[] real theta, array[] real x_r,
                         array[] int x_i) {
    return {(theta[1] - x_r[1] * y[2]) * y[1], (x_i[1] * y[1] - theta[2]) * y[2]};
  }
}
transformed data {
  vector[2] force = [0, 0.4]';
}
parameters {
  vector[2] start;
  real<lower=0, upper=1> damping;
  array[2] real<lower=0.5, upper=2> pull;
  real<lower=-1, upper=0> t0;
  positive_ordered[3] times;
}
transformed parameters {
  array[3] vector[2] a = ode_rk45(pendulum, start, t0, to_array_1d(times), damping, force, pull, 2);
  array[2] vector[2] b = ode_ckrk(pendulum, start, 0, {0.5, 3}, damping, force, pull, 1);
  array[2] vector[2] c = ode_rk45_tol(pendulum, [1, 0]', 0, {2.0, 9}, 1e-3, 1e-3, 100, damping,
                                      force, pull, 1);
  array[2] vector[2] d = ode_ckrk_tol(pendulum, start, 0, {2.0, 9}, 1e-4, 1e-3, 100, 0.1, force,
                                      {1.0, 2}, 1);
  array[3, 2] real e = integrate_ode_rk45(predation, to_array_1d(1 + inv_logit(start)), 0,
                                          {1.0, 2, 10}, pull, {0.8}, {1}, 1e-5, 1e-3, 5e2);
}
model {
  target += a[1, 1] + 2 * a[2, 2] - sum(a[3]) + sum(b[1] .* b[2]) + sum(c[1] - c[2]) + d[2, 1];
  target += sum(e[ : , 1]) - e[3, 2];
}
