//! Warming up and drawing the chains in parallel.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use rand::SeedableRng;
use rayon::prelude::*;
use stan_engine::{Model, Rng};
use stan_nuts::{Chain, Failure, Transition};
use stan_posterior::csv::{Header, Sampling};
use stan_posterior::{Observations, statistic};

use crate::output::ChainFile;
use crate::target::{Halt, Target};
use crate::{FileError, Job, Progress};

/// Sets the streams of generated quantities apart from the sampler's.
const GENERATING_STREAMS: u64 = 1 << 32;

/// One chain's progress, on cache lines of its own.
#[derive(Default)]
#[repr(align(128))]
pub struct Counter {
    done: AtomicUsize,
    warmup: AtomicUsize,
}

impl Counter {
    pub fn read(&self, id: u32, draws: usize) -> Progress {
        let (done, warmup) =
            (self.done.load(Ordering::Relaxed), self.warmup.load(Ordering::Relaxed));
        Progress { id, done, total: warmup + draws, is_warming_up: done < warmup }
    }

    fn advance(&self) {
        self.done.store(self.done.load(Ordering::Relaxed) + 1, Ordering::Relaxed);
    }
}

/// What all chains share.
pub struct Setup<'a> {
    pub model: &'a Model,
    pub job: &'a Job<'a>,
    pub names: &'a [String],
    pub observations: &'a Observations,
    pub halt: Halt<'a>,
}

/// What a chain is given before it starts.
pub struct Seat<'a> {
    pub id: u32,
    pub counter: &'a Counter,
    /// Empty, with room for every draw.
    pub values: Vec<f64>,
    pub file: Option<ChainFile>,
}

#[repr(align(128))]
pub struct Runner<'a> {
    pub seat: Seat<'a>,
    pub target: Target<'a>,
    /// Absent where the model has no parameters.
    pub chain: Option<Chain>,
    warmup_seconds: f64,
}

/// The sampler's columns for a model: Stan writes only two where there is nothing to sample.
pub fn statistics(model: &Model) -> &'static [&'static str] {
    if model.dimension() == 0 { &statistic::ALL[..2] } else { &statistic::ALL }
}

pub fn sample<'a>(setup: &Setup<'a>, seats: Vec<Seat<'a>>) -> Result<Vec<Runner<'a>>, FileError> {
    let start = |seat| Runner::new(setup, seat).warmed_up();
    let mut runners: Vec<Runner> = seats.into_par_iter().with_max_len(1).map(start).collect();
    while !setup.halt.is_set() && needs_more_warmup(&mut runners) {
        runners = runners.into_par_iter().with_max_len(1).map(Runner::warmed_up).collect();
    }
    runners.par_iter_mut().with_max_len(1).try_for_each(|runner| {
        runner.draw_all(setup).map_err(|error| {
            setup.halt.failed.store(true, Ordering::Relaxed);
            let path = runner.seat.file.as_ref().map(|file| file.path.clone());
            FileError::new("write", &path.unwrap_or_default(), &error)
        })
    })?;
    Ok(runners)
}

fn needs_more_warmup(runners: &mut [Runner]) -> bool {
    let mut chains: Vec<_> =
        runners.iter_mut().filter_map(|runner| runner.chain.as_mut()).collect();
    !chains.is_empty() && stan_nuts::review(&mut chains)
}

impl<'a> Runner<'a> {
    fn new(&Setup { model, job, halt, .. }: &Setup<'a>, seat: Seat<'a>) -> Runner<'a> {
        let chain = || Chain::new(model.dimension(), job.sampler(), job.seed(), seat.id.into());
        Runner {
            chain: (model.dimension() > 0).then(chain),
            target: Target {
                model,
                worker: model.worker(),
                init: &job.start,
                halt,
                errors: Vec::new(),
            },
            seat,
            warmup_seconds: 0.0,
        }
    }

    fn warmed_up(mut self) -> Self {
        if let Some(chain) = &mut self.chain {
            let (counter, started) = (self.seat.counter, Instant::now());
            counter.warmup.store(chain.warmup() + chain.pending_warmup(), Ordering::Relaxed);
            // A chain that stops has set the halt, and its target knows why.
            let _ = chain.warm_up(&mut self.target, &mut || counter.advance());
            self.warmup_seconds += started.elapsed().as_secs_f64();
        }
        self
    }

    fn draw_all(&mut self, setup: &Setup) -> std::io::Result<()> {
        if setup.halt.is_set() {
            return Ok(());
        }
        let (options, started) = (setup.job.options, Instant::now());
        self.start_file(setup)?;
        let mut random = Rng::seed_from_u64(setup.job.seed());
        random.set_stream(GENERATING_STREAMS + u64::from(self.seat.id));
        self.target.worker.count_rejections();
        if options.chain_ids().next() == Some(self.seat.id) {
            self.target.worker.compare_soon();
        }
        let mut skips = 0;
        for _ in 0..options.draws() {
            let transition = match &mut self.chain {
                Some(chain) => chain.draw(&mut self.target).ok(),
                None => Some(Transition::default()).filter(|_| !setup.halt.is_set()),
            };
            let Some(transition) = transition else { break };
            if skips == 0 {
                let Some(start) = self.keep(&transition, setup.names.len(), &mut random) else {
                    break;
                };
                if let Some(file) = &mut self.seat.file {
                    file.draw(&self.seat.values[start..])?;
                }
                skips = options.thin();
            }
            skips -= 1;
            self.seat.counter.advance();
        }
        let seconds = started.elapsed().as_secs_f64();
        let phases = [("Warm-up", self.warmup_seconds), ("Sampling", seconds)];
        self.seat.file.as_mut().map_or(Ok(()), |file| file.finish(&phases))
    }

    /// Appends the chain's state to its draws and says where it starts, unless the run must stop.
    fn keep(&mut self, transition: &Transition, width: usize, random: &mut Rng) -> Option<usize> {
        let values = &mut self.seat.values;
        let start = values.len();
        values.extend([transition.log_density, transition.acceptance]);
        if let Some(chain) = &self.chain {
            let Transition { depth, steps, divergent, energy, halvings, .. } = *transition;
            values.extend([
                chain.step_size() / f64::from(1 << halvings),
                depth.into(),
                steps.into(),
                divergent.into(),
                energy,
            ]);
        }
        let statistics = values.len();
        values.resize(start + width, f64::NAN);
        let position = self.chain.as_ref().map_or(&[][..], Chain::position);
        let outcome = self.target.worker.values(position, random, &mut values[statistics..]);
        if outcome.is_err_and(|stop| self.target.failure(stop) == Failure::Fatal) {
            values.truncate(start);
            return None;
        }
        Some(start)
    }

    fn start_file(&mut self, setup: &Setup) -> std::io::Result<()> {
        let (job, options, chain) = (setup.job, setup.job.options, self.chain.as_ref());
        let Some(file) = &mut self.seat.file else { return Ok(()) };
        let sampling = Sampling {
            // Readers that join chains insist on one length, though a chain may have had more.
            warmup: job.sampler().planned_warmup(),
            draws: options.draws(),
            thin: options.thin(),
            warmup_done: chain.map_or(0, Chain::warmup),
            transitions_per_draw: chain.map_or(1, Chain::transitions),
            max_depth: job.sampler().max_depth,
            acceptance: chain.map_or(0.8, Chain::acceptance),
            step_size: chain.map_or(0.0, Chain::step_size),
            variances: &chain.map_or(Vec::new(), Chain::variances),
        };
        file.start(&Header {
            model: job.name,
            names: setup.names,
            chain: self.seat.id,
            seed: job.seed(),
            observations: setup.observations,
            inference: sampling.inference(),
        })
    }
}
