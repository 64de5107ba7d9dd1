//! Built-in operators, container functions and constraints.

use stan_value::Registry;

pub fn register(_registry: &mut Registry) {}
