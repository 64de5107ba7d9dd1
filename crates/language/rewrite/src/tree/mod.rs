//! Building, searching and changing typed expressions and statements.

mod bodies;
mod build;
mod change;
mod search;

pub use bodies::*;
pub use build::*;
pub use change::*;
pub use search::*;
pub use stan_signatures::{builtin_call, distribution_of};
