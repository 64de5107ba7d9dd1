//! `stan-ls run`: sampling from a model at a terminal.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use indicatif::{MultiProgress, ProgressBar, ProgressStyle};
use stan_diagnostics::Sources;
use stan_fit::RunOutcome;
use stan_ls::{Error, Findings, Model, Progress, RunOptions, Sample};

use super::summary::Presentation;
use crate::inputs::Inputs;
use crate::outcome::{Misuse, Outcome};
use crate::terminal::remark;

/// A run shorter than this shows no progress bars.
const PATIENCE: Duration = Duration::from_millis(500);
/// The status of a process that Ctrl-C has ended.
const INTERRUPTED: i32 = 130;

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

/// The first Ctrl-C sets the flag, and a second ends the process.
fn cancel_on_interrupt() -> Arc<AtomicBool> {
    let cancel = Arc::new(AtomicBool::new(false));
    let flag = cancel.clone();
    // Without a handler, Ctrl-C simply ends the process.
    let _ = ctrlc::set_handler(move || {
        if flag.swap(true, Ordering::Relaxed) {
            std::process::exit(INTERRUPTED);
        }
    });
    cancel
}

fn draw_bars(display: &MultiProgress, bars: &mut Vec<ProgressBar>, chains: &[Progress]) {
    let template = "{prefix} {msg:8} {bar:30} {pos}/{len} {elapsed}";
    let style = ProgressStyle::with_template(template).expect("the template is valid");
    bars.resize_with(chains.len(), || {
        display.add(ProgressBar::no_length().with_style(style.clone()))
    });
    for (bar, chain) in bars.iter().zip(chains) {
        bar.set_prefix(format!("chain {}", chain.id));
        bar.set_message(if chain.is_warming_up { "warm-up" } else { "sampling" });
        bar.set_length(chain.total as u64);
        bar.set_position(chain.done as u64);
    }
}

pub fn run(arguments: Arguments) -> Outcome {
    let started = Instant::now();
    let Arguments { model, inputs, options, presentation } = arguments;
    if let Some(wrong) = options.mistakes().next() {
        return Err(Misuse::new(format!("--{} must {}", wrong.name, wrong.requirement)));
    }
    let (display, mut bars) = (MultiProgress::new(), Vec::new());
    let printer = display.clone();
    let loader = inputs.loader(model).options(options).cancel_with(cancel_on_interrupt());
    let model = loader.on_print(move |line| printer.suspend(|| remark(line))).load();
    if let Ok(model) = &model {
        let outputs = model.saved_variables().chain([stan_posterior::statistic::LOG_DENSITY]);
        presentation.check_variables(&outputs.collect::<Vec<_>>(), model.labels())?;
    }

    let sampled = sample(model, &presentation.probs, &mut |chains| {
        if started.elapsed() > PATIENCE {
            draw_bars(&display, &mut bars, chains);
        }
    });
    bars.iter().for_each(ProgressBar::finish_and_clear);
    let (model, outcome, sources) = sampled?;
    let described = model.as_ref().and_then(Model::for_report);
    let verdict = presentation.show(&outcome, &sources, described, stan_diagnostic_formats::text);
    // The process is about to end, which frees everything at once.
    std::mem::forget((outcome, model));
    verdict
}
