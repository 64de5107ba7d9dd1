//! Turns a recorded graph into SIMD kernels and native code.
//!
//! 1. `simplify` rewrites the log density as a weighted sum of terms, shrinks Gaussian ones by QR
//!    and drops the checks that others imply.
//! 2. `group` cuts the graph into small formulas, gathers those of one shape into the rows of a
//!    template, and orders the rows into batches that are independent within.
//! 3. `compile` turns wide batches into `tile` programs, and the rest into `scalar` code.
//!
//! Where a long trace comes in pieces, `fold` does the first two steps on each piece as it ends.
//!
//! A log density may be reordered and computed by vector approximations, which changes its last
//! bits. Outputs, and whatever feeds [`Op::Exact`](stan_autodiff::Op::Exact), are *exact*: they are
//! computed as written, by the scalar primitives.
//!
//! A plan knows nothing of Stan, and never words a failure: it refuses the point.

mod calls;
mod compile;
mod dense;
mod division;
mod fold;
mod formula;
mod group;
mod memory;
mod plan;
mod routine;
mod scalar;
mod simplify;
mod sparse;
#[cfg(test)]
mod tests;
mod tile;

pub use fold::{LiveNumbers, Piece};
pub use plan::{Backend, Plan, Refusal, Workspace};
pub use routine::Routine;
