//! Stan CSV, as CmdStan writes it and its interfaces read it.

mod comments;
mod read;
mod recognise;
mod sampling;
mod write;

pub use comments::write as comments_on;
pub use read::{File, NotDraws, read, read_rows};
pub use sampling::Sampling;
pub use write::{Header, Inference, PROVENANCE_KEY, Writer, elapsed_time, is_our_chain};

pub use crate::names::to_csv;

/// The comment that holds an approximation's Pareto k, which resampled draws no longer tell.
pub const PARETO_K: &str = "pareto_k";
pub const END_OF_WARMUP: &str = "Adaptation terminated";
