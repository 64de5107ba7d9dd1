//! Draws, their summaries and Stan CSV.

mod autocorrelation;
mod column;
pub mod csv;
mod draws;
mod loo;
mod method;
mod names;
mod observations;
mod pareto;
mod ranks;
mod successive;
mod summary;
pub mod table;

#[cfg(test)]
mod tests;

pub use draws::{Chain, Draws, statistic};
pub use loo::{Loo, Pointwise, Standing, compare};
pub use method::Method;
pub use names::{selects, variable_of};
pub use observations::Observations;
pub use successive::Successive;
pub use summary::{BINS, Histogram, LOG_LIKELIHOOD, Row, Summary, USUAL_PROBABILITIES};
pub use table::show_r_hat;
