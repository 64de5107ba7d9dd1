//! A model's dependency graph, as SVG, DOT or Mermaid.
//!
//! `facts` reads the program, `influence` decides what depends on what, and `build` chooses the
//! nodes and plates. The other modules write the graph out.

mod build;
mod dot;
mod facts;
mod format;
mod graph;
mod influence;
mod labels;
mod layout;
mod mermaid;
mod routes;
mod svg;

pub use format::{Format, TooLarge};
pub use graph::Graph;
