//! Draws, their summaries and Stan CSV.

mod autocorrelation;
mod calibration;
mod column;
pub mod csv;
mod draws;
pub mod export;
mod fingerprints;
mod importance;
mod labels;
mod loo;
mod method;
mod names;
mod pareto;
mod provenance;
mod ranks;
mod repeats;
mod successive;
mod summary;
pub mod table;

#[cfg(test)]
mod tests;

pub use calibration::{Calibration, Departure, Recovery, quantiles};
pub use draws::{Chain, Draws, statistic};
pub use fingerprints::Fingerprints;
pub use importance::{Importance, reliable_k};
pub use labels::{Labels, Nodes};
pub use loo::{LikelihoodSums, Loo, Pointwise, SmoothTail, Standing, compare};
pub use method::Method;
pub use names::{indices_of, selects, variable_of};
pub use provenance::{ProgramFile, Provenance};
pub use successive::Successive;
pub use summary::{BINS, Histogram, LOG_LIKELIHOOD, Row, Summary, USUAL_PROBABILITIES};
pub use table::show_r_hat;
