//! What the rewrites do with a program's text. Their numbers are tested with the binary.

mod counts;
mod non_centre;
mod refusals;
mod text;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use stan_diagnostics::Diagnostic;
use stan_rewrite::translation::Translation;
use stan_typecheck::{Checked, Database, INTEGER_PARAMETER, Options};

const DATA: &str =
    "data { int S, T, K; array[S] int seen; array[T] int events; vector[S] x, w; }\n";

fn with_data(program: &str) -> String {
    let (functions, rest) = program.split_at(program.find("parameters {").unwrap());
    format!("{functions}{DATA}{rest}")
}

/// Only integer parameters may be wrong with the program.
fn check(program: &str) -> Arc<Checked> {
    let database = Database::from_sources([(PathBuf::from("model.stan"), program.into())]);
    let checked = database.check(Path::new("model.stan"), &Options::default()).unwrap();
    let is_mistake = |found: &Diagnostic| found.is_error() && found.code != &INTEGER_PARAMETER;
    assert!(!checked.diagnostics.iter().any(is_mistake), "{:?} in\n{program}", checked.diagnostics);
    checked
}

fn marginalize(program: &str) -> Result<String, Box<Diagnostic>> {
    let Checked { program, sources, root, .. } = &*check(program);
    let edits = stan_rewrite::marginalize(program, sources, *root).edits?;
    let rewritten = Translation::of_edits(*root, edits, sources).text;
    assert!(!check(&rewritten).has_errors(), "{rewritten}");
    Ok(rewritten)
}
