//! `stan-ls run`: sampling from a model at a terminal.

use std::path::PathBuf;

use stan_diagnostics::Sources;
use stan_fit::RunOutcome;
use stan_ls::{Error, Findings, Model, Progress, RunOptions, Sample};

use super::summary::Presentation;
use crate::console::Console;
use crate::inputs::Inputs;
use crate::outcome::{Misuse, Outcome};

#[derive(clap::Args)]
pub struct Arguments {
    /// The .stan file
    model: PathBuf,
    #[command(flatten)]
    inputs: Inputs,
    #[command(flatten)]
    options: RunOptions,
    #[command(flatten)]
    presentation: Presentation,
}

/// Samples from a model, if it has loaded. Its own errors are among the outcome's diagnostics.
pub fn sample(
    model: Result<Model, Error>,
    probabilities: &[f64],
    progress: &mut dyn FnMut(&[Progress]),
) -> Result<(Option<Model>, RunOutcome, Sources), Misuse> {
    let (sample, model) = match model {
        Ok(model) => {
            (model.sample_with(RunOptions::default(), probabilities, progress), Some(model))
        }
        Err(error) => (Err(error), None),
    };
    let (fit, Findings { diagnostics, sources }) = match sample {
        Ok(Sample { fit, findings }) => (Some(fit), findings),
        Err(Error::Model(findings)) => (None, findings),
        Err(error) => return Err(error.into()),
    };
    Ok((model, RunOutcome { diagnostics, fit }, sources))
}

pub fn run(arguments: Arguments) -> Outcome {
    let Arguments { model, inputs, options, presentation } = arguments;
    let console = Console::new();
    let model = console.loader(inputs.loader(model), options)?.load();
    if let Ok(model) = &model {
        let outputs = model.saved_variables().chain([stan_posterior::statistic::LOG_DENSITY]);
        presentation.check_variables(&outputs.collect::<Vec<_>>(), model.labels())?;
    }

    let sampled = console.with_bars(|progress| sample(model, &presentation.probs, progress));
    let (model, outcome, sources) = sampled?;
    let described = model.as_ref().and_then(Model::for_report);
    let verdict = presentation.show(&outcome, &sources, described, stan_diagnostic_formats::text);
    // The process is about to end, which frees everything at once.
    std::mem::forget((outcome, model));
    verdict
}
