//! Log density, gradient and generated quantities of a Stan program.
//!
//! A [`Model`] is a checked program with its data. [`Model::accelerate`] traces it into plans;
//! each chain then evaluates it through a [`Worker`] of its own. Call everything here on a thread
//! with [`stan_program::STACK_BYTES`] of stack.

mod codes;
mod constrained;
mod coordinates;
mod evaluator;
mod explain;
mod forward;
mod guard;
pub mod library;
mod load;
mod model;
mod names;
mod observations;
mod prepared;
mod prior_graph;
mod profile;
mod resolved;
mod rounded;
mod slowness;
mod statistics;
mod trace;
mod trial;
mod unassigned;
mod worker;

pub use codes::CODES;
pub use evaluator::sizes;
pub use forward::{FlatPrior, ForwardSampler, NotForward, PriorDraw};
pub use model::{Column, Model, Parameter};
pub use observations::{
    Gap, Lack, Observation, Observations, Observed, Prediction, Predictor, PriorStatement, Wanted,
    in_parallel,
};
pub use prepared::{Settings, Terms};
pub use prior_graph::{Prior, PriorGraph, Support, Tie};
pub use profile::Profile;
pub use stan_autodiff::Rng;
pub use statistics::Scalings;
pub use trial::Trial;
pub use worker::{Stop, Worker};
