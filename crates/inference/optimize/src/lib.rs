//! The mode of any density, by L-BFGS, BFGS or Newton's method.

mod curvature;
mod hessian;
mod line_search;
mod optimization;
mod runaway;
mod scales;
mod settings;

#[cfg(test)]
mod tests;

pub use curvature::LimitedMemory;
pub use hessian::hessian;
pub use optimization::{Iteration, Optimization};
pub use runaway::runaways;
pub use settings::{Algorithm, Ending, Optimizer};
