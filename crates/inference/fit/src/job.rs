//! What a run is asked to do, and how it talks to its caller.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Instant;

use stan_data::DataFile;
use stan_diagnostics::Source;
use stan_engine::Model;
use stan_posterior::Labels;
use stan_run_options::{Adaptation, RunOptions};

pub struct Job<'a> {
    pub model: &'a Model,
    /// Names the files of draws.
    pub name: &'a str,
    pub labels: &'a Labels,
    /// The program and then its includes, to be saved with the draws.
    pub sources: &'a [Source],
    /// Variables whose summaries the caller needs even if they are not saved.
    pub checked: &'a [&'a str],
    /// Free of mistakes. The seed is that of the model where they have none.
    pub options: &'a RunOptions,
    pub start: Start,
    /// The quantiles to summarise.
    pub probabilities: &'a [f64],
    /// Setting it ends the run, which then reports the draws that it has.
    pub cancel: Arc<AtomicBool>,
    /// When the caller began to load the model.
    pub started: Instant,
}

/// Where the chains start, with any file already read.
#[derive(Default)]
pub enum Start {
    /// Within 2 of zero on the unconstrained scale, or nearer where that fails.
    #[default]
    Usual,
    Radius(f64),
    /// Constrained values for some or all of the parameters.
    File(DataFile),
}

impl Job<'_> {
    pub(crate) fn seed(&self) -> u64 {
        self.options.seed.unwrap_or(self.model.settings().seed)
    }

    pub(crate) fn sampler(&self) -> stan_nuts::NutsSettings {
        let (options, usual) = (self.options, stan_nuts::NutsSettings::default());
        stan_nuts::NutsSettings {
            adaptation: match options.adaptation.unwrap_or_default() {
                Adaptation::Fisher => stan_nuts::Adaptation::Fisher,
                Adaptation::Stan => stan_nuts::Adaptation::Stan,
            },
            warmup: options.warmup,
            acceptance: options.adapt_delta,
            max_depth: options.max_treedepth.map_or(usual.max_depth, |depth| depth as u32),
        }
    }
}

/// How far one chain has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Progress {
    pub id: u32,
    /// Iterations, warm-up included.
    pub done: usize,
    /// It grows where warm-up is extended.
    pub total: usize,
    pub is_warming_up: bool,
}
