//! Built-in operators, container functions and constraints.

mod call;
mod construct;
mod convert;
mod decompose;
mod gaussian_process;
mod operators;
mod order;
mod products;
mod reduce;
pub mod room;
mod slice;
mod solve;
mod sparse;
#[cfg(test)]
mod tests;
mod transform;

use stan_value::Registry;

pub use transform::Transform;

pub fn register(registry: &mut Registry) {
    construct::register(registry);
    convert::register(registry);
    decompose::register(registry);
    gaussian_process::register(registry);
    operators::register(registry);
    order::register(registry);
    products::register(registry);
    reduce::register(registry);
    slice::register(registry);
    solve::register(registry);
    sparse::register(registry);
    transform::register(registry);
}
