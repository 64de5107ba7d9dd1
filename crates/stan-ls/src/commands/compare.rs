//! `stan-ls compare`: saved runs, ranked by leave-one-out cross-validation.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use stan_diagnostic_formats::{number, printable};
use stan_diagnostics::{Diagnostic, Sources};
use stan_posterior::table::{Line, align};
use stan_posterior::{Loo, Standing};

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
}

/// The estimate is absent where the files have errors.
fn load(path: &Path) -> Result<(Run, Option<Loo>), Misuse> {
    let (report, sources) = stan_fit::summarise_files(&[path.to_owned()], &[])?;
    let name = path.display().to_string();
    let missing = || {
        Misuse::new(format!(
            "{name} has no finite `log_lik`: compute each observation's log likelihood under that \
             name in generated quantities"
        ))
    };
    let loo = report.fit.map(|fit| fit.summary.loo.ok_or_else(missing)).transpose()?;
    Ok((Run { name, diagnostics: report.diagnostics, sources }, loo))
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
    let (runs, estimates): (Vec<Run>, Vec<Option<Loo>>) = loaded.collect::<Result<_, _>>()?;
    let estimates: Vec<Loo> = estimates.into_iter().collect::<Option<_>>().unwrap_or_default();
    let sizes: Vec<usize> = estimates.iter().map(|loo| loo.pointwise.len()).collect();
    if let Some(other) = sizes.iter().position(|&size| size != sizes[0]) {
        return Err(Misuse::new(format!(
            "`log_lik` has {} observations in {} and {} in {}; models are compared on the same data",
            sizes[0], runs[0].name, sizes[other], runs[other].name
        )));
    }
    let standings = stan_posterior::compare(&estimates);
    emit(match arguments.format {
        Format::Human => text(&runs, &estimates, &standings),
        Format::Json => format!("{}\n", json(&runs, &estimates, &standings)),
    })?;
    Ok(Verdict::failed_if(standings.is_empty()))
}
