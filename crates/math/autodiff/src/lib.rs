//! The real number that records its own history, and its derivatives.
//!
//! Mathematics is written once, over [`Real`]. On constants it is plain arithmetic. Inside
//! [`Graph::record`], whatever depends on an [`input`] is also written to the graph, which is either
//! a *tape*, swept once for a gradient, or a *trace*, compiled into a plan and run at other points.
//!
//! A trace holds at other points only if no decision was taken on a recorded value. So code that
//! should be fast uses [`Real::select`], [`Real::require`] and [`Real::usually_within`], may branch
//! freely on [`Real::as_constant`], and leaves loops over values to a [`Kernel`]. Code that calls
//! [`Real::value`] is still right: the trace notes it, and the engine runs that call on a tape.
//! Code that has one formula for constants and another for recorded values asks [`is_exact_trace`].

mod check;
mod derivative;
mod fault;
mod folding;
mod graph;
mod kernel;
mod memo;
mod op;
mod real;
mod reduce;
mod table;

pub use check::{Check, CheckKind, Domain, as_term, is_skipped, under_condition};
pub use derivative::{jacobian, symbolic_gradient, value_and_gradient};
pub use fault::{Fault, FaultKind, show};
pub use folding::{Folding, Mark, Sums};
pub use graph::{
    Call, Graph, ListId, Lists, Node, abandon_trace, attempt, input, is_exact_trace, is_tracing,
    limit_graphs, with_graph,
};
pub use kernel::{
    Backward, Forward, Identity, Kernel, Memory, ScalarFunction, call, call_once, call_with,
    record_call,
};
pub use op::Op;
pub use real::Real;
pub use table::{Column, Part, Role, Rows, Table, Template};

/// The generator behind every `_rng` function and the sampler.
pub type Rng = rand::rngs::ChaCha8Rng;
