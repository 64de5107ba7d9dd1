//! Normal approximations to any density: Laplace, Pathfinder and ADVI.

mod laplace;
mod normal;
mod pathfinder;
mod resampling;
mod variational;

#[cfg(test)]
mod tests;

pub use laplace::Laplace;
pub use normal::{Draw, Normal};
pub use pathfinder::{Path, PathStep, Pathfinder};
pub use resampling::resample;
use stan_density::Stopped;
pub use variational::{Ascent, ElboCheck, Family, Variational};

/// Why there is no approximation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unfit {
    /// The density knows why.
    Stopped,
    /// The density rejects nearly every draw.
    Rejected,
    /// The density does not curve downwards in a direction that is mostly this coordinate's.
    Flat(usize),
}

impl From<Stopped> for Unfit {
    fn from(_: Stopped) -> Unfit {
        Unfit::Stopped
    }
}
