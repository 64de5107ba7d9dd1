//! The analysis, on small programs.

mod dependence;
mod factors;

use std::path::PathBuf;
use std::sync::Arc;

use stan_program::{Program, VariableId};
use stan_typecheck::{Database, Options};

const DECLARATIONS: &str = "data { int N; array[N] real y; vector[N] v; real guess; }
    parameters { real a; real b; real<lower=0> s; }";

#[track_caller]
fn program(functions: &str, model: &str) -> Arc<Program> {
    let source = format!("functions {{ {functions} }} {DECLARATIONS} model {{ {model} }}");
    let path = PathBuf::from("model.stan");
    let database = Database::from_sources([(path.clone(), source.into())]);
    let checked = database.check(&path, &Options::default()).unwrap();
    assert!(!checked.has_errors(), "{:?}", checked.diagnostics);
    checked.program.clone()
}

/// The last variable of that name.
fn variable(program: &Program, name: &str) -> VariableId {
    VariableId(program.variables.iter().rposition(|each| &*each.name == name).unwrap() as u32)
}

fn names(program: &Program, variables: impl IntoIterator<Item = VariableId>) -> String {
    let mut names: Vec<&str> = variables.into_iter().map(|each| &*program[each].name).collect();
    names.sort();
    names.join(" ")
}
