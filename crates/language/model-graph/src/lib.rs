//! A model's dependency graph, as SVG, DOT or Mermaid.
//!
//! `attribution` gives each term of the log density to a variable, and `build` chooses the nodes and
//! plates. The other modules write the graph out.

mod attribution;
mod build;
mod dot;
mod format;
mod graph;
mod labels;
mod layout;
mod mermaid;
mod routes;
mod svg;

pub use format::{Format, TooLarge};
pub use graph::Graph;
