//! Each lint on programs with its mistake, and on similar ones without.

mod arguments;
mod arithmetic;
mod target;
mod variables;

use std::path::PathBuf;

use stan_diagnostics::Diagnostic;
use stan_typecheck::{Database, Options};

const START: &str = "data { int N; vector[N] x; vector[N] y; array[N] int z; }
    parameters { real a; real b; real<lower=0> s; real<lower=0, upper=1> p;";
const PRIORS: &str = "a ~ normal(0, 1); b ~ normal(0, 1); s ~ exponential(1); p ~ beta(2, 2);";

#[track_caller]
fn findings(source: &str) -> Vec<Diagnostic> {
    let path = PathBuf::from("model.stan");
    let database = Database::from_sources([(path.clone(), source.into())]);
    let checked = database.check(&path, &Options::default()).unwrap();
    assert!(!checked.has_errors(), "{source}: {:?}", checked.diagnostics);
    stan_lints::lint(&checked.program, &checked.sources)
}

/// The severities of the findings with a code, separated by spaces.
#[track_caller]
fn severities(code: &str, source: &str) -> String {
    let own = findings(source).into_iter().filter(|found| found.code.name == code);
    own.map(|found| found.severity.name()).collect::<Vec<_>>().join(" ")
}

/// Each case is more parameters, statements of the model block, and the severity if it is flagged.
#[track_caller]
fn holds(code: &str, cases: &[(&str, &str, &str)]) {
    holds_with("", code, cases);
}

#[track_caller]
fn holds_with(functions: &str, code: &str, cases: &[(&str, &str, &str)]) {
    for (parameters, model, wanted) in cases {
        let source = format!(
            "functions {{ {functions} }} {START} {parameters} }} model {{ {PRIORS} {model} }}"
        );
        assert_eq!(severities(code, &source), *wanted, "{parameters} {model}");
    }
}
