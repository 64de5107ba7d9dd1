//! The built-in functions and operators that are neither distributions nor take a function.

mod call;
mod construct;
mod convert;
mod decompose;
pub mod elementwise;
mod gaussian_process;
pub mod memory_limit;
mod operators;
mod order;
mod products;
mod reduce;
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
    elementwise::register(registry);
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
