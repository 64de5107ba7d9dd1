//! Multivariate distributions, regression densities and hidden Markov models.

use stan_value::Registry;

pub fn register(_registry: &mut Registry) {}
