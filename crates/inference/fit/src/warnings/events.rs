//! Warnings about what happened along the way, each reported once.

use stan_data::DataFile;
use stan_diagnostics::Diagnostic;
use stan_engine::Worker;
use stan_program::{Origin, Program};

use super::whole_model;
use crate::chains::Runner;
use crate::codes::{STRANDED_CHAIN, UNUSED_INITIAL_VALUE};

/// Adds up the chains' counts for each place, and words the first warning there with its total.
fn merged(
    tallies: impl Iterator<Item = (Diagnostic, u64)>,
    wording: impl Fn(&str, String) -> String,
    help: &str,
) -> Vec<Diagnostic> {
    let mut totals: Vec<(Diagnostic, u64)> = Vec::new();
    for (warning, count) in tallies {
        match totals.iter_mut().find(|(first, _)| first.span == warning.span) {
            Some((_, total)) => *total += count,
            None => totals.push((warning, count)),
        }
    }
    let worded = |(mut warning, count): (Diagnostic, u64)| {
        let times = if count == 1 { "once".to_owned() } else { format!("{count} times") };
        warning.message = wording(&warning.message, times);
        warning.help.get_or_insert_with(|| help.to_owned());
        warning
    };
    totals.into_iter().map(worded).collect()
}

pub fn rejections(runners: &[Runner]) -> Vec<Diagnostic> {
    merged(
        runners.iter().flat_map(|runner| runner.target.worker.rejections()),
        |first, times| format!("this rejected a point {times} after warm-up: {first}"),
        "a few rejections are harmless; many mean that a parameter needs bounds in its declaration",
    )
}

pub fn failures<'a>(workers: impl IntoIterator<Item = &'a Worker<'a>>) -> Vec<Diagnostic> {
    merged(
        workers.into_iter().flat_map(Worker::failures),
        |first, times| format!("generated quantities failed here {times}: {first}"),
        "the generated quantities of those draws are NaN; the parameters are not affected",
    )
}

pub fn restarts(runners: &[Runner], program: &Program) -> Option<Diagnostic> {
    let chains = runners.iter().filter_map(|runner| runner.chain.as_ref());
    let count = chains.filter(|chain| chain.restarts() > 0).count();
    let message = format!(
        "{count} of {} chains got stuck where there is next to no probability during warm-up, and started again",
        runners.len()
    );
    (count > 0).then(|| Diagnostic::hint(&STRANDED_CHAIN, whole_model(program), message))
}

/// A file may hold a whole draw, so only names that no block declares are suspect.
pub fn unused_initial_values(program: &Program, file: &DataFile) -> Vec<Diagnostic> {
    let is_declared = |name: &str| {
        let mut variables = program.variables.iter();
        variables
            .any(|variable| &*variable.name == name && matches!(variable.origin, Origin::Block(_)))
    };
    let unknown = file.names().filter(|(name, _)| !name.ends_with("__") && !is_declared(name));
    let warning = |(name, span): (&str, _)| {
        let message =
            format!("the model has no parameter `{name}`, so this initial value is ignored");
        Diagnostic::warning(&UNUSED_INITIAL_VALUE, span, message)
    };
    unknown.map(warning).collect()
}
