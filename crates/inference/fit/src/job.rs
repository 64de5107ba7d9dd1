//! What a run is asked to do, and how it talks to its caller.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Instant;

use stan_data::DataFile;
use stan_diagnostics::Source;
use stan_engine::{Model, PriorDraw};
use stan_posterior::{Labels, Method};
use stan_run_options::{Adaptation, RunOptions};

use crate::{Approximation, Control};

#[derive(Clone)]
pub struct Job<'a> {
    pub model: &'a Model,
    pub draws_from: DrawsFrom<'a>,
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
    pub control: Option<&'a Control<'a>>,
    /// The quantiles to summarise.
    pub probabilities: &'a [f64],
    /// Setting it ends the run, which then reports the draws that it has.
    pub cancel: Arc<AtomicBool>,
    /// When the caller began to load the model.
    pub started: Instant,
}

/// What the job's model describes.
#[derive(Clone, Copy)]
pub enum DrawsFrom<'a> {
    Posterior,
    Prior,
    /// The prior, from which each chain's kept draws have been made already.
    ExactPrior(&'a [Vec<PriorDraw>]),
    /// In one file of draws. Each of Pathfinder's paths may have its own start.
    Approximation(&'a Approximation, &'a [Start]),
}

/// Where the chains start, with any file already read.
#[derive(Clone, Default)]
pub enum Start {
    /// Within 2 of zero on the unconstrained scale, or nearer where that fails.
    #[default]
    Usual,
    Radius(f64),
    /// Constrained values for some or all of the parameters.
    File(Arc<DataFile>),
    /// A draw of Pathfinder, along a path of its own from a usual start.
    Pathfinder,
}

impl Job<'_> {
    pub(crate) fn seed(&self) -> u64 {
        self.options.seed.unwrap_or(self.model.settings().seed)
    }

    pub(crate) fn method(&self) -> Method {
        match self.draws_from {
            DrawsFrom::Posterior => Method::Sample,
            DrawsFrom::Prior => Method::Prior,
            DrawsFrom::ExactPrior(_) => Method::ExactPrior,
            DrawsFrom::Approximation(approximation, _) => approximation.method(),
        }
    }

    pub(crate) fn approximation(&self) -> Option<&Approximation> {
        if let DrawsFrom::Approximation(it, _) = self.draws_from { Some(it) } else { None }
    }

    /// Whether there is anything for Markov chains to do.
    pub(crate) fn has_sampler(&self) -> bool {
        self.model.dimension() > 0 && self.method().has_chains()
    }

    /// The draw that stands in for a chain's iteration.
    pub(crate) fn exact_draw(&self, chain: u32, iteration: usize) -> Option<&PriorDraw> {
        let DrawsFrom::ExactPrior(chains) = self.draws_from else { return None };
        Some(&chains[self.position_of(chain)][iteration / self.options.thin()])
    }

    pub(crate) fn chain(&self, id: u32) -> stan_nuts::Chain {
        let (dimension, seed) = (self.model.dimension(), self.seed());
        let mut chain = stan_nuts::Chain::new(dimension, self.sampler(), seed, id.into());
        let Some(control) = self.control else { return chain };
        if let Some(tuning) = control.tunings.get(self.position_of(id)) {
            chain.follow(tuning.clone());
        }
        if control.keeps_momenta {
            chain.keep_momenta();
        }
        self.options.warmup.into_iter().for_each(|warmup| chain.limit_warmup(warmup));
        chain
    }

    pub(crate) fn start_of(&self, id: u32) -> &Start {
        self.control.map_or(&self.start, |control| &control.starts[self.position_of(id)])
    }

    fn position_of(&self, chain: u32) -> usize {
        (chain - self.options.chain_ids().start) as usize
    }

    pub(crate) fn sampler(&self) -> stan_nuts::NutsSettings {
        let (options, usual) = (self.options, stan_nuts::NutsSettings::default());
        let has_room = |warmup: &usize| {
            self.control.is_some()
                && options.adaptation != Some(Adaptation::Stan)
                && *warmup >= usual.planned_warmup()
        };
        stan_nuts::NutsSettings {
            adaptation: match options.adaptation.unwrap_or_default() {
                Adaptation::Fisher => stan_nuts::Adaptation::Fisher,
                Adaptation::Stan => stan_nuts::Adaptation::Stan,
            },
            warmup: options.warmup.filter(|warmup| !has_room(warmup)),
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
