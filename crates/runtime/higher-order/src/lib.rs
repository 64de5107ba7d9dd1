//! Built-ins that take a function: solvers, integrals and reductions.

mod adjoint;
mod arguments;
mod differential;
mod evolution;
mod formula;
mod integrals;
mod laplace;
mod reductions;
mod roots;
#[cfg(test)]
mod tests;

use stan_value::Registry;

pub fn register(registry: &mut Registry) {
    differential::register(registry);
    integrals::register(registry);
    laplace::register(registry);
    reductions::register(registry);
    roots::register(registry);
}
