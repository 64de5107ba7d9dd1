//! The options of a run, and the codes of what it reports: all that the editor needs to know of it.

pub mod codes;
mod method;
mod method_codes;
mod options;
pub mod simulation_codes;

pub use method::Approximate;
pub use options::{Adaptation, Init, InvalidOption, RunOptions};
