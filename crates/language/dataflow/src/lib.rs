//! What depends on what in a typed program, and which densities are its priors and likelihoods.
//!
//! [`Flow::of`] reads a whole program in time proportional to its length. It ignores the order of
//! statements and treats a container as one value, so "depends on" means "may depend on".
//!
//! - `flow[variable]` is a variable's [`Usage`].
//! - `flow.terms` are the additions to the target, and `flow.factors` the densities in them. `~`,
//!   `target +=`, a density kept in a variable and one inside a user's function all give a [`Factor`].
//! - An expression inside a function comes with a [`Frame`], the call that gives it its arguments.
//!
//! [`Dependents`] and [`statements`] need no whole program, so they serve code that is being rewritten.

mod chance;
mod density;
mod dependents;
mod edges;
mod flow;
mod frames;
mod priors;
mod search;
mod split;
pub mod statements;
mod terms;
mod walk;

pub use chance::Chance;
pub use density::Density;
pub use dependents::Dependents;
pub use flow::{Assignment, Flow, Usage};
pub use frames::{Frame, UserCall};
pub use priors::{FactorKind, Side};
pub use terms::{Entry, Factor, Term};
