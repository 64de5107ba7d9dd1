//! Stan's univariate distributions.

use stan_value::Registry;

pub fn register(_registry: &mut Registry) {}
