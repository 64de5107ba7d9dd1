// Vectorised forms, constants and functions with integer results.
data {
  array[3] int counts;
  array[2, 3] int table;
}
parameters {
  real<lower=0> x;
  vector<lower=0>[3] v;
  row_vector[3] r;
  matrix<lower=0>[2, 3] m;
  array[2] vector[3] vs;
}
transformed parameters {
  vector[3] by_counts = rising_factorial(v, counts) + bessel_first_kind(counts, v);
  matrix[2, 3] by_table = ldexp(m, table) + binary_log_loss(1, inv_logit(m));
  matrix[2, 3] paired = pow(m, sqrt(m)) + fma(m, x, m) + lbeta(x, m);
  row_vector[3] row_results = fma(x, r, r) + atan2(r, x) + fmax(0, r);
  array[2] vector[3] nested = hypot(expm1(vs), {v, v});
  array[2, 3] real of_integers = lchoose(table, x / (1 + x));
}
model {
  target += sum(by_counts) + sum(by_table) + sum(paired) + sum(row_results);
  target += sum(nested[1]) + 2 * sum(nested[2]) + sum(of_integers[2]);
}
generated quantities {
  array[7] real constants = {pi(), e(), sqrt2(), log2(), log10(), 1e16 * machine_precision(), floor(log10(1000))};
  array[2, 3] int choices = choose(6, table);
  array[3] int sizes = abs({-3, 0, 4});
  array[3] int truncated = to_int({-1.7, 0.2, 9.99});
  array[3] real logs = log1p(counts);
  array[0] real none = exp(counts[2 : 1]);
  array[13] int tests = {
    is_nan(not_a_number()), is_nan(x), is_inf(negative_infinity()), is_inf(x), int_step(x),
    int_step(0), modulus(-7, 3), logical_and(2, 0), logical_or(2, 0), logical_negation(0),
    logical_gte(x, x), logical_lt(x, 0), logical_neq(1, 1.0)
  };
}
