//! Stan CSV, as CmdStan writes it and its interfaces read it.

mod comments;
mod read;
mod recognise;
mod sampling;
mod write;

pub use read::{File, NotDraws, read};
pub use sampling::Sampling;
pub use write::{Header, Inference, PROVENANCE_KEY, Writer, is_our_chain};

/// The comment that holds an approximation's Pareto k, which resampled draws no longer tell.
pub const PARETO_K: &str = "pareto_k";
const END_OF_WARMUP: &str = "Adaptation terminated";
