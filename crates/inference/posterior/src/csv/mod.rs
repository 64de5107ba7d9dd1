//! Stan CSV, as CmdStan writes it and its interfaces read it.

mod read;
mod write;

pub use read::{File, Malformed, read};
pub use write::{Header, Writer};

const END_OF_WARMUP: &str = "Adaptation terminated";
