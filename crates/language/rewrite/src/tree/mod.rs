//! Building, searching and changing typed expressions and statements.

mod build;
mod change;
mod parts;

pub use build::*;
pub use change::*;
pub use parts::*;
pub use stan_dataflow::statements::*;
pub use stan_signatures::{builtin_call, distribution_of};
