//! `stan-ls assess`: a fit checked against its data and its priors.

use std::path::PathBuf;

use stan_diagnostic_formats::{printable, wants_colour};
use stan_diagnostics::{Diagnostic, Sources};
use stan_fit::RunOutcome;
use stan_ls::{Assessed, Assessment, Error, Findings, Model, RunOptions, Sample};
use stan_posterior::USUAL_PROBABILITIES;

use super::summary::Format;
use crate::console::Console;
use crate::inputs::Inputs;
use crate::outcome::{Outcome, Verdict};
use crate::terminal::{complain, emit};

#[derive(clap::Args)]
pub struct Arguments {
    /// The .stan file
    model: PathBuf,
    /// Read a Stan CSV file, or a folder of them, and do not sample
    #[arg(long, value_name = "DRAWS", conflicts_with_all = ["output_dir", "chains", "draws", "warmup", "thin"])]
    from: Option<PathBuf>,
    /// How to print the results
    #[arg(long, value_enum, default_value_t = Format::Human)]
    format: Format,
    #[command(flatten)]
    inputs: Inputs,
    #[command(flatten)]
    options: RunOptions,
}

fn assess(
    model: &Model,
    saved: Option<(RunOutcome, Sources)>,
    console: &Console,
) -> Result<(Sample, Assessment), Error> {
    let mut sample = match saved {
        Some((outcome, sources)) => model.saved_sample(outcome, &sources)?,
        None => console.with_bars(|progress| {
            model.sample_with(model.saving_parameters(), &USUAL_PROBABILITIES, progress)
        })?,
    };
    if sample.findings.diagnostics.iter().any(Diagnostic::is_error) {
        return Err(Error::Model(sample.findings));
    }
    let Assessed { assessment, findings } = model.assess(&sample.fit)?;
    sample.findings.diagnostics.extend(findings.diagnostics);
    let summary = &mut sample.fit.summary;
    summary.loo = summary.loo.take().or_else(|| assessment.loo.clone());
    Ok((sample, assessment))
}

fn text(outcome: &RunOutcome, assessment: &Assessment, sources: &Sources) -> String {
    let mut verdict = printable(&assessment.verdict()) + "\n";
    if outcome.diagnostics.iter().any(stan_assess::doubts_draws) {
        verdict.insert_str(0, "The sampler warned, so what follows may be wrong.\n");
    }
    let loo = outcome.fit.as_ref().and_then(|fit| fit.summary.loo.as_ref());
    let colour = wants_colour(&std::io::stdout());
    let warnings = stan_diagnostic_formats::text(&outcome.diagnostics, sources, colour);
    let mut parts = vec![verdict, assessment.tables(loo, sources), warnings];
    parts.retain(|part| !part.is_empty());
    parts.join("\n")
}

pub fn run(Arguments { model, from, format, inputs, mut options }: Arguments) -> Outcome {
    let console = Console::new();
    let saved =
        from.map(|path| stan_fit::summarise_files(&[path], &USUAL_PROBABILITIES)).transpose()?;
    let mut loader = inputs.loader(model);
    if let Some((RunOutcome { fit: Some(fit), .. }, _)) = &saved {
        // Transformed data must draw the random numbers that it drew for the fit.
        options.seed = fit.seed.or(options.seed);
        loader = loader.fitted_levels(fit.draws.labels.levels().clone());
    }
    let model = console.loader(loader, options)?.load();
    let (fit, findings, assessment) = match model.and_then(|model| assess(&model, saved, &console))
    {
        Ok((Sample { fit, findings }, assessment)) => (Some(fit), findings, Some(assessment)),
        Err(Error::Model(findings)) => (None, findings, None),
        Err(error) => return Err(error.into()),
    };
    let Findings { diagnostics, sources } = findings;
    let outcome = RunOutcome { diagnostics, fit };
    match (format, &assessment) {
        (Format::Json, _) => {
            let mut report = outcome.json(&sources, &[]);
            if let Some(assessment) = &assessment {
                report["assessment"] = assessment.json(&sources);
            }
            emit(format!("{report}\n"))?;
        }
        (Format::Human, Some(assessment)) => emit(text(&outcome, assessment, &sources))?,
        (Format::Human, None) => complain(&outcome.diagnostics, &sources),
    }
    Ok(Verdict::failed_if(assessment.is_none()))
}
