//! The language server, driven over standard input and output.

mod bugs;
mod choices;
mod client;
mod clients;
mod completion;
mod data;
mod diagnostics;
mod hosts;
mod information;
mod live;
mod navigation;
mod pictures;
mod protocol;
mod refusals;
mod rewrites;
mod runs;
mod tables;
mod workflow;

const REGRESSION: &str = "functions {
  /**
   * Centres a *column*.
   * @param x The values.
   */
  vector centred(vector x) {
    return x - mean(x);
  }
}
data {
  int<lower=0> N;
  int<lower=0> K;
  matrix[N, K] X; // One row for each <b>plot</b>.
  vector[N] y;
}
parameters {
  vector[K] beta;
  real<lower=0> sigma;
}
model {
  beta ~ normal(0, 5);
  sigma ~ exponential(1);
  centred(y) ~ normal(X * beta, sigma);
}
generated quantities {
  real noise = normal_rng(0, sigma);
}
";

const REGRESSION_DATA: &str =
    r#"{"N": 3, "K": 2, "X": [[1, -0.5], [1, 0], [1, 2.25]], "y": [0.1, 0.4, 1.2]}"#;
