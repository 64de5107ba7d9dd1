//! Built-in functions of scalars, and their vectorised forms.

use stan_value::Registry;

pub fn register(_registry: &mut Registry) {}
