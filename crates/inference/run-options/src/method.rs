//! The approximations that a run may use in place of Markov chains.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Approximate {
    /// The best normal distribution on each of several paths to the mode, resampled
    #[default]
    Pathfinder,
    /// The normal distribution at the mode
    Laplace,
    /// ADVI with independent parameters
    Meanfield,
    /// ADVI with correlated parameters
    Fullrank,
}
