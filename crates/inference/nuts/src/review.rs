//! Deciding from all chains together whether warm-up has done its job.

use crate::history::Moments;
use crate::mass::{heaviest, is_negligible};
use crate::{Chain, schedule};

const MOST_ROUNDS: usize = 6;
const MOST_RESTARTS: usize = 2;
const MOST_STEP_REDUCTIONS: usize = 2;
/// The factor by which one reduction shrinks the steps. Rejections shrink by its square.
const STEP_REDUCTION: f64 = 0.65;
const MOST_EXTENSIONS: usize = 2;
/// Warm-up gives few draws, so this is looser than the bound for results.
const SETTLED_R_HAT: f64 = 1.15;
/// An energy error that warns of divergences in a longer run, and how often it may occur. Each
/// step reduction doubles the error that calls for another.
const ROUGH: f64 = 10.0;
const TOLERATED_ROUGHNESS: f64 = 0.004;
/// With draws this many apart independent, the usual 4,000 pass the checks of R-hat and ESS.
const TOLERATED_AUTOCORRELATION_TIME: f64 = 3.5;
/// Where the log density varies less than this many times as much as a normal's, it is ignored.
pub const TOLERATED_BREADTH: f64 = 2.5;
const MOST_TRANSITIONS: f64 = 8.0;
/// Transitions are not added to a draw beyond this many steps.
const MOST_STEPS: f64 = 256.0;

/// Gives more warm-up to the chains that need it, and says whether any does.
pub fn review(chains: &mut [&mut Chain]) -> bool {
    if chains[0].settings().responds() {
        let mixing = Mixing::of(&shared(chains));
        chains.iter_mut().for_each(|chain| chain.rounds += 1);
        if chains[0].rounds <= MOST_ROUNDS && (restart_stranded(chains) || extend(chains, &mixing))
        {
            return true;
        }
        share_smallest_step(chains);
        let transitions = transitions_per_draw(&shared(chains), &mixing);
        chains.iter_mut().for_each(|chain| chain.transitions = transitions);
    }
    false
}

fn shared<'a>(chains: &'a [&mut Chain]) -> Vec<&'a Chain> {
    chains.iter().map(|chain| &**chain).collect()
}

/// In the recent transitions.
pub(crate) fn mean_steps(chains: &[&Chain]) -> f64 {
    let recent = || chains.iter().flat_map(|chain| &chain.recent);
    let steps: f64 = recent().map(|transition| f64::from(transition.steps)).sum();
    steps / recent().count().max(1) as f64
}

/// A chain whose region is negligible tries a new random start, and then the best chain's place.
fn restart_stranded(chains: &mut [&mut Chain]) -> bool {
    let Some(best) = heaviest(chains.iter().map(|chain| &**chain)) else { return false };
    let best_position = best.position().to_vec();
    let is_stranded =
        |chain: &&mut Chain| chain.restarts < MOST_RESTARTS && is_negligible(chain, best, 0.0);
    let stranded: Vec<bool> = chains.iter().map(is_stranded).collect();
    for (chain, _) in chains.iter_mut().zip(&stranded).filter(|(_, is_stranded)| **is_stranded) {
        chain.restart((chain.restarts > 0).then(|| best_position.clone()));
    }
    stranded.contains(&true)
}

/// Chains that disagree fit their metrics again, and rough trajectories get smaller steps.
fn extend(chains: &mut [&mut Chain], mixing: &Mixing) -> bool {
    let recent = || chains.iter().flat_map(|chain| &chain.recent);
    let rough = recent()
        .filter(|transition| {
            transition.energy_error > ROUGH * f64::from(1 << chains[0].step_reductions)
        })
        .count();
    let first = &chains[0];
    let may_reduce =
        first.settings().acceptance.is_none() && first.step_reductions < MOST_STEP_REDUCTIONS;
    let is_rough = rough as f64 > TOLERATED_ROUGHNESS * recent().count() as f64;
    // Chains that move slowly have not yet seen where the density is sharpest.
    let is_untested = first.step_reductions == 0
        && mixing.autocorrelation_time > 2.0 * TOLERATED_AUTOCORRELATION_TIME;
    let reduces = may_reduce && (is_rough || is_untested);
    let refits = first.extensions < MOST_EXTENSIONS && mixing.r_hat > SETTLED_R_HAT;
    for chain in chains {
        if reduces {
            chain.step_reductions += 1;
            chain.acceptance = 1.0 - (1.0 - chain.acceptance) * STEP_REDUCTION * STEP_REDUCTION;
            chain.step_size *= STEP_REDUCTION;
            chain.recent.clear();
            chain.windows = schedule::retuning();
        }
        if refits {
            chain.extensions += 1;
            chain.windows = schedule::extension(chain.settings().planned_warmup());
        }
    }
    reduces || refits
}

/// Where steps had to shrink, the chain with the smallest has met a region that the others will
/// meet later. One that is merely stuck must not slow them all, so there is a floor.
fn share_smallest_step(chains: &mut [&mut Chain]) {
    if chains[0].step_reductions > 0 {
        let logarithms = chains.iter().map(|chain| chain.step_size.ln());
        let typical = logarithms.clone().sum::<f64>() / chains.len() as f64;
        let cap = logarithms.fold(typical, f64::min).exp().max(0.6 * typical.exp());
        chains.iter_mut().for_each(|chain| chain.step_size = chain.step_size.min(cap));
    }
}

/// The scale of a hierarchy moves little in one transition, however long. Several transitions to
/// a draw cost less than a run that must be repeated.
fn transitions_per_draw(chains: &[&Chain], mixing: &Mixing) -> u32 {
    let affordable = (MOST_STEPS / mean_steps(chains).max(1.0)).floor();
    let for_energy = mixing.energy_slowness();
    let wanted =
        (mixing.autocorrelation_time / TOLERATED_AUTOCORRELATION_TIME).max(for_energy).ceil();
    // Chains in different modes gain nothing from it.
    if mixing.r_hat < 2.0 { wanted.min(affordable).clamp(1.0, MOST_TRANSITIONS) as u32 } else { 1 }
}

/// How the slowest of the unconstrained coordinates, and the log density, have moved.
pub(crate) struct Mixing {
    /// Of half chains, without ranks.
    r_hat: f64,
    /// Transitions between independent draws, from the autocorrelation at lag 1.
    pub autocorrelation_time: f64,
    /// The variance of the log density over a normal's, which is half the dimension. A transition
    /// changes the energy by about the latter, so crossing a funnel takes this many times as long.
    breadth: f64,
}

impl Mixing {
    pub fn energy_slowness(&self) -> f64 {
        if self.breadth > TOLERATED_BREADTH { self.breadth } else { 1.0 }
    }

    pub fn of(chains: &[&Chain]) -> Mixing {
        let halves = chains.iter().flat_map(|chain| {
            let count = chain.history.count();
            [0..count / 2, count / 2..count].map(|half| chain.history.position_moments(half))
        });
        let (means, variances): (Vec<_>, Vec<_>) =
            halves.map(|half| (half.means, half.variances)).unzip();
        let jumps: Vec<_> = chains.iter().map(|chain| chain.history.squared_jumps()).collect();
        let dimension = chains[0].history.dimension;
        let between = Moments::of(&means.concat(), dimension).variances;
        let within = Moments::of(&variances.concat(), dimension).means;
        let jumps = Moments::of(&jumps.concat(), dimension).means;
        let largest = |ratio: &dyn Fn(usize) -> f64| (0..dimension).map(ratio).fold(0.0, f64::max);
        let heights: Vec<f64> =
            chains.iter().flat_map(|chain| &chain.history.log_densities).copied().collect();
        Mixing {
            breadth: Moments::of(&heights, 1).variances[0] / (0.5 * dimension as f64),
            r_hat: (1.0 + largest(&|index| between[index] / within[index])).sqrt(),
            autocorrelation_time: largest(&|index| {
                4.0 * (within[index] + between[index]) / jumps[index] - 1.0
            }),
        }
    }
}
