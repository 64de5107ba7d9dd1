//! The first windows of a warm-up, after which a caller may try other coordinates.

use rand::Rng;
use stan_density::{Density, Point, Stopped, Summit};

use crate::Chain;
use crate::boundary::Boundary;
use crate::chain::Stage;
use crate::cost::{Choice, Costs};
use crate::mass::heaviest;
use crate::review::{Mixing, mean_steps};

/// They take 101 iterations.
pub const PILOT_WINDOWS: usize = 5;
/// Warm-up is too short to tell slower chains apart.
const SLOWEST: f64 = 60.0;
/// A chain has seen its region only after about this many autocorrelation times.
const TIMES_TO_EXPLORE: f64 = 4.0;
/// A chain with a fitted metric and a smaller step has all but stopped.
const STALLED_STEP: f64 = 1e-3;

impl Chain {
    /// Makes the next warm-up stop after its pilot, and the one after that go on from there.
    pub fn pause_after_pilot(&mut self) {
        self.pauses = self.settings().responds();
    }

    pub fn is_paused(&self) -> bool {
        self.stage.is_some()
    }

    /// Runs the pilot of a chain that could take this one's place in other coordinates. `convert`
    /// takes a position there, and `scale` is the metric to begin with. `None` where the density
    /// there is not finite, or the chain stalls: its short trajectories would look cheap.
    pub fn successor(
        &mut self,
        density: &mut dyn Density,
        convert: &mut dyn FnMut(&mut [f64]),
        scale: &[f64],
    ) -> Result<Option<Chain>, Stopped> {
        let mut position = self.position().to_vec();
        convert(&mut position);
        let point = Point::at(density, position)?;
        if !point.is_finite() {
            return Ok(None);
        }
        let mut next = self.relative(convert);
        next.move_to(&Summit { scale: scale.to_vec(), ..Summit::at(point) });
        next.search_step_size(density)?;
        (next.stage, next.pauses) = (Some(Stage::FIRST), true);
        next.warm_up(density, &mut |_, _| {})?;
        self.gradients += std::mem::take(&mut next.gradients);
        (next.gradients, next.warmup, next.restarts) = (self.gradients, self.warmup, self.restarts);
        Ok((next.step_size > STALLED_STEP).then_some(next))
    }

    /// A chain that has not run, and has this one's warm-up draws in other coordinates.
    pub fn converted(
        &mut self,
        density: &mut dyn Density,
        convert: &mut dyn FnMut(&mut [f64]),
    ) -> Result<Chain, Stopped> {
        let mut other = self.relative(convert);
        for draw in self.history.draws() {
            let mut position = draw.to_vec();
            convert(&mut position);
            let Point { position, gradient, log_density } = Point::at(density, position)?;
            other.history.push(&position, &gradient, log_density);
            other.trajectory.move_to(&position, &gradient, log_density);
        }
        other.gradients = self.gradients + self.history.count() as u64;
        (other.warmup, other.restarts) = (self.warmup, self.restarts);
        other.refit(density.nanoseconds(), self.gradients as f64);
        Ok(other)
    }

    /// Makes the next warm-up a first one, from where the chain is unless it has been sent elsewhere.
    pub fn begin_again(&mut self) {
        if !self.needs_start {
            self.restart(Some(self.position().to_vec()));
            self.restarts -= 1;
        }
        self.pause_after_pilot();
    }

    /// With the same settings and summits.
    fn relative(&mut self, convert: &mut dyn FnMut(&mut [f64])) -> Chain {
        let seed = self.search_random.next_u64();
        let mut other = Chain::new(self.history.dimension, *self.settings(), seed, 0);
        other.summits.clone_from(&self.summits);
        other.summits.iter_mut().for_each(|summit| convert(&mut summit.position));
        (other.needs_start, other.budget) = (false, self.budget);
        other
    }

    /// Counts gradients that were taken on the chain's behalf.
    pub fn add_gradients(&mut self, count: u64) {
        self.gradients += count;
    }
}

/// What an effective draw of the slowest coordinate has cost in recent warm-up.
#[derive(Clone, Copy, Debug)]
pub struct Pace {
    pub steps: f64,
    /// Of one step.
    pub nanoseconds: f64,
    /// A chain that has not seen all of its region looks quicker than it is, by about this factor.
    flattery: f64,
}

impl Pace {
    /// `gradient` is the cost of one, in nanoseconds.
    pub fn of(chains: &[&Chain], gradient: f64) -> Pace {
        let mixing = Mixing::of(chains);
        let slowness = mixing.autocorrelation_time.max(mixing.energy_slowness()).min(SLOWEST);
        let costs = Costs::of_steps(chains[0].history.dimension, gradient);
        let step = |chain: &&Chain| costs.step(Choice::of(chain.trajectory.metric()));
        Pace {
            flattery: 1.0 + TIMES_TO_EXPLORE * slowness / chains[0].history.count() as f64,
            steps: mean_steps(chains) * slowness.max(1.0),
            nanoseconds: chains.iter().map(step).sum::<f64>() / chains.len() as f64,
        }
    }

    pub fn time(self) -> f64 {
        self.steps * self.flattery * self.nanoseconds
    }
}

/// The recent draws in the region that seems to hold most mass.
pub fn pilot_draws<'a>(chains: &[&'a Chain]) -> Vec<&'a [f64]> {
    let Some(best) = heaviest(chains.iter().copied()) else { return Vec::new() };
    let near = chains.iter().filter(|chain| Boundary::between(best, chain).is_none());
    near.flat_map(|chain| chain.history.draws()).collect()
}
