//! Models in the BUGS language, as JAGS reads it, and their translation to Stan.
//!
//! [`parse`] gives a [`Model`]. With its data, [`translate`] unrolls it into a graph with a node for
//! each pass of each relation, decides in which block of a Stan program each node belongs, and
//! writes the relations out again as loops. Both need a thread with a deep stack.

mod codes;
mod graph;
mod inputs;
mod model;
mod simplify;
mod syntax;
mod vocabulary;
mod writing;

use std::path::Path;

use stan_diagnostics::Diagnostic;

pub use codes::{CODES, UNUSED_DATA};
pub use graph::{Array, Given};
pub use inputs::Input;
pub use model::Model;
pub use syntax::parse;
pub use writing::{Columns, Translated, to_json};

/// The endings of the files that are read as BUGS.
pub const ENDINGS: [&str; 3] = ["bug", "bugs", "jags"];

pub fn is_bugs(path: &Path) -> bool {
    path.extension().is_some_and(|end| ENDINGS.iter().any(|own| end.eq_ignore_ascii_case(own)))
}

/// The Stan program with the same posterior, for these sizes and these missing values.
pub fn translate(model: &Model, given: &Given) -> Result<Translated, Box<Diagnostic>> {
    let model = simplify::simplified(model);
    writing::Writer::new(graph::Graph::new(&model, given)?)?.program()
}

/// Initial values for that program's parameters, from those for the model's nodes. A parameter is
/// left out unless all of its elements have one.
pub fn initial_values(
    model: &Model,
    given: &Given,
    initial: &Given,
) -> Result<Given, Box<Diagnostic>> {
    let model = simplify::simplified(model);
    writing::Writer::new(graph::Graph::new(&model, given)?)?.initial_values(initial)
}
