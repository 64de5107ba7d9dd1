//! Deciding from all chains together whether warm-up has done its job.

use crate::history::{History, Moments};
use crate::{Adaptation, Chain, knob, schedule};

const MOST_ROUNDS: usize = 3;
/// Warm-up gives few draws, so this is looser than the bound for results.
const SETTLED_R_HAT: f64 = 1.1;
/// An energy error that warns of divergences in a longer run.
const ROUGH: f64 = 20.0;
const HIGHEST_ACCEPTANCE: f64 = 0.95;
/// A region whose log mass is this far below another's, noise aside, does not count.
const NEGLIGIBLE: f64 = 10.0;

/// Gives more warm-up to the chains that need it, and says whether any does.
pub fn review(chains: &mut [&mut Chain]) -> bool {
    let settings = *chains[0].settings();
    let is_open = settings.adaptation == Adaptation::Fisher && settings.warmup.is_none();
    let goes_on =
        is_open && chains[0].rounds < MOST_ROUNDS && (restart_stranded(chains) || extend(chains));
    for chain in chains {
        chain.rounds += 1;
        if !goes_on {
            chain.history = History::default();
        }
    }
    goes_on
}

fn restart_stranded(chains: &mut [&mut Chain]) -> bool {
    let masses: Vec<_> = chains.iter().map(|chain| log_mass(chain)).collect();
    let best = masses.iter().fold(f64::NEG_INFINITY, |best, mass| best.max(mass.0));
    let mut restarted = false;
    for (chain, (_, at_most)) in chains.iter_mut().zip(masses) {
        if at_most + NEGLIGIBLE < best {
            chain.windows = schedule::first(chain.settings());
            (chain.needs_start, restarted) = (true, true);
            chain.restarts += 1;
        }
    }
    restarted
}

/// Bounds on the mass of the region that a chain is in: its height times its volume.
fn log_mass(chain: &Chain) -> (f64, f64) {
    let (height, spread) = chain.history.level(0..chain.history.count());
    let volume: f64 = chain.trajectory.metric().log_volume();
    (height + volume - 2.0 * spread, height + volume + 2.0 * spread)
}

fn extend(chains: &mut [&mut Chain]) -> bool {
    let recent = || chains.iter().flat_map(|chain| &chain.recent);
    let rough =
        recent().filter(|transition| transition.energy_error > knob("ROUGH", ROUGH)).count();
    let may_slow =
        chains[0].settings().acceptance.is_none() && chains[0].acceptance < HIGHEST_ACCEPTANCE;
    let slows = may_slow && rough as f64 > knob("RATE", 0.005) * recent().count() as f64;
    let is_unsettled = largest_r_hat(chains) > knob("RHAT", SETTLED_R_HAT);
    for chain in chains.iter_mut().filter(|_| slows || is_unsettled) {
        if slows {
            chain.acceptance = (0.5 + 0.5 * chain.acceptance).min(HIGHEST_ACCEPTANCE);
        }
        chain.windows = schedule::extension(chain.settings().planned_warmup());
    }
    slows || is_unsettled
}

/// Split R-hat, without ranks, over the unconstrained coordinates.
fn largest_r_hat(chains: &[&mut Chain]) -> f64 {
    let halves = chains.iter().flat_map(|chain| {
        let count = chain.history.count();
        [0..count / 2, count / 2..count].map(|half| chain.history.position_moments(half))
    });
    let (means, variances): (Vec<_>, Vec<_>) =
        halves.map(|half| (half.means, half.variances)).unzip();
    let dimension = chains[0].history.dimension;
    let between = Moments::of(&means.concat(), dimension).variances;
    let within = Moments::of(&variances.concat(), dimension).means;
    let ratios = between.iter().zip(within).map(|(between, within)| between / within);
    (1.0 + ratios.fold(0.0, f64::max)).sqrt()
}
