//! One chain: its start, its warm-up and its draws.

use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use stan_density::{Climb, Counted, Density, Persistence, Point, Random, Stopped, Summit};

use crate::cost::{Benefit, Choice, Costs};
use crate::history::History;
use crate::metric::Metric;
use crate::pilot::PILOT_WINDOWS;
use crate::schedule::{self, Window};
use crate::step_size::{self, RobbinsMonro, Tuner};
use crate::trajectory::Trajectory;
use crate::{Adaptation, Iterated, NutsSettings, StanTuning, Transition, fisher};

const USUAL_ACCEPTANCE: f64 = 0.8;
/// Random starts that a chain climbs from.
const STARTS: usize = 3;
/// The deepest tree in the first window. Each later one allows a level more.
const FIRST_DEPTH: u32 = 4;
/// Iterations that a step size is still worth after a small change of the metric.
const TUNED_WEIGHT: f64 = 8.0;
/// Draws that the last metric is assumed to serve. The real number would make a short run differ
/// from the start of a long one.
const USUAL_DRAWS: usize = 1000;
/// After fewer warm-up iterations, a chain may still be on its way to a mode.
const SETTLING_ITERATIONS: usize = 100;

/// How far a first warm-up has come.
#[derive(Clone, Copy)]
pub(crate) struct Stage {
    window: usize,
    /// In the history, from the window before.
    previous_draws: usize,
    /// Whether the step size is no more than a guess.
    is_guessing: bool,
}

impl Stage {
    pub const FIRST: Stage = Stage { window: 0, previous_draws: 0, is_guessing: true };
}

pub struct Chain {
    settings: NutsSettings,
    random: Random,
    /// Apart from `random`, so that looking for modes does not change the draws.
    pub(crate) search_random: Random,
    /// Where climbs have ended that may belong to other modes.
    pub(crate) summits: Vec<Point>,
    energies: Vec<f64>,
    pub(crate) trajectory: Trajectory,
    benefit: Benefit,
    pub(crate) step_size: f64,
    pub(crate) acceptance: f64,
    pub(crate) history: History,
    /// Warm-up transitions since the metric was nearly final.
    pub(crate) recent: Vec<Transition>,
    /// The warm-up still to be done.
    pub(crate) windows: Vec<Window>,
    /// Where a first warm-up is to go on from.
    pub(crate) stage: Option<Stage>,
    pub(crate) pauses: bool,
    pub(crate) needs_start: bool,
    /// Where to start, in place of a point of the density's choosing.
    given_start: Option<Vec<f64>>,
    pub(crate) transitions: u32,
    pub(crate) rounds: usize,
    pub(crate) extensions: usize,
    pub(crate) step_reductions: usize,
    pub(crate) restarts: usize,
    pub(crate) warmup: usize,
    /// The most warm-up iterations in all.
    pub(crate) budget: Option<usize>,
    pub(crate) stan: StanTuning,
    pub(crate) gradients: u64,
    drawing_gradients: u64,
}

impl Chain {
    /// Each `stream` of a seed is an independent sequence of random numbers.
    pub fn new(dimension: usize, settings: NutsSettings, seed: u64, stream: u64) -> Chain {
        let mut source = ChaCha8Rng::seed_from_u64(seed);
        source.set_stream(stream);
        Chain {
            settings,
            random: Random::from_rng(&mut source),
            search_random: Random::from_rng(&mut source),
            summits: Vec::new(),
            energies: Vec::new(),
            trajectory: Trajectory::new(dimension, settings.max_depth),
            benefit: Benefit::NONE,
            step_size: 1.0,
            acceptance: settings.acceptance.unwrap_or(USUAL_ACCEPTANCE),
            history: History { dimension, ..History::default() },
            recent: Vec::new(),
            windows: schedule::first(&settings),
            stage: None,
            pauses: false,
            needs_start: true,
            given_start: None,
            transitions: 1,
            rounds: 0,
            extensions: 0,
            step_reductions: 0,
            restarts: 0,
            warmup: 0,
            budget: None,
            stan: StanTuning::default(),
            gradients: 0,
            drawing_gradients: 0,
        }
    }

    pub fn settings(&self) -> &NutsSettings {
        &self.settings
    }

    pub fn position(&self) -> &[f64] {
        self.trajectory.position()
    }

    pub fn step_size(&self) -> f64 {
        self.step_size
    }

    /// The acceptance statistic that warm-up aimed at.
    pub fn acceptance(&self) -> f64 {
        self.acceptance
    }

    /// The diagonal of the inverse metric.
    pub fn variances(&self) -> Vec<f64> {
        self.trajectory.metric().variances()
    }

    /// The whole inverse metric, row by row.
    pub fn inverse_metric(&self) -> Vec<f64> {
        self.trajectory.metric().inverse()
    }

    /// `diagonal`, `dense` or `low_rank`.
    pub fn metric_shape(&self) -> &'static str {
        self.trajectory.metric().shape.name()
    }

    /// Of the log density, at the position.
    pub fn gradient(&self) -> &[f64] {
        self.trajectory.gradient()
    }

    /// Makes later transitions remember [`Chain::momentum`].
    pub fn keep_momenta(&mut self) {
        self.trajectory.keep_momenta();
    }

    /// At the position, where momenta are kept.
    pub fn momentum(&self) -> Option<Vec<f64>> {
        self.trajectory.momentum()
    }

    pub fn gradient_evaluations(&self) -> u64 {
        self.gradients
    }

    /// Warm-up iterations done.
    pub fn warmup(&self) -> usize {
        self.warmup
    }

    /// Warm-up iterations that the next call of `warm_up` will do.
    pub fn pending_warmup(&self) -> usize {
        self.windows.iter().map(|window| window.length).sum()
    }

    /// How often the chain was found stranded and started afresh.
    pub fn restarts(&self) -> usize {
        self.restarts
    }

    /// Transitions in each draw: more than one where warm-up found that the chains mix slowly.
    pub fn transitions(&self) -> u32 {
        self.transitions
    }

    pub fn double_transitions(&mut self) {
        self.transitions *= 2;
    }

    /// Roughly what the draws so far have cost, given the cost of a gradient.
    pub fn nanoseconds_drawing(&self, gradient: f64) -> f64 {
        let costs = Costs::of_steps(self.history.dimension, gradient);
        self.drawing_gradients as f64 * costs.step(Choice::of(self.trajectory.metric()))
    }

    /// The energy after each transition of the last draw.
    pub fn energies(&self) -> &[f64] {
        &self.energies
    }

    pub fn draw(&mut self, density: &mut dyn Density) -> Result<Transition, Stopped> {
        if self.history.count() > 0 {
            self.history = History { dimension: self.history.dimension, ..History::default() };
        }
        let mut all = self.advance(density, self.settings.max_depth)?;
        self.energies.clear();
        self.energies.push(all.energy);
        for done in 1..self.transitions {
            let next = self.advance(density, self.settings.max_depth)?;
            self.energies.push(next.energy);
            all = Transition {
                acceptance: all.acceptance
                    + (next.acceptance - all.acceptance) / f64::from(done + 1),
                depth: all.depth.max(next.depth),
                steps: all.steps.saturating_add(next.steps),
                divergent: all.divergent || next.divergent,
                halvings: all.halvings.max(next.halvings),
                energy_error: all.energy_error.max(next.energy_error),
                ..next
            };
        }
        self.drawing_gradients += u64::from(all.steps);
        Ok(all)
    }

    /// Does the pending warm-up, and calls `iterated` after each iteration.
    pub fn warm_up(
        &mut self,
        density: &mut dyn Density,
        iterated: &mut Iterated,
    ) -> Result<(), Stopped> {
        self.keep_within_budget();
        let is_fresh = std::mem::take(&mut self.needs_start);
        if is_fresh {
            self.start(density)?;
        }
        let windows = std::mem::take(&mut self.windows);
        match self.settings.adaptation {
            Adaptation::Fisher => self.adapt_by_fisher(&windows, is_fresh, density, iterated),
            Adaptation::Stan => self.adapt_as_stan(&windows, density, iterated),
        }
    }

    /// Makes the next warm-up start afresh, from the given position or a random one.
    pub(crate) fn restart(&mut self, position: Option<Vec<f64>>) {
        self.windows = schedule::first(&self.settings);
        (self.needs_start, self.given_start) = (true, position);
        self.restarts += 1;
    }

    /// Whether the history describes the region that the chain is in. It does not where the chain
    /// has all but stopped, as it does where rounding swamps the density.
    pub(crate) fn knows_its_region(&self) -> bool {
        self.warmup >= SETTLING_ITERATIONS && self.history.mixing_share() > 0.25
    }

    /// Starts a scout at the top of a summit's hill, and returns that point.
    pub(crate) fn start_from(
        &mut self,
        density: &mut dyn Density,
        summit: Point,
    ) -> Result<Point, Stopped> {
        let top = self.climb(density, summit, Persistence::ALONG_RIDGES)?;
        self.move_to(&top);
        self.needs_start = true;
        Ok(top.point)
    }

    /// Does one stage of a scout's warm-up.
    pub(crate) fn scout(
        &mut self,
        iterations: usize,
        max_depth: u32,
        density: &mut dyn Density,
    ) -> Result<(), Stopped> {
        self.settings = NutsSettings { warmup: Some(iterations), max_depth, ..self.settings };
        self.trajectory.splits = false;
        let is_fresh = std::mem::take(&mut self.needs_start);
        let windows = if is_fresh {
            self.search_step_size(density)?;
            schedule::first(&self.settings)
        } else {
            schedule::extension(iterations)
        };
        self.adapt_by_fisher(&windows, is_fresh, density, &mut |_, _| {})
    }

    fn start(&mut self, density: &mut dyn Density) -> Result<(), Stopped> {
        let summit = match self.given_start.take() {
            Some(position) => {
                let start = self.point_at(density, position)?;
                self.climb(density, start, Persistence::to_bulk(self.history.dimension))?
            }
            None if self.settings.adaptation == Adaptation::Fisher && self.pending_warmup() > 0 => {
                self.best_climb(density)?
            }
            None => Summit::at(self.random_start(density)?),
        };
        self.move_to(&summit);
        match self.settings.adaptation {
            Adaptation::Fisher => self.search_step_size(density),
            Adaptation::Stan => self.begin_as_stan(density),
        }
    }

    /// Only a far better start replaces the first, so that chains still find different modes. That
    /// judgement is rough, so the search for modes looks again at those that are passed over.
    fn best_climb(&mut self, density: &mut dyn Density) -> Result<Summit, Stopped> {
        let dimension = self.history.dimension;
        let mut climb = |chain: &mut Chain| {
            let start = chain.random_start(density)?;
            chain.climb(density, start, Persistence::to_bulk(dimension))
        };
        let mut best = climb(self)?;
        for _ in 1..STARTS {
            let mut other = climb(self)?;
            if other.log_mass > best.log_mass + 20.0 + 2.0 * dimension as f64 {
                std::mem::swap(&mut best, &mut other);
            }
            self.summits.push(other.point);
        }
        self.summits.push(best.point.clone());
        Ok(best)
    }

    fn random_start(&mut self, density: &mut dyn Density) -> Result<Point, Stopped> {
        let mut position = vec![0.0; self.history.dimension];
        density.start(&mut self.random, &mut position)?;
        self.point_at(density, position)
    }

    fn point_at(
        &mut self,
        density: &mut dyn Density,
        position: Vec<f64>,
    ) -> Result<Point, Stopped> {
        self.gradients += 1;
        Point::at(density, position)
    }

    fn climb(
        &mut self,
        density: &mut dyn Density,
        start: Point,
        persistence: Persistence,
    ) -> Result<Summit, Stopped> {
        let density = &mut Counted { density, gradients: &mut self.gradients };
        Climb::new(start, 1.0).ascend(density, persistence, &|_| false)
    }

    pub(crate) fn move_to(&mut self, summit: &Summit) {
        self.trajectory.set_metric(Metric::diagonal(&summit.scale));
        self.trajectory.splits = false;
        let Point { position, gradient, log_density } = &summit.point;
        self.trajectory.move_to(position, gradient, *log_density);
        self.history.forget(self.history.count());
        (self.benefit, self.step_size) = (Benefit::NONE, 1.0);
    }

    fn adapt_by_fisher(
        &mut self,
        windows: &[Window],
        is_fresh: bool,
        density: &mut dyn Density,
        iterated: &mut Iterated,
    ) -> Result<(), Stopped> {
        let resumed = self.stage.take();
        let Stage { window: first, mut previous_draws, mut is_guessing } =
            resumed.unwrap_or(Stage {
                previous_draws: self.history.count(),
                is_guessing: is_fresh,
                ..Stage::FIRST
            });
        let is_fresh = is_fresh || resumed.is_some();
        for (index, window) in (first..).zip(windows) {
            if index == PILOT_WINDOWS && std::mem::take(&mut self.pauses) {
                self.stage = Some(Stage { window: index, previous_draws, is_guessing });
                self.windows = windows[index - first..].to_vec();
                return Ok(());
            }
            let left = &windows[index - first + 1..];
            // A poor metric is learnt from short trajectories almost as well as from long ones.
            let depth =
                if is_fresh && left.len() > 1 { FIRST_DEPTH + index as u32 } else { u32::MAX };
            // Until the metric is nearly final, a step that fails is better shortened than split.
            self.trajectory.splits |= left.len() <= 1;
            if window.fits {
                self.history.forget(self.history.count() - previous_draws);
                self.recent.clear();
            }
            let (draws, gradients) = (self.history.count(), self.gradients);
            let weight = if is_guessing { 1.0 } else { TUNED_WEIGHT };
            let mut tuner =
                RobbinsMonro { target: self.acceptance, step_size: self.step_size, weight };
            self.explore(
                window.length,
                depth.min(self.settings.max_depth),
                &mut tuner,
                density,
                iterated,
            )?;
            previous_draws = self.history.count() - draws;
            if window.fits {
                let served = left[0].length + if left[0].fits { 0 } else { USUAL_DRAWS };
                let steps = (self.gradients - gradients) as f64 / window.length as f64;
                let change = self.refit(density.nanoseconds(), steps * served as f64);
                previous_draws = previous_draws.min(self.history.count());
                is_guessing = is_fresh && left.len() > 3 || !(0.5..2.0).contains(&change);
                if is_guessing {
                    self.search_step_size(density)?;
                }
            }
        }
        self.trajectory.splits = true;
        Ok(())
    }

    /// Returns the factor by which the metric's saving has changed.
    pub(crate) fn refit(&mut self, gradient: f64, steps_ahead: f64) -> f64 {
        self.history.forget_approach();
        let (dimension, present) = (self.history.dimension, self.benefit);
        let costs = Costs { dimension, gradient, steps_ahead, present };
        let (metric, benefit) = fisher::fit(&self.history, self.trajectory.metric(), &costs);
        self.trajectory.set_metric(metric);
        self.benefit = benefit;
        benefit.saving / present.saving
    }

    pub(crate) fn explore(
        &mut self,
        iterations: usize,
        max_depth: u32,
        tuner: &mut dyn Tuner,
        density: &mut dyn Density,
        iterated: &mut Iterated,
    ) -> Result<(), Stopped> {
        let spacing = self.history.expect(iterations);
        for iteration in 0..iterations {
            let transition = self.advance(density, max_depth)?;
            iterated(self, &transition);
            self.step_size = tuner.learn(transition.acceptance);
            if iteration % spacing == 0 {
                let (position, gradient) = (self.trajectory.position(), self.trajectory.gradient());
                self.history.push(position, gradient, transition.log_density);
                self.recent.push(transition);
            }
            self.warmup += 1;
        }
        Ok(())
    }

    /// Doubles or halves the step size until one step's acceptance crosses the usual target.
    pub(crate) fn search_step_size(&mut self, density: &mut dyn Density) -> Result<(), Stopped> {
        let splits = std::mem::take(&mut self.trajectory.splits);
        let was_easy = self.advance(density, 1)?.acceptance > USUAL_ACCEPTANCE;
        let factor = if was_easy { 2.0 } else { 0.5 };
        while (step_size::SMALLEST..step_size::LARGEST).contains(&(self.step_size * factor)) {
            self.step_size *= factor;
            if (self.advance(density, 1)?.acceptance > USUAL_ACCEPTANCE) != was_easy {
                self.step_size /= factor.max(1.0);
                break;
            }
        }
        self.trajectory.splits = splits;
        Ok(())
    }

    fn advance(
        &mut self,
        density: &mut dyn Density,
        max_depth: u32,
    ) -> Result<Transition, Stopped> {
        let transition =
            self.trajectory.advance(density, &mut self.random, self.step_size, max_depth)?;
        self.gradients += u64::from(transition.steps);
        Ok(transition)
    }
}
