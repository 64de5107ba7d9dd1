//! Deciding from all chains together whether warm-up has done its job.

use crate::history::{History, Moments};
use crate::{Adaptation, Chain, schedule};

const MOST_ROUNDS: usize = 6;
const MOST_RESTARTS: usize = 2;
const MOST_SLOWINGS: usize = 2;
/// The factor by which a slowing shrinks the steps. Rejections shrink by its square.
const SLOWING: f64 = 0.65;
const MOST_EXTENSIONS: usize = 2;
/// Warm-up gives few draws, so this is looser than the bound for results.
const SETTLED_R_HAT: f64 = 1.15;
/// An energy error that warns of divergences in a longer run, and how often it may occur. Each
/// slowing doubles the error that calls for another.
const ROUGH: f64 = 10.0;
const TOLERATED_ROUGHNESS: f64 = 0.004;
/// A region whose log mass is this far below another's, noise aside, does not count.
const NEGLIGIBLE: f64 = 10.0;
/// With draws this many apart independent, the usual 4,000 pass the checks of R-hat and ESS.
const TOLERATED_MEMORY: f64 = 3.5;
/// Where the log density varies less than this many times as much as a normal's, it is ignored.
const TOLERATED_BREADTH: f64 = 2.5;
const MOST_TRANSITIONS: f64 = 8.0;
/// Transitions are not added to a draw beyond this many steps.
const MOST_STEPS: f64 = 256.0;

/// Gives more warm-up to the chains that need it, and says whether any does.
pub fn review(chains: &mut [&mut Chain]) -> bool {
    let settings = *chains[0].settings();
    if settings.adaptation == Adaptation::Fisher && settings.warmup.is_none() {
        let mixing = Mixing::of(chains);
        chains.iter_mut().for_each(|chain| chain.rounds += 1);
        if chains[0].rounds <= MOST_ROUNDS && (restart_stranded(chains) || extend(chains, &mixing))
        {
            return true;
        }
        share_caution(chains);
        let transitions = transitions_per_draw(chains, &mixing);
        chains.iter_mut().for_each(|chain| chain.transitions = transitions);
    }
    chains.iter_mut().for_each(|chain| chain.history = History::default());
    false
}

/// A stranded chain tries a new random start, and then the place of the best chain.
fn restart_stranded(chains: &mut [&mut Chain]) -> bool {
    let masses: Vec<_> = chains.iter().map(|chain| log_mass(chain)).collect();
    let best = (0..chains.len()).max_by(|&a, &b| masses[a].0.total_cmp(&masses[b].0)).unwrap_or(0);
    let refuge = chains[best].position().to_vec();
    let is_stranded = |(chain, (_, at_most)): (&&mut Chain, &(f64, f64))| {
        at_most + NEGLIGIBLE < masses[best].0 || is_lost_in_neck(chain, chains[best])
    };
    let stranded: Vec<bool> = chains.iter().zip(&masses).map(is_stranded).collect();
    let mut restarted = false;
    for (chain, is_stranded) in chains.iter_mut().zip(stranded) {
        if is_stranded && chain.restarts < MOST_RESTARTS {
            chain.windows = schedule::first(chain.settings());
            chain.given_start = (chain.restarts > 0).then(|| refuge.clone());
            (chain.needs_start, restarted) = (true, true);
            chain.restarts += 1;
        }
    }
    restarted
}

/// Bounds on the mass of the region that a chain is in: its height times its volume.
fn log_mass(chain: &Chain) -> (f64, f64) {
    let (height, spread) = chain.history.level(0..chain.history.count());
    let mass = height + chain.trajectory.metric().log_volume();
    (mass - 2.0 * spread, mass + 2.0 * spread)
}

/// A vague prior on a scale makes a funnel whose neck is long, though it may hold next to no mass.
/// The height varies so much along it that the bounds of `log_mass` say nothing.
fn is_lost_in_neck(chain: &Chain, best: &Chain) -> bool {
    let normal_spread = (0.5 * chain.history.dimension as f64).sqrt();
    let (_, spread) = chain.history.level(0..chain.history.count());
    (spread / normal_spread).powi(2) > TOLERATED_BREADTH && {
        let gap = best.history.local_log_mass() - chain.history.local_log_mass();
        gap.is_finite() && gap > NEGLIGIBLE + normal_spread
    }
}

/// Chains that disagree fit their metrics again, and rough trajectories get smaller steps.
fn extend(chains: &mut [&mut Chain], mixing: &Mixing) -> bool {
    let recent = || chains.iter().flat_map(|chain| &chain.recent);
    let rough = recent()
        .filter(|transition| transition.energy_error > ROUGH * f64::from(1 << chains[0].slowings))
        .count();
    let first = &chains[0];
    let may_slow = first.settings().acceptance.is_none() && first.slowings < MOST_SLOWINGS;
    let is_rough = rough as f64 > TOLERATED_ROUGHNESS * recent().count() as f64;
    // Chains that move slowly have not yet seen where the density is sharpest.
    let is_untested = first.slowings == 0 && mixing.memory > 2.0 * TOLERATED_MEMORY;
    let slows = may_slow && (is_rough || is_untested);
    let refits = first.extensions < MOST_EXTENSIONS && mixing.r_hat > SETTLED_R_HAT;
    for chain in chains {
        if slows {
            chain.slowings += 1;
            chain.acceptance = 1.0 - (1.0 - chain.acceptance) * SLOWING * SLOWING;
            chain.step_size *= SLOWING;
            chain.recent.clear();
            chain.windows = schedule::retuning();
        }
        if refits {
            chain.extensions += 1;
            chain.windows = schedule::extension(chain.settings().planned_warmup());
        }
    }
    slows || refits
}

/// Where steps had to shrink, the chain with the smallest has met a region that the others will
/// meet later. One that is merely stuck must not slow them all, so there is a floor.
fn share_caution(chains: &mut [&mut Chain]) {
    if chains[0].slowings > 0 {
        let logarithms = chains.iter().map(|chain| chain.step_size.ln());
        let typical = logarithms.clone().sum::<f64>() / chains.len() as f64;
        let cap = logarithms.fold(typical, f64::min).exp().max(0.6 * typical.exp());
        chains.iter_mut().for_each(|chain| chain.step_size = chain.step_size.min(cap));
    }
}

/// The scale of a hierarchy moves little in one transition, however long. Several transitions to
/// a draw cost less than a run that must be repeated.
fn transitions_per_draw(chains: &[&mut Chain], mixing: &Mixing) -> u32 {
    let recent = || chains.iter().flat_map(|chain| &chain.recent);
    let steps: f64 = recent().map(|transition| f64::from(transition.steps)).sum();
    let affordable = (MOST_STEPS * recent().count() as f64 / steps.max(1.0)).floor();
    let for_energy = if mixing.breadth > TOLERATED_BREADTH { mixing.breadth } else { 1.0 };
    let wanted = (mixing.memory / TOLERATED_MEMORY).max(for_energy).ceil();
    // Chains in different modes gain nothing from it.
    if mixing.r_hat < 2.0 { wanted.min(affordable).clamp(1.0, MOST_TRANSITIONS) as u32 } else { 1 }
}

/// How the slowest of the unconstrained coordinates, and the log density, have moved.
struct Mixing {
    /// Of half chains, without ranks.
    r_hat: f64,
    /// Transitions between independent draws, if only the last draw were remembered.
    memory: f64,
    /// The variance of the log density over a normal's, which is half the dimension. A transition
    /// changes the energy by about the latter, so crossing a funnel takes this many times as long.
    breadth: f64,
}

impl Mixing {
    fn of(chains: &[&mut Chain]) -> Mixing {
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
            memory: largest(&|index| 4.0 * (within[index] + between[index]) / jumps[index] - 1.0),
        }
    }
}
