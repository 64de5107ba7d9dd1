//! `stan-ls run`: sampling from a model at a terminal.

use std::path::PathBuf;

use stan_assess::plots::Plots;
use stan_diagnostics::Sources;
use stan_fit::RunOutcome;
use stan_html_report::Checks;
use stan_ls::{Approximate, Approximated, Error, Findings, Model, Progress, RunOptions, Sample};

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
    /// Leave the observations out: draw from the prior, and predict from it
    #[arg(long)]
    prior: bool,
    /// Draw from an approximation, which is quick and may be wrong, in place of Markov chains
    #[arg(long, value_name = "METHOD", value_enum)]
    #[arg(conflicts_with_all = ["prior", "warmup", "thin", "adaptation", "adapt_delta", "max_treedepth"])]
    approximate: Option<Approximate>,
    #[command(flatten)]
    options: RunOptions,
    #[command(flatten)]
    presentation: Presentation,
}

/// Where a run's draws come from.
#[derive(Clone, Copy)]
pub enum Source {
    Posterior,
    Prior,
    Approximation(Approximate),
}

/// Samples from a model, if it has loaded. Its own errors are among the outcome's diagnostics.
pub fn sample(
    model: Result<Model, Error>,
    source: Source,
    probabilities: &[f64],
    progress: &mut dyn FnMut(&[Progress]),
) -> Result<(Option<Model>, RunOutcome, Sources), Misuse> {
    let (sample, model) = match model {
        Ok(model) => {
            let options = RunOptions::default();
            let sample = match source {
                Source::Posterior => model.sample_with(options, probabilities, progress),
                Source::Prior => model.sample_prior(options, probabilities, progress),
                Source::Approximation(method) => model
                    .approximate(
                        options,
                        &model.usual_approximation(method),
                        &[],
                        probabilities,
                        progress,
                    )
                    .map(|Approximated { fit, findings, .. }| Sample { fit, findings }),
            };
            (sample, Some(model))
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

/// Only for draws from the prior. The run's own diagnostics say what cannot be predicted.
pub fn prior_plots(model: Option<&Model>, outcome: &RunOutcome) -> Option<Plots> {
    model?.prior_plots(outcome.fit.as_ref().filter(|fit| fit.draws.method.is_prior())?).ok()
}

pub fn run(arguments: Arguments) -> Outcome {
    let Arguments { model, inputs, prior, approximate, options, presentation } = arguments;
    if options.chains.is_some() && approximate.is_some_and(|it| it != Approximate::Pathfinder) {
        return Err(Misuse::new(
            "--chains gives Pathfinder's paths, and this approximation has none",
        ));
    }
    let usual = if prior { Source::Prior } else { Source::Posterior };
    let source = approximate.map_or(usual, Source::Approximation);
    let console = Console::new();
    let loader = console.loader(inputs.loader(model), options)?;
    let model = if prior { loader.outcomes_optional() } else { loader }.load();
    if let Ok(model) = &model {
        let outputs = model.saved_variables().chain([stan_posterior::statistic::LOG_DENSITY]);
        presentation.check_variables(&outputs.collect::<Vec<_>>(), model.labels())?;
    }

    let sampled =
        console.with_bars(|progress| sample(model, source, &presentation.probs, progress));
    let (model, outcome, sources) = sampled?;
    let described = model.as_ref().and_then(Model::for_report);
    let plots = prior_plots(model.as_ref().filter(|_| presentation.has_report()), &outcome);
    let checks = plots.as_ref().map(Checks::Prior);
    let verdict =
        presentation.show(&outcome, &sources, (described, checks), stan_diagnostic_formats::text);
    // The process is about to end, which frees everything at once.
    std::mem::forget((outcome, model));
    verdict
}
