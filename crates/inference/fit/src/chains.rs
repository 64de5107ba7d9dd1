//! Warming up and drawing the chains in parallel.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use rand::SeedableRng;
use rayon::prelude::*;
use stan_coordinates::Mapping;
use stan_density::{Failure, Stopped};
use stan_engine::{Model, Rng};
use stan_nuts::{Chain, Crossings, Modes, Survey, Transition};
use stan_posterior::csv::{Header, Sampling};
use stan_posterior::{Fingerprints, Provenance, Successive};

use crate::columns::Columns;
use crate::coordinates::{self, in_coordinates, own_position};
use crate::output::ChainFile;
use crate::prolong::halve;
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
    /// Draws beyond those that were asked for, where the run is prolonged.
    extra: AtomicUsize,
}

impl Counter {
    pub fn read(&self, id: u32, draws: usize) -> Progress {
        let (done, warmup) =
            (self.done.load(Ordering::Relaxed), self.warmup.load(Ordering::Relaxed));
        let total = warmup + draws + self.extra.load(Ordering::Relaxed);
        Progress { id, done, total, is_warming_up: done < warmup }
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
    /// From the chain's coordinates to the model's, where they differ.
    pub mapping: Option<Mapping>,
    pub crossings: Crossings,
    /// Of every transition after warm-up, and not only of those that are kept.
    pub energies: Successive,
    /// For generated quantities.
    random: Rng,
    pub warmup_seconds: f64,
    sampling_seconds: f64,
    recorder: Option<Box<dyn Recorder + 'a>>,
}

/// Gives the chains with their draws, and the modes that warm-up found.
pub fn sample<'a>(
    setup: &Setup<'a>,
    slots: Vec<ChainSlot<'a>>,
) -> Result<(Vec<Runner<'a>>, Modes), FileError> {
    let start = |slot| {
        let mut runner = Runner::new(setup, slot);
        if setup.job.control.is_none() {
            runner.chain.iter_mut().for_each(Chain::pause_after_pilot);
        }
        runner.warm_up();
        runner
    };
    let mut runners: Vec<Runner> = slots.into_par_iter().with_max_len(1).map(start).collect();
    // Whatever stops warm-up has set the halt.
    let modes = finish_warmup(setup, &mut runners).unwrap_or_default();
    in_each(setup, &mut runners, |runner| runner.draw_all(setup, &modes))?;
    Ok((runners, modes))
}

/// Runs the chains as far again, and keeps every second draw.
pub fn prolong(setup: &Setup, runners: &mut [Runner], modes: &Modes) -> Result<(), FileError> {
    in_each(setup, runners, |runner| runner.prolong(setup, modes))
}

fn in_each(
    setup: &Setup,
    runners: &mut [Runner],
    work: impl Fn(&mut Runner) -> std::io::Result<()> + Sync,
) -> Result<(), FileError> {
    runners.par_iter_mut().with_max_len(1).try_for_each(|runner| {
        work(runner).map_err(|error| {
            setup.halt.failed.store(true, Ordering::Relaxed);
            match &runner.slot.file {
                Some(file) => FileError::new("write", &file.path, &error),
                None => FileError(error.to_string()),
            }
        })
    })
}

fn finish_warmup(setup: &Setup, runners: &mut [Runner]) -> Result<Modes, Stopped> {
    if !setup.job.has_sampler() {
        return Ok(Modes::default());
    }
    review_until_settled(setup, runners)?;
    let mut aside = coordinates::set_aside(runners)?;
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
        // Coordinates that suit one mode need not suit another.
        if !aside.is_empty() {
            runners.iter_mut().flat_map(|runner| &mut runner.chain).for_each(Chain::begin_again);
        }
        warm_up(runners);
        review_until_settled(setup, runners)?;
        aside = coordinates::set_aside(runners)?;
    }
    let chains = runners.iter_mut().filter_map(|runner| runner.chain.as_mut());
    if chains.map(Chain::spend_remaining_warmup).filter(|&has_more| has_more).count() > 0 {
        warm_up(runners);
        review_until_settled(setup, runners)?;
    }
    let modes = with_chains(runners, |chains, search| survey.modes(chains, search));
    coordinates::take_up(runners, aside);
    modes
}

fn warm_up(runners: &mut [Runner]) {
    runners.par_iter_mut().with_max_len(1).for_each(Runner::warm_up);
}

fn review_until_settled(setup: &Setup, runners: &mut [Runner]) -> Result<(), Stopped> {
    let is_paused = |runner: &Runner| runner.chain.as_ref().is_some_and(Chain::is_paused);
    if !setup.halt.is_set() && runners.iter().all(is_paused) {
        coordinates::choose(setup, runners, warm_up)?;
    }
    while !setup.halt.is_set() {
        if !with_chains(runners, |chains, _| stan_nuts::review(chains)) {
            return Ok(());
        }
        warm_up(runners);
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
        let mut random = Rng::seed_from_u64(job.seed());
        random.set_stream(GENERATING_STREAMS + u64::from(slot.id));
        Runner {
            chain: job.has_sampler().then(|| job.chain(slot.id)),
            recorder: job.control.map(|control| (control.recorder)(model, slot.id)),
            target: Target::new(model, job.start_of(slot.id), halt, "sampling"),
            slot,
            mapping: None,
            crossings: Crossings::default(),
            energies: Successive::default(),
            random,
            warmup_seconds: 0.0,
            sampling_seconds: 0.0,
        }
    }

    fn warm_up(&mut self) {
        if let Some(chain) = &mut self.chain {
            let (counter, started) = (self.slot.counter, Instant::now());
            counter.plan_warmup(chain.warmup() + chain.pending_warmup());
            // A chain that stops has set the halt, and its target knows why.
            let _ = in_coordinates(&mut self.mapping, &mut self.target, |density| {
                chain.warm_up(density, &mut |chain, transition| {
                    self.recorder.iter_mut().for_each(|it| it.warming_up(chain, transition));
                    counter.advance();
                })
            });
            self.warmup_seconds += started.elapsed().as_secs_f64();
        }
    }

    fn draw_all(&mut self, setup: &Setup, modes: &Modes) -> std::io::Result<()> {
        if setup.halt.is_set() {
            return Ok(());
        }
        let options = setup.job.options;
        self.start_file(setup)?;
        if let (Some(recorder), Some(chain)) = (&mut self.recorder, &self.chain) {
            recorder.adapted(chain)?;
        }
        self.target.worker.count_rejections();
        if options.chain_ids().next() == Some(self.slot.id) {
            self.target.worker.compare_soon();
        }
        self.draw(options.draws(), setup, modes)
    }

    fn prolong(&mut self, setup: &Setup, modes: &Modes) -> std::io::Result<()> {
        let Columns { held, saved, .. } = *setup.columns;
        halve(&mut self.slot.values, held);
        self.chain.iter_mut().for_each(Chain::double_transitions);
        self.slot.file.as_mut().map_or(Ok(()), ChainFile::clear)?;
        self.start_file(setup)?;
        if let Some(file) = &mut self.slot.file {
            self.slot.values.chunks_exact(held).try_for_each(|draw| file.draw(&draw[..saved]))?;
        }
        let missing = setup.job.options.draws() - self.slot.values.len() / held;
        self.slot.counter.extra.fetch_add(missing, Ordering::Relaxed);
        self.draw(missing, setup, modes)
    }

    /// Takes so many draws, before thinning, and finishes the file.
    fn draw(&mut self, count: usize, setup: &Setup, modes: &Modes) -> std::io::Result<()> {
        let (options, started, mut skips) = (setup.job.options, Instant::now(), 0);
        for iteration in 0..count {
            let exact = setup.job.exact_draw(self.slot.id, iteration);
            let transition = match &mut self.chain {
                Some(chain) => in_coordinates(&mut self.mapping, &mut self.target, |density| {
                    chain.draw(density).ok()
                }),
                None if setup.halt.is_set() => None,
                None => {
                    let log_density = exact.map_or(0.0, |draw| draw.log_density);
                    Some(Transition { log_density, ..Transition::default() })
                }
            };
            let Some(transition) = transition else { break };
            if let Some(chain) = &self.chain {
                modes.observe(
                    || own_position(&mut self.mapping, chain.position()).0,
                    &mut self.crossings,
                );
                self.energies.extend(chain.energies().iter().copied());
            }
            if skips == 0 {
                let point = exact.map_or(&[][..], |draw| &draw.point);
                let Some(start) = self.keep(&transition, point, setup) else {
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
        self.sampling_seconds += started.elapsed().as_secs_f64();
        let phases = [("Warm-up", self.warmup_seconds), ("Sampling", self.sampling_seconds)];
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
    fn keep(&mut self, transition: &Transition, point: &[f64], setup: &Setup) -> Option<usize> {
        let values = &mut self.slot.values;
        let start = values.len();
        let position = self.chain.as_ref().map_or(point, Chain::position);
        let (position, log_determinant) = own_position(&mut self.mapping, position);
        values.extend([transition.log_density - log_determinant, transition.acceptance]);
        if let Some(chain) = &self.chain {
            values.extend(transition.dynamics(chain.step_size()));
        }
        let statistics = values.len();
        values.resize(statistics + setup.model.column_count(), f64::NAN);
        let outcome =
            self.target.worker.values(position, &mut self.random, &mut values[statistics..]);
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
            standardised: self.mapping.as_ref().map_or(0, |it| it.coordinates().standardised()),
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
