//! What a run is asked to do, and how it talks to its caller.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Instant;

use stan_data::DataFile;
use stan_diagnostics::Sources;
use stan_posterior::USUAL_PROBABILITIES;
use stan_program::Program;

use crate::{Output, SamplerSettings};

pub struct Job<'a> {
    /// Free of errors.
    pub program: Arc<Program>,
    /// The program's files, the data file and any file of initial values. Once the data is read,
    /// its file stays among them only if a diagnostic points into it.
    pub sources: &'a mut Sources,
    /// Freed once it is read, unless the caller shares it.
    pub data: Arc<DataFile>,
    pub options: &'a Options,
    /// When the caller began to load the model.
    pub started: Instant,
}

pub struct Options {
    /// At least 1.
    pub chains: u32,
    pub first_chain_id: u32,
    /// In each chain, before thinning.
    pub draws: usize,
    /// At least 1.
    pub thin: usize,
    pub seed: u64,
    /// By default, the cores that there is work for.
    pub threads: Option<usize>,
    pub init: Init,
    pub sampler: SamplerSettings,
    pub probabilities: Vec<f64>,
    pub output: Option<Output>,
}

#[derive(Default)]
pub enum Init {
    /// Within 2 of zero on the unconstrained scale, or nearer where that fails.
    #[default]
    Usual,
    Radius(f64),
    /// Constrained values for some or all of the parameters.
    File(DataFile),
}

impl Default for Options {
    fn default() -> Options {
        Options {
            chains: 4,
            first_chain_id: 1,
            draws: 1000,
            thin: 1,
            seed: 1,
            threads: None,
            init: Init::Usual,
            sampler: SamplerSettings::default(),
            probabilities: USUAL_PROBABILITIES.to_vec(),
            output: None,
        }
    }
}

impl Options {
    pub(crate) fn kept_draws(&self) -> usize {
        self.draws.div_ceil(self.thin)
    }
}

pub struct Hooks<'a> {
    /// Receives each line that the model prints, on any thread.
    pub print: Arc<dyn Fn(&str) + Send + Sync>,
    /// Setting it ends the run, which then reports the draws that it has.
    pub cancel: Arc<AtomicBool>,
    /// Called on the caller's thread ten times a second, so never in a short run.
    pub progress: &'a mut dyn FnMut(&[Progress]),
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
