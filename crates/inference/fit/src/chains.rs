//! Warming up and drawing the chains in parallel.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use rand::SeedableRng;
use rayon::prelude::*;
use stan_density::{Failure, Stopped};
use stan_engine::{Model, Rng};
use stan_nuts::{Chain, Crossings, Modes, Survey, Transition};
use stan_posterior::csv::{Header, Sampling};
use stan_posterior::{Fingerprints, Provenance, Successive};

use crate::columns::Columns;
use crate::output::ChainFile;
use crate::search::Search;
use crate::target::{Halt, Target};
use crate::{FileError, Job, Progress, Recorder, Start};

/// Sets the streams of generated quantities apart from the sampler's.
pub const GENERATING_STREAMS: u64 = 1 << 32;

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

    pub fn plan_warmup(&self, iterations: usize) {
        self.warmup.store(iterations, Ordering::Relaxed);
    }

    /// However few of the planned iterations it took.
    pub fn end_warmup(&self) {
        self.plan_warmup(self.done.load(Ordering::Relaxed));
    }

    pub fn advance(&self) {
        self.done.store(self.done.load(Ordering::Relaxed) + 1, Ordering::Relaxed);
    }
}

/// What all chains share.
pub struct Setup<'a> {
    pub model: &'a Model,
    pub job: &'a Job<'a>,
    pub columns: &'a Columns,
    /// Of the held columns.
    pub names: &'a [String],
    pub provenance: &'a Provenance,
    pub observations: &'a Fingerprints,
    pub halt: Halt<'a>,
}

/// What a chain is given before it starts.
pub struct ChainSlot<'a> {
    pub id: u32,
    pub counter: &'a Counter,
    /// Empty, with room for every draw.
    pub values: Vec<f64>,
    pub file: Option<ChainFile>,
}

#[repr(align(128))]
pub struct Runner<'a> {
    pub slot: ChainSlot<'a>,
    pub target: Target<'a>,
    /// Absent where the model has no parameters, or the draws are exact.
    pub chain: Option<Chain>,
    pub crossings: Crossings,
    /// Of every transition after warm-up, and not only of those that are kept.
    pub energies: Successive,
    warmup_seconds: f64,
    recorder: Option<Box<dyn Recorder + 'a>>,
}

/// Gives the chains with their draws, and the modes that warm-up found.
pub fn sample<'a>(
    setup: &Setup<'a>,
    slots: Vec<ChainSlot<'a>>,
) -> Result<(Vec<Runner<'a>>, Modes), FileError> {
    let start = |slot| {
        let mut runner = Runner::new(setup, slot);
        runner.warm_up();
        runner
    };
    let mut runners: Vec<Runner> = slots.into_par_iter().with_max_len(1).map(start).collect();
    // Whatever stops warm-up has set the halt.
    let modes = finish_warmup(setup, &mut runners).unwrap_or_default();
    runners.par_iter_mut().with_max_len(1).try_for_each(|runner| {
        runner.draw_all(setup, &modes).map_err(|error| {
            setup.halt.failed.store(true, Ordering::Relaxed);
            match &runner.slot.file {
                Some(file) => FileError::new("write", &file.path, &error),
                None => FileError(error.to_string()),
            }
        })
    })?;
    Ok((runners, modes))
}

fn finish_warmup(setup: &Setup, runners: &mut [Runner]) -> Result<Modes, Stopped> {
    if !setup.job.has_sampler() {
        return Ok(Modes::default());
    }
    review_until_settled(setup, runners)?;
    let count = runners.len();
    runners.par_iter_mut().with_max_len(1).try_for_each(|runner| {
        let search = &mut Search::new(&mut runner.target);
        runner.chain.as_mut().map_or(Ok(()), |chain| chain.seek_summits(search, count))
    })?;
    let survey = with_chains(runners, |chains, search| Survey::new(chains, search))?;
    // A start of the user's own may be meant to keep the chains away from another mode.
    if matches!(setup.job.start, Start::Usual | Start::Pathfinder)
        && with_chains(runners, |chains, _| survey.move_stranded(chains))
    {
        runners.par_iter_mut().with_max_len(1).for_each(Runner::warm_up);
        review_until_settled(setup, runners)?;
    }
    let chains = runners.iter_mut().filter_map(|runner| runner.chain.as_mut());
    if chains.map(Chain::spend_remaining_warmup).filter(|&has_more| has_more).count() > 0 {
        runners.par_iter_mut().with_max_len(1).for_each(Runner::warm_up);
        review_until_settled(setup, runners)?;
    }
    with_chains(runners, |chains, search| survey.modes(chains, search))
}

fn review_until_settled(setup: &Setup, runners: &mut [Runner]) -> Result<(), Stopped> {
    while !setup.halt.is_set() {
        if !with_chains(runners, |chains, _| stan_nuts::review(chains)) {
            return Ok(());
        }
        runners.par_iter_mut().with_max_len(1).for_each(Runner::warm_up);
    }
    Err(Stopped)
}

/// Lends all the chains at once, with the first one's density.
fn with_chains<T>(
    runners: &mut [Runner],
    work: impl FnOnce(&mut [&mut Chain], &mut Search) -> T,
) -> T {
    let parts = runners.iter_mut().filter_map(|one| Some((one.chain.as_mut()?, &mut one.target)));
    let (mut chains, mut targets): (Vec<_>, Vec<_>) = parts.unzip();
    work(&mut chains, &mut Search::new(targets.swap_remove(0)))
}

impl<'a> Runner<'a> {
    fn new(&Setup { model, job, halt, .. }: &Setup<'a>, slot: ChainSlot<'a>) -> Runner<'a> {
        Runner {
            chain: job.has_sampler().then(|| job.chain(slot.id)),
            recorder: job.control.map(|control| (control.recorder)(model, slot.id)),
            target: Target::new(model, job.start_of(slot.id), halt, "sampling"),
            slot,
            crossings: Crossings::default(),
            energies: Successive::default(),
            warmup_seconds: 0.0,
        }
    }

    fn warm_up(&mut self) {
        if let Some(chain) = &mut self.chain {
            let (counter, started) = (self.slot.counter, Instant::now());
            counter.plan_warmup(chain.warmup() + chain.pending_warmup());
            // A chain that stops has set the halt, and its target knows why.
            let _ = chain.warm_up(&mut self.target, &mut |chain, transition| {
                self.recorder.iter_mut().for_each(|it| it.warming_up(chain, transition));
                counter.advance();
            });
            self.warmup_seconds += started.elapsed().as_secs_f64();
        }
    }

    fn draw_all(&mut self, setup: &Setup, modes: &Modes) -> std::io::Result<()> {
        if setup.halt.is_set() {
            return Ok(());
        }
        let (options, started) = (setup.job.options, Instant::now());
        self.start_file(setup)?;
        if let (Some(recorder), Some(chain)) = (&mut self.recorder, &self.chain) {
            recorder.adapted(chain)?;
        }
        let mut random = Rng::seed_from_u64(setup.job.seed());
        random.set_stream(GENERATING_STREAMS + u64::from(self.slot.id));
        self.target.worker.count_rejections();
        if options.chain_ids().next() == Some(self.slot.id) {
            self.target.worker.compare_soon();
        }
        let mut skips = 0;
        for iteration in 0..options.draws() {
            let exact = setup.job.exact_draw(self.slot.id, iteration);
            let transition = match &mut self.chain {
                Some(chain) => chain.draw(&mut self.target).ok(),
                None if setup.halt.is_set() => None,
                None => {
                    let log_density = exact.map_or(0.0, |draw| draw.log_density);
                    Some(Transition { log_density, ..Transition::default() })
                }
            };
            let Some(transition) = transition else { break };
            if let Some(chain) = &self.chain {
                modes.observe(chain.position(), &mut self.crossings);
                self.energies.extend(chain.energies().iter().copied());
            }
            if skips == 0 {
                let point = exact.map_or(&[][..], |draw| &draw.point);
                let Some(start) = self.keep(&transition, point, setup, &mut random) else {
                    break;
                };
                self.record(Some(start))?;
                let model_start = self.slot.values.len() - setup.model.column_count();
                setup.columns.select(&mut self.slot.values, model_start);
                if let Some(file) = &mut self.slot.file {
                    file.draw(&self.slot.values[start..][..setup.columns.saved])?;
                }
                skips = options.thin();
            } else {
                self.record(None)?;
            }
            skips -= 1;
            self.slot.counter.advance();
        }
        let seconds = started.elapsed().as_secs_f64();
        let phases = [("Warm-up", self.warmup_seconds), ("Sampling", seconds)];
        self.recorder.as_mut().map_or(Ok(()), |recorder| recorder.finish(&phases))?;
        self.slot.file.as_mut().map_or(Ok(()), |file| file.finish(&phases))
    }

    /// `start` is where the draw begins among the values, if it is kept.
    fn record(&mut self, start: Option<usize>) -> std::io::Result<()> {
        let (Some(recorder), Some(chain)) = (&mut self.recorder, &self.chain) else {
            return Ok(());
        };
        recorder.drawn(chain, start.map(|start| &self.slot.values[start..]))
    }

    /// Appends the chain's state to its draws and says where it starts, unless the run must stop.
    /// `point` serves where there is no chain.
    fn keep(
        &mut self,
        transition: &Transition,
        point: &[f64],
        setup: &Setup,
        random: &mut Rng,
    ) -> Option<usize> {
        let values = &mut self.slot.values;
        let start = values.len();
        values.extend([transition.log_density, transition.acceptance]);
        if let Some(chain) = &self.chain {
            values.extend(transition.dynamics(chain.step_size()));
        }
        let statistics = values.len();
        values.resize(statistics + setup.model.column_count(), f64::NAN);
        let position = self.chain.as_ref().map_or(point, Chain::position);
        let outcome = self.target.worker.values(position, random, &mut values[statistics..]);
        if outcome.is_err_and(|stop| self.target.failure(stop) == Failure::Fatal) {
            values.truncate(start);
            return None;
        }
        Some(start)
    }

    fn start_file(&mut self, setup: &Setup) -> std::io::Result<()> {
        let (job, options, chain) = (setup.job, setup.job.options, self.chain.as_ref());
        let Some(file) = &mut self.slot.file else { return Ok(()) };
        let sampling = Sampling {
            method: job.method(),
            // Readers that join chains insist on one length, though a chain may have had more.
            warmup: job.sampler().planned_warmup(),
            draws: options.draws(),
            thin: options.thin(),
            warmup_done: chain.map_or(0, Chain::warmup),
            transitions_per_draw: chain.map_or(1, Chain::transitions),
            max_depth: job.sampler().max_depth,
            acceptance: chain.map_or(0.8, Chain::acceptance),
            step_size: chain.map_or(0.0, Chain::step_size),
            metric_shape: chain.map_or("diagonal", Chain::metric_shape),
            variances: &chain.map_or(Vec::new(), Chain::variances),
        };
        file.start(&Header {
            model: job.name,
            names: &setup.names[..setup.columns.saved],
            chain: self.slot.id,
            seed: job.seed(),
            observations: setup.observations,
            labels: job.labels,
            provenance: setup.provenance,
            inference: sampling.inference(),
        })
    }
}
