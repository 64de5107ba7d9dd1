//! Checks of a fitted model: its replicates against the data, cross-validation, and its priors.
//!
//! [`assess`] gives an [`Assessment`], which is plain data. `discrepancy`, `leave_one_out`,
//! `p_values`, `sensitivity`, `conflict` and `folds` are statistics on arrays, and know no model.

mod assessment;
mod conflict;
mod discrepancy;
mod folds;
mod leave_one_out;
mod outcomes;
mod own_replicates;
mod p_values;
mod pass;
pub mod plots;
mod priors;
mod report;
mod sensitivity;
mod warnings;

#[cfg(test)]
mod tests;

pub use assessment::{
    Assessment, Check, Feature, Fitted, Influence, Influential, Outcome, Prior, assess,
};
pub use folds::folds;
pub use outcomes::{integers, observation_name};
pub use pass::{held_out, leave_one_out};
pub use warnings::doubts_draws;
