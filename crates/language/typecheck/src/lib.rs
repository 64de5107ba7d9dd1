//! Incremental queries from Stan source to the typed program.
//!
//! Checking recurses over the program: do it on a thread with `stan_program::STACK_BYTES` of stack.

mod advice;
mod check;
mod checked;
mod codes;
mod database;
mod paths;
#[cfg(test)]
mod tests;

pub use checked::{Checked, Occurrence, Options, Role, Target};
pub use codes::{CODES, INTEGER_PARAMETER};
pub use database::{Database, Files};
pub use paths::absolute;
