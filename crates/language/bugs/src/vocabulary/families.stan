// The probability of a value up to x.
real NAME_below(VALUE x, PARAMETERS) {
  return x < LEAST ? 0 : x >= MOST ? 1 : exp(NAME_lcdf(x | ARGUMENTS));
}

// The log probability of a value from low to high. @real
real NAME_log_mass(real low, real high, PARAMETERS) {
  if (high >= MOST) {
    return low <= LEAST ? 0 : NAME_lccdf(low | ARGUMENTS);
  }
  if (low <= LEAST) {
    return NAME_lcdf(high | ARGUMENTS);
  }
  return log_diff_exp(NAME_lccdf(low | ARGUMENTS), NAME_lccdf(high | ARGUMENTS));
}

// Finds the quantile by halving. A last step of Newton's method gives it its derivatives. @real
real NAME_quantile(real p, PARAMETERS) {
  real low = -710;
  real high = 710;
  for (n in 1 : 62) {
    real middle = (low + high) / 2;
    if (NAME_below(sinh(middle), ARGUMENTS) < p) {
      low = middle;
    } else {
      high = middle;
    }
  }
  real x = sinh(high);
  real slope = exp(NAME_lpdf(x | ARGUMENTS));
  return slope > 0 ? x - (NAME_below(x, ARGUMENTS) - p) / slope : x;
}

// The least count whose cumulative probability reaches p. @int
int NAME_quantile(real p, PARAMETERS) {
  int x = 0;
  real total = exp(NAME_lpmf(0 | ARGUMENTS));
  while (total < p * (1 - 1e-13)) {
    x += 1;
    total += exp(NAME_lpmf(x | ARGUMENTS));
  }
  return x;
}

// A draw from low to high: by trying, and in a rare interval by its quantile. @real
real NAME_between_rng(real low, real high, PARAMETERS) {
  for (n in 1 : 100) {
    real x = NAME_rng(ARGUMENTS);
    if (low <= x && x <= high) {
      return x;
    }
  }
  real from = low <= LEAST ? 0 : NAME_below(low, ARGUMENTS);
  return NAME_quantile(uniform_rng(from, NAME_below(high, ARGUMENTS)), ARGUMENTS);
}

// A draw from low to high, by its quantile. @int
int NAME_between_rng(int low, int high, PARAMETERS) {
  real to = high == 2147483647 ? 1 : NAME_below(high, ARGUMENTS);
  real p = uniform_rng(NAME_below(low - 1, ARGUMENTS), to);
  return max(low, NAME_quantile(p, ARGUMENTS));
}
