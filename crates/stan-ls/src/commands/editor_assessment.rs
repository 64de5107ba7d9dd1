//! The assessment that follows a fit in an editor unasked, within a budget.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use serde_json::{Value, json};
use stan_assess::plots::Plots;
use stan_diagnostics::{Diagnostic, Severity, Sources};
use stan_fit::RunOutcome;
use stan_ls::{Assessed, Error, Model};
use stan_lsp::wire::{RunKind, Task};

/// Whether one follows this run.
pub fn follows(task: &Task, outcome: &RunOutcome) -> bool {
    let is_posterior = outcome.fit.as_ref().is_some_and(|fit| fit.draws.method.may_be_posterior());
    task.kind == RunKind::Sample
        && task.assess_seconds > 0.0
        && is_posterior
        && !outcome.has_errors()
}

/// The model's work stops when `cancel` is set. What fails is a sentence for the user.
pub fn within_budget(
    model: &Model,
    outcome: &RunOutcome,
    with_plots: bool,
    (seconds, cancel): (f64, Arc<AtomicBool>),
) -> Result<(Assessed, Plots), String> {
    let fit = outcome.fit.as_ref().expect("it follows a fit");
    let budget = Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX);
    let flag = cancel.clone();
    std::thread::spawn(move || {
        std::thread::sleep(budget);
        flag.store(true, Ordering::Relaxed);
    });
    let work = model.assess(fit).and_then(|assessed| {
        let plots = with_plots.then(|| model.assessment_plots(fit, &assessed.assessment));
        Ok((assessed, plots.transpose()?.unwrap_or_default()))
    });
    let (mut assessed, plots) = work.map_err(|error| match error {
        _ if cancel.load(Ordering::Relaxed) => {
            format!(
                "Assessing this fit takes over {seconds} s. The command to assess has no limit."
            )
        }
        Error::Model(findings) => {
            let first = findings.diagnostics.first().map_or("", |found| &found.message);
            format!("The fit cannot be assessed: {first}.")
        }
        error => format!("The fit cannot be assessed: {error}."),
    })?;
    // Nobody asked, so what could not be checked is said in the verdict and not on the code.
    assessed.findings.diagnostics.retain(|found| found.severity != Severity::Hint);
    Ok((assessed, plots))
}

/// `earlier` are the diagnostics of the run.
pub fn reply(assessed: &Assessed, earlier: &[Diagnostic], sources: &Sources) -> Value {
    let Assessed { assessment, findings } = assessed;
    let warnings = stan_diagnostic_formats::text(&findings.diagnostics, sources, false);
    json!({
        "assessment": assessment.json(sources),
        "diagnostics": stan_diagnostic_formats::json(&findings.diagnostics, sources),
        "table": super::assess::verdict(assessment, earlier) + &warnings,
    })
}
