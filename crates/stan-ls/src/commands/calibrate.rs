//! `stan-ls calibrate`: how well fits of simulated data recover the parameters.

use std::path::PathBuf;

use indicatif::{ProgressBar, ProgressStyle};
use serde_json::{Map, Value};
use stan_diagnostics::Diagnostic;
use stan_ls::{Calibrating, Error, Findings, RunOptions};

use super::summary::Format;
use crate::console::Console;
use crate::inputs::Inputs;
use crate::outcome::{Misuse, Outcome, Verdict};
use crate::terminal::{complain, emit};

const MOST_REPLICATES: i64 = 1_000_000;

#[derive(clap::Args)]
pub struct Arguments {
    /// The .stan file
    model: PathBuf,
    #[command(flatten)]
    inputs: Inputs,
    /// A data file with values for some or all of the parameters [default: draw them from the prior]
    #[arg(long, value_name = "FILE")]
    values: Option<PathBuf>,
    /// How many data sets to simulate and fit
    #[arg(long, value_name = "N", default_value_t = 200)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=MOST_REPLICATES))]
    replicates: u32,
    /// The number of the first, so that jobs with one seed can share the work
    #[arg(long, value_name = "N", default_value_t = 1)]
    #[arg(value_parser = clap::value_parser!(u32).range(..=i64::from(i32::MAX)))]
    first_replicate: u32,
    /// Fit nothing, and join the results that such jobs printed with `--format json`
    #[arg(long, value_name = "FILE", num_args = 1..)]
    #[arg(conflicts_with_all = ["values", "replicates", "first_replicate", "pars"])]
    join: Vec<PathBuf>,
    /// Study these variables or elements [default: the parameters and lp__]
    #[arg(long, value_name = "NAMES")]
    pars: Vec<String>,
    /// How to print the results
    #[arg(long, value_enum, default_value = "human")]
    format: Format,
    #[command(flatten)]
    options: RunOptions,
}

pub fn run(arguments: Arguments) -> Outcome {
    let Arguments { options, values, replicates, first_replicate, join, pars, .. } = arguments;
    if options.output_dir.is_some() || options.save.is_some() {
        return Err(Misuse::new("calibrate saves no draws; keep its results with --format json"));
    }
    let loader = Console::new().loader(arguments.inputs.loader(arguments.model), options)?;
    let loader = loader.outcomes_optional().without_lints();
    let style = ProgressStyle::with_template("replicate {bar:30} {pos}/{len} {elapsed}")?;
    let bar = ProgressBar::new(replicates.into()).with_style(style);
    let outcome = loader.load().and_then(|model| {
        let request = Calibrating {
            values,
            replicates: first_replicate..=first_replicate + replicates - 1,
            choices: model.labels().choices(&pars.join(",")),
        };
        let (study, findings) = match join.is_empty() {
            true => model.calibrate(&request, &|| bar.inc(1))?,
            false => model.join_calibrations(&join)?,
        };
        Ok((Some((study, model)), findings))
    });
    bar.finish_and_clear();
    let (results, Findings { diagnostics, sources }) = match outcome {
        Ok(outcome) => outcome,
        Err(Error::Model(findings)) => (None, findings),
        Err(error) => return Err(error.into()),
    };
    if arguments.format == Format::Json {
        let found = stan_diagnostic_formats::json(&diagnostics, &sources);
        let mut report = Map::from_iter([("diagnostics".to_owned(), found.into())]);
        report.extend(results.iter().flat_map(|(study, model)| study.json(model.labels())));
        emit(format!("{}\n", Value::from(report)))?;
    } else {
        if let Some((study, model)) = &results {
            emit(study.table(model.labels(), !pars.is_empty()))?;
        }
        complain(&diagnostics, &sources);
    }
    Ok(Verdict::failed_if(diagnostics.iter().any(Diagnostic::is_error)))
}
