//! `stan-ls compare`: saved runs, ranked by leave-one-out cross-validation.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use stan_diagnostic_formats::{number, printable};
use stan_diagnostics::{Diagnostic, Sources, Span};
use stan_fit::{Fit, RunOutcome};
use stan_posterior::table::{Line, align};
use stan_posterior::{Fingerprints, Loo, Method, Standing};
use stan_run_options::codes::{LOG_LIK_NOT_FINITE, OTHER_OBSERVATIONS};

use super::summary::{Format, without_excerpts};
use crate::outcome::{Misuse, Outcome, Verdict};
use crate::terminal::emit;

#[derive(clap::Args)]
pub struct Arguments {
    /// For each model, the folder that `run --output-dir` wrote, or a single CSV file
    #[arg(required = true, num_args = 2.., value_name = "RUN")]
    runs: Vec<PathBuf>,
    /// How to print the results
    #[arg(long, value_enum, default_value_t = Format::Human)]
    format: Format,
}

struct Run {
    name: String,
    diagnostics: Vec<Diagnostic>,
    sources: Sources,
    observations: Fingerprints,
}

/// The estimate is absent where the files have errors.
fn load(path: &Path) -> Result<(Run, Option<Loo>), Misuse> {
    let (RunOutcome { diagnostics, fit }, sources) =
        stan_fit::summarise_files(&[path.to_owned()], &[])?;
    let name = path.display().to_string();
    let observations = fit.as_ref().map(|fit| fit.observations.clone()).unwrap_or_default();
    let estimate = |fit: Fit| {
        let reason = || why_no_estimate(fit.draws.method, &diagnostics);
        fit.summary
            .loo
            .ok_or_else(|| Misuse::new(format!("{name} cannot be compared: {}", reason())))
    };
    let loo = fit.map(estimate).transpose()?;
    Ok((Run { name, diagnostics, sources, observations }, loo))
}

fn why_no_estimate(method: Method, diagnostics: &[Diagnostic]) -> String {
    match diagnostics.iter().find(|found| found.code == &LOG_LIK_NOT_FINITE) {
        _ if method.is_approximate() => format!(
            "its draws are {}, and leave-one-out needs draws from the posterior",
            method.origin()
        ),
        Some(warning) => warning.message.clone(),
        None => {
            "it has no `log_lik`; compute each observation's log likelihood under that name in \
                 generated quantities"
                .to_owned()
        }
    }
}

/// Refuses runs whose observations certainly differ, and warns on those where they may.
fn check_observations(runs: &mut [Run], estimates: &[Loo]) -> Result<(), Misuse> {
    let pairs = (0..estimates.len()).flat_map(|later| (0..later).map(move |first| (first, later)));
    for (first, later) in pairs {
        let (one, other) = (&runs[first], &runs[later]);
        let refusal =
            |reason| Err(Misuse::new(format!("{reason}; models are compared on the same data")));
        let [count, other_count] = [first, later].map(|run| estimates[run].pointwise.len());
        if count != other_count {
            return refusal(format!(
                "`log_lik` has {count} observations in {} and {other_count} in {}",
                one.name, other.name
            ));
        }
        if let Some(variable) = one.observations.conflict(&other.observations) {
            return refusal(format!(
                "`{variable}` has other values, or another order, in {} than in {}",
                other.name, one.name
            ));
        }
        if one.observations.is_disjoint(&other.observations) {
            let warning = other_observations(other, one);
            runs[later].diagnostics.push(warning);
        }
    }
    Ok(())
}

fn other_observations(run: &Run, earlier: &Run) -> Diagnostic {
    let names = |run: &Run| run.observations.names().collect::<Vec<_>>().join("`, `");
    let message = format!(
        "the likelihood is of `{}` here, and of other values, `{}`, in {}",
        names(run),
        names(earlier),
        earlier.name
    );
    let file = run.sources.iter().next().map(|(file, _)| file).unwrap_or_default();
    Diagnostic::warning(&OTHER_OBSERVATIONS, Span { file, ..Span::default() }, message).with_help(
        "the ranking holds only if `log_lik` is about the same observations, on one scale",
    )
}

const HEADINGS: [&str; 6] = ["elpd_diff", "se_diff", "elpd_loo", "se", "p_loo", "high_k"];

fn figures(standing: &Standing, loo: &Loo) -> [f64; 5] {
    [standing.difference, standing.standard_error, loo.elpd, loo.standard_error, loo.parameters]
}

fn text(runs: &[Run], estimates: &[Loo], standings: &[Standing]) -> String {
    let heading = Line::Cells([""].iter().chain(&HEADINGS).map(|&text| text.to_owned()).collect());
    let line = |standing: &Standing| {
        let (name, loo) = (printable(&runs[standing.index].name), &estimates[standing.index]);
        let figures = figures(standing, loo).map(|figure| format!("{figure:.1}"));
        Line::Cells(
            [name]
                .into_iter()
                .chain(figures)
                .chain([loo.unreliable().count().to_string()])
                .collect(),
        )
    };
    let mut text = String::new();
    if !standings.is_empty() {
        text +=
            &align(&[heading].into_iter().chain(standings.iter().map(line)).collect::<Vec<_>>());
        text += "\nThe first predicts best. A difference within 4, or within twice its standard error, says little.\n";
    }
    for run in runs.iter().filter(|run| !run.diagnostics.is_empty()) {
        text += &format!(
            "\n{}:\n{}",
            printable(&run.name),
            without_excerpts(&run.diagnostics, &run.sources)
        );
    }
    text
}

fn json(runs: &[Run], estimates: &[Loo], standings: &[Standing]) -> Value {
    let item = |standing: &Standing| {
        let (name, loo) = (runs[standing.index].name.as_str(), &estimates[standing.index]);
        let values =
            figures(standing, loo).map(number).into_iter().chain([loo.unreliable().count().into()]);
        Value::from_iter([("run", name.into())].into_iter().chain(HEADINGS.into_iter().zip(values)))
    };
    let diagnostics =
        runs.iter().flat_map(|run| stan_diagnostic_formats::json(&run.diagnostics, &run.sources));
    json!({
        "diagnostics": Value::from_iter(diagnostics),
        "comparison": Value::from_iter(standings.iter().map(item)),
    })
}

pub fn run(arguments: Arguments) -> Outcome {
    let loaded = arguments.runs.iter().map(|path| load(path));
    let (mut runs, estimates): (Vec<Run>, Vec<Option<Loo>>) = loaded.collect::<Result<_, _>>()?;
    let estimates: Vec<Loo> = estimates.into_iter().collect::<Option<_>>().unwrap_or_default();
    check_observations(&mut runs, &estimates)?;
    let standings = stan_posterior::compare(&estimates);
    emit(match arguments.format {
        Format::Human => text(&runs, &estimates, &standings),
        Format::Json => format!("{}\n", json(&runs, &estimates, &standings)),
    })?;
    Ok(Verdict::failed_if(standings.is_empty()))
}
