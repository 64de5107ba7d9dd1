functions {
  vector kinetics(real t, vector y, vector rate) {
    real exchange = rate[1] * y[1] - 1e4 * y[2] * y[3];
    real loss = 3e7 * rate[2] * square(y[2]);
    return [-exchange, exchange - loss, loss]';
  }
  vector conserved(real t, vector y, vector slope, vector rate) {
    return append_row((slope - kinetics(t, y, rate))[1 : 2], sum(y) - 1);
  }
  vector dosed(real t, vector y, real clearance) {
    return (t < 1 ? 2.0 : 0.0) - clearance * y ./ (1 + y);
  }
  array[] real decay(real t, array[] real y, array[] real theta, array[] real x_r, array[] int x_i) {
    return {-theta[1] * y[1], theta[1] * y[1] - theta[2] * y[2]};
  }
}
transformed data {
  array[0] real x_r;
  array[0] int x_i;
  vector[1] tight = [1e-10]';
}
parameters {
  vector<lower=0.5, upper=2>[2] rate;
  real<lower=0, upper=1> amount;
  real<lower=2, upper=3> end;
}
transformed parameters {
  array[2] vector[3] a = ode_bdf(kinetics, [amount, 0, 0]', 0, {0.4, 10 * end}, rate);
  array[2] vector[3] b = dae_tol(conserved, [1, 0, 0]', [-rate[1], rate[1], 0]', 0, {0.4, 40},
                                 1e-10, 1e-12, 100000, rate);
  array[1] vector[1] c = ode_bdf_tol(dosed, [amount]', 0, {end}, 1e-11, 1e-11, 10000, rate[1]);
  array[1] vector[1] d = ode_adams(dosed, [amount]', end - 1, {3.5}, rate[2]);
  array[1] vector[1] e = ode_adjoint_tol_ctl(dosed, [amount]', 1.5, {end}, 1e-10, tight, 1e-10,
                                             tight, 1e-10, 1e-10, 10000, 50, 1, 2, 2, rate[2]);
  array[1, 2] real f = integrate_ode_bdf(decay, {amount, 0}, 0, {1.0}, to_array_1d(rate), x_r, x_i);
  array[1, 2] real g = integrate_ode_adams(decay, {1.0, amount}, 0, {2.0}, to_array_1d(rate), x_r,
                                           x_i);
}
model {
  target += a[1, 1] + a[2, 3] + b[1, 3] - b[2, 1] + c[1, 1] + d[1, 1] + e[1, 1] + f[1, 2] + g[1, 2];
}
