// Weights as probabilities.
vector normalised(vector weights) {
  return weights / sum(weights);
}

real odds_of(real p) {
  return p / (1 - p);
}

// In BUGS, zero times anything is zero, even times log(0).
real product_or_zero(real a, real b) {
  return a == 0 || b == 0 ? 0 : a * b;
}

real modulo(real a, real b) {
  return a - b * floor(a / b);
}

real rounded(real x, real digits) {
  return floor(x * 10 ^ digits + 0.5) / 10 ^ digits;
}

// The nearest integer. Unlike to_int, it takes a value that depends on parameters.
int nearest_integer(real x) {
  int n = 0;
  while (n + 0.5 < x) {
    n += 1;
  }
  while (n - 0.5 > x) {
    n -= 1;
  }
  return n;
}

array[] int nearest_integers(vector x) {
  array[rows(x)] int n;
  for (k in 1 : rows(x)) {
    n[k] = nearest_integer(x[k]);
  }
  return n;
}

// It is empty where last is less than first.
array[] int integers_from(int first, int last) {
  array[max(0, last - first + 1)] int values;
  for (n in first : last) {
    values[n - first + 1] = n;
  }
  return values;
}

// All of x so many times, or each of its elements its own number of times.
vector repetition(vector x, array[] int counts) {
  if (size(counts) == 1) {
    return to_vector(rep_matrix(x, counts[1]));
  }
  vector[sum(counts)] values;
  int filled = 0;
  for (k in 1 : rows(x)) {
    values[filled + 1 : filled + counts[k]] = rep_vector(x[k], counts[k]);
    filled += counts[k];
  }
  return values;
}

matrix as_rows(array[] vector x) {
  matrix[size(x), size(x) ? rows(x[1]) : 0] stacked;
  for (n in 1 : size(x)) {
    stacked[n] = x[n]';
  }
  return stacked;
}

array[,,] real as_array_3d(vector by_rows, int I, int J, int K) {
  array[I, J, K] real x;
  for (i in 1 : I) {
    x[i] = to_array_2d(to_matrix(segment(by_rows, (i - 1) * J * K + 1, J * K), J, K, 0));
  }
  return x;
}

// The line through the points (x, y), which is level beyond its ends.
real interpolated(real at, vector x, vector y) {
  real value = y[1];
  for (k in 2 : rows(x)) {
    value += (y[k] - y[k - 1]) * fmin(1, fmax(0, (at - x[k - 1]) / (x[k] - x[k - 1])));
  }
  return value;
}

// How many of the cut points lie below x.
int interval_of(real x, vector cuts) {
  int count = 0;
  for (cut in cuts) {
    count += x > cut;
  }
  return count;
}

// Where the interval with this number starts.
real cut_point(int number, vector cuts) {
  if (number < 1) {
    return negative_infinity();
  }
  return number > rows(cuts) ? positive_infinity() : cuts[number];
}

real interval_lpmf(int number, real x, vector cuts) {
  return interval_of(x, cuts) == number ? 0 : negative_infinity();
}

int interval_rng(real x, vector cuts) {
  return interval_of(x, cuts);
}

real rounding_lpdf(real y, real x, real digits) {
  return abs(y - x) <= 0.5 / 10 ^ digits ? 0 : negative_infinity();
}

real rounding_rng(real x, real digits) {
  return rounded(x, digits);
}

real exactly_lpdf(real y, real x) {
  return abs(y - x) < 1e-8 ? 0 : negative_infinity();
}

real exactly_rng(real x) {
  return x;
}

real flat_lpdf(real x) {
  return 0;
}

real normal_below(real x, real mu, real sigma) {
  return erfc((mu - x) / (sigma * sqrt2())) / 2;
}

real logistic_quantile(real p, real mu, real sigma) {
  return mu + sigma * logit(p);
}

real normal_quantile(real p, real mu, real sigma) {
  return mu + sigma * inv_Phi(p);
}

// The log probability of a value from low to high. It works in the lower tail, which keeps its digits.
real normal_log_mass(real low, real high, real mu, real sigma) {
  if (high == positive_infinity()) {
    return low == negative_infinity() ? 0 : normal_lcdf(mu | low, sigma);
  }
  if (low == negative_infinity()) {
    return normal_lcdf(high | mu, sigma);
  }
  real near = (high - low) / 2 - abs((high + low) / 2 - mu);
  return log_diff_exp(normal_lcdf(near | 0, sigma), normal_lcdf(near - (high - low) | 0, sigma));
}

// A draw from low to high. It works in the lower tail, which keeps its digits.
real normal_between_rng(real low, real high, real mu, real sigma) {
  real side = low > mu ? -1 : 1;
  real from = erfc(side * (mu - low) / (sigma * sqrt2())) / 2;
  real to = erfc(side * (mu - high) / (sigma * sqrt2())) / 2;
  real x = mu + side * sigma * inv_Phi(from + uniform_rng(0, 1) * (to - from));
  return is_inf(x) ? (low > mu ? low : high) : x;
}

real lognormal_log_mass(real low, real high, real mu, real sigma) {
  return normal_log_mass(low > 0 ? log(low) : negative_infinity(), log(high), mu, sigma);
}

real lognormal_between_rng(real low, real high, real mu, real sigma) {
  return exp(normal_between_rng(low > 0 ? log(low) : negative_infinity(), log(high), mu, sigma));
}

real exponential_between_rng(real low, real high, real rate) {
  return weibull_rate_between_rng(low, high, 1, rate);
}

// The Weibull distribution whose survival function is exp(-rate * x ^ shape).
real weibull_rate_lpdf(real x, real shape, real rate) {
  return log(shape) + log(rate) + (shape - 1) * log(x) - rate * x ^ shape;
}

real weibull_rate_lcdf(real x, real shape, real rate) {
  return log1m_exp(-rate * x ^ shape);
}

real weibull_rate_lccdf(real x, real shape, real rate) {
  return x > 0 ? -rate * x ^ shape : 0;
}

real weibull_rate_rng(real shape, real rate) {
  return exponential_rng(rate) ^ inv(shape);
}

real weibull_rate_between_rng(real low, real high, real shape, real rate) {
  real from = fmax(low, 0) ^ shape;
  real mass = high == positive_infinity() ? 1 : -expm1(-rate * (high ^ shape - from));
  return (from - log1m(uniform_rng(0, 1) * mass) / rate) ^ inv(shape);
}

real fisher_f_lpdf(real x, real n, real m) {
  return n / 2 * log(n / m) + (n / 2 - 1) * log(x) - (n + m) / 2 * log1p(n * x / m) - lbeta(n / 2, m / 2);
}

real fisher_f_lcdf(real x, real n, real m) {
  return beta_lcdf(n * x / (n * x + m) | n / 2, m / 2);
}

real fisher_f_lccdf(real x, real n, real m) {
  return beta_lcdf(m / (n * x + m) | m / 2, n / 2);
}

real fisher_f_rng(real n, real m) {
  return chi_square_rng(n) / n / (chi_square_rng(m) / m);
}

// (rate * x) ^ power has a gamma distribution.
real generalised_gamma_lpdf(real x, real shape, real rate, real power) {
  return log(power / x) + power * shape * log(rate * x) - (rate * x) ^ power - lgamma(shape);
}

real generalised_gamma_lcdf(real x, real shape, real rate, real power) {
  return gamma_lcdf((rate * x) ^ power | shape, 1);
}

real generalised_gamma_lccdf(real x, real shape, real rate, real power) {
  return gamma_lccdf((rate * x) ^ power | shape, 1);
}

real generalised_gamma_rng(real shape, real rate, real power) {
  return gamma_rng(shape, 1) ^ inv(power) / rate;
}

real noncentral_chi_square_lpdf(real x, real nu, real shift) {
  if (shift == 0) {
    return chi_square_lpdf(x | nu);
  }
  return (nu / 4 - 0.5) * log(x / shift) - (x + shift) / 2 - log2()
         + log_modified_bessel_first_kind(nu / 2 - 1, sqrt(shift * x));
}

// A Poisson mixture of central distributions.
real noncentral_chi_square_lcdf(real x, real nu, real shift) {
  real total = 0;
  int n = 0;
  while (n < 30 + shift / 2 + 6 * sqrt(shift)) {
    total += exp(poisson_lpmf(n | shift / 2)) * chi_square_cdf(x | nu + 2 * n);
    n += 1;
  }
  return log(fmin(total, 1));
}

real noncentral_chi_square_lccdf(real x, real nu, real shift) {
  return log1m_exp(noncentral_chi_square_lcdf(x | nu, shift));
}

real noncentral_chi_square_rng(real nu, real shift) {
  return chi_square_rng(nu + (shift > 0 ? 2 * poisson_rng(shift / 2) : 0));
}

// x is normal(mu, sigma) over s, where nu * s ^ 2 is chi-square. This integrates over log(s).
real noncentral_t_integral(real x, real nu, real mu, real sigma, int is_cumulative) {
  real from = -9 / sqrt(nu) - 30 / nu;
  real width = (log1p(9 / sqrt(nu)) - from) / 600;
  vector[600] terms;
  for (n in 1 : 600) {
    real s = exp(from + n * width);
    terms[n] = gamma_lpdf(s ^ 2 | nu / 2, nu / 2) + log(2 * width * s ^ 2)
               + (is_cumulative ? log(erfc((mu - x * s) / (sigma * sqrt2())) / 2 + 1e-300)
                  : normal_lpdf(x * s | mu, sigma) + log(s));
  }
  return log_sum_exp(terms);
}

real noncentral_t_lpdf(real x, real nu, real mu, real sigma) {
  return noncentral_t_integral(x, nu, mu, sigma, 0);
}

real noncentral_t_lcdf(real x, real nu, real mu, real sigma) {
  return noncentral_t_integral(x, nu, mu, sigma, 1);
}

real noncentral_t_lccdf(real x, real nu, real mu, real sigma) {
  return noncentral_t_integral(-x, nu, -mu, sigma, 1);
}

real noncentral_t_rng(real nu, real mu, real sigma) {
  return normal_rng(mu, sigma) / sqrt(chi_square_rng(nu) / nu);
}

// The log probabilities of the counts from 0 to m1, where psi is the odds ratio.
vector noncentral_hypergeometric_table(int n1, int n2, int m1, real psi) {
  int least = max(0, m1 - n2) + 1;
  int most = min(n1, m1) + 1;
  vector[m1 + 1] terms = rep_vector(negative_infinity(), m1 + 1);
  for (k in least : most) {
    terms[k] = lchoose(n1, k - 1) + lchoose(n2, m1 - k + 1) + (k - 1) * log(psi);
  }
  terms[least : most] -= log_sum_exp(terms[least : most]);
  return terms;
}

real noncentral_hypergeometric_lpmf(int y, int n1, int n2, int m1, real psi) {
  return y > m1 ? negative_infinity() : noncentral_hypergeometric_table(n1, n2, m1, psi)[y + 1];
}

real noncentral_hypergeometric_lcdf(int y, int n1, int n2, int m1, real psi) {
  return y >= m1 ? 0 : log_sum_exp(noncentral_hypergeometric_table(n1, n2, m1, psi)[ : y + 1]);
}

real noncentral_hypergeometric_lccdf(int y, int n1, int n2, int m1, real psi) {
  return log1m_exp(noncentral_hypergeometric_lcdf(y | n1, n2, m1, psi));
}

int noncentral_hypergeometric_rng(int n1, int n2, int m1, real psi) {
  return categorical_rng(exp(noncentral_hypergeometric_table(n1, n2, m1, psi))) - 1;
}

// A mean of exactly 0 is legal, and leaves the gradient finite.
real poisson_with_zero_lpmf(int y, real lambda) {
  return y == 0 ? -lambda : poisson_lpmf(y | lambda);
}

int poisson_with_zero_rng(real lambda) {
  return lambda == 0 ? 0 : poisson_rng(lambda);
}

// A probability of exactly 0 is legal, and leaves the gradient finite.
real binomial_with_zero_lpmf(int y, int n, real p) {
  return y == 0 ? n * log1m(p) : binomial_lpmf(y | n, p);
}

int binomial_with_zero_rng(int n, real p) {
  return binomial_rng(n, p);
}

// A size of 0, or a probability of 1, always gives 0.
real neg_binomial_with_zero_lpmf(int y, real r, real p) {
  if (y == 0) {
    return r * log(p);
  }
  return p == 1 || r == 0 ? negative_infinity() : neg_binomial_lpmf(y | r, odds_of(p));
}

int neg_binomial_with_zero_rng(real r, real p) {
  return p == 1 || r == 0 ? 0 : neg_binomial_rng(r, odds_of(p));
}

int binomial_logit_rng(int n, real alpha) {
  return binomial_rng(n, inv_logit(alpha));
}

// The counts must add up to n, and a probability may be exactly 0.
real multinomial_of_size_lpmf(array[] int y, vector p, int n) {
  if (sum(y) != n) {
    return negative_infinity();
  }
  real total = lgamma(n + 1);
  for (k in 1 : size(y)) {
    if (y[k] > 0) {
      if (p[k] == 0) {
        return negative_infinity();
      }
      total += y[k] * log(p[k]) - lgamma(y[k] + 1);
    }
  }
  return total;
}

array[] int multinomial_of_size_rng(vector p, int n) {
  return multinomial_rng(p, n);
}

// For each number of the items from 0 to n, the sum over such subsets of their weights' product.
vector subset_totals(vector weights, int n) {
  vector[n + 1] totals = one_hot_vector(n + 1, 1);
  for (weight in weights) {
    totals += append_row(0, weight * head(totals, n));
  }
  return totals;
}

// A subset of n items, whose probability goes with the product of their weights.
real subset_lpmf(array[] int y, vector weights, int n) {
  if (sum(y) != n) {
    return negative_infinity();
  }
  real total = -log(subset_totals(weights, n)[n + 1]);
  for (k in 1 : size(y)) {
    total += y[k] ? log(weights[k]) : 0;
  }
  return total;
}

array[] int subset_rng(vector weights, int n) {
  array[rows(weights)] int y = rep_array(0, rows(weights));
  for (k in 1 : rows(weights)) {
    int left = n - sum(y);
    if (left > 0) {
      vector[left + 1] later = subset_totals(weights[k + 1 : rows(weights)], left);
      y[k] = bernoulli_rng(weights[k] * later[left] / (weights[k] * later[left] + later[left + 1]));
    }
  }
  return y;
}

// The positions of the weights that are not 0.
array[] int positive_positions(vector alpha) {
  array[rows(alpha)] int positions;
  int count = 0;
  for (k in 1 : rows(alpha)) {
    if (alpha[k] > 0) {
      count += 1;
      positions[count] = k;
    }
  }
  return positions[1 : count];
}

// An element whose weight is 0 is itself 0.
real dirichlet_with_zeros_lpdf(vector p, vector alpha) {
  return dirichlet_lpdf(p[positive_positions(alpha)] | alpha[positive_positions(alpha)]);
}

vector dirichlet_with_zeros_rng(vector alpha) {
  vector[rows(alpha)] p = zeros_vector(rows(alpha));
  p[positive_positions(alpha)] = dirichlet_rng(alpha[positive_positions(alpha)]);
  return p;
}

// A simplex from some of the coordinates. Each element has their first position, or 0 if it is 0.
vector sparse_simplex_jacobian(vector coordinates, array[] int starts) {
  int start = max(starts);
  int count = sum(starts) %/% start;
  vector[size(starts)] p = zeros_vector(size(starts));
  p[positive_positions(to_vector(starts))] = simplex_jacobian(coordinates[start : start + count - 2]);
  return p;
}

// A covariance matrix from some of the coordinates. Each element has their first position.
matrix covariance_jacobian(vector coordinates, array[] int starts) {
  int K = nearest_integer(sqrt(size(starts)));
  return cov_matrix_jacobian(segment(coordinates, starts[1], (K * (K + 1)) %/% 2), K);
}

vector multi_normal_prec_rng(vector mu, matrix precision) {
  return multi_normal_rng(mu, inverse_spd(precision));
}
