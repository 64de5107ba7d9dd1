//! Built-ins that take a function: solvers, integrals and reductions.

use stan_value::Registry;

pub fn register(_registry: &mut Registry) {}
