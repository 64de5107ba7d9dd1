//! Showing that the region which one chain explores has next to no mass beside another's.
//!
//! The log mass is the mean log density plus the entropy. Whatever the tails, the entropy is at most
//! that of a normal with the draws' variances, and at least that of a normal with the gradients'
//! variances (Stam's inequality). Height times volume has neither property: it misses about a
//! factor of two in each coordinate that is Cauchy.

use std::f64::consts::{E, TAU};

use crate::Chain;
use crate::history::{History, Moments};
use crate::review::TOLERATED_BREADTH;

/// A region whose log mass is this far below another's holds less than a thousandth of it.
const NEGLIGIBLE: f64 = 7.0;
/// A standard normal's entropy, plus the mean logarithm of its gradient's size.
const LOCAL_ENTROPY: f64 = 0.784;

/// Height times volume. It is cheap, and only ranks regions.
fn rough_log_mass(chain: &Chain) -> f64 {
    chain.history.level().0 + chain.trajectory.metric().log_volume()
}

pub fn heaviest<'a>(chains: impl IntoIterator<Item = &'a Chain>) -> Option<&'a Chain> {
    chains.into_iter().max_by(|a, b| rough_log_mass(a).total_cmp(&rough_log_mass(b)))
}

/// Whether `chain`'s region is negligible beside `best`'s, even with `doubt` added to its log mass.
pub fn is_negligible(chain: &Chain, best: &Chain, doubt: f64) -> bool {
    let margin = NEGLIGIBLE + doubt;
    let allowance = allowance_in_neck(&chain.history);
    let is_in_question =
        allowance.is_some() || rough_log_mass(chain) + margin < rough_log_mass(best);
    if !is_in_question || !best.knows_its_region() {
        return false;
    }
    let (chain, best) = (Estimates::of(chain), Estimates::of(best));
    let local_gap = best.local.min(best.at_most) - chain.local;
    chain.at_most + margin < best.at_least
        || allowance.is_some_and(|allowance| local_gap > margin + allowance)
}

/// Of the log mass of a chain's region.
struct Estimates {
    at_least: f64,
    at_most: f64,
    /// Each draw's gradient gives its own volume, which holds all the way down a funnel.
    local: f64,
}

impl Estimates {
    fn of(chain: &Chain) -> Estimates {
        let (history, metric) = (&chain.history, chain.trajectory.metric());
        let (dimension, count) = (history.dimension, history.count() as f64);
        // The bounds hold in any linear coordinates, and are tightest in whitened ones.
        let (mut positions, mut gradients) = (history.positions.clone(), history.gradients.clone());
        positions.chunks_exact_mut(dimension).for_each(|position| metric.whiten(position));
        gradients.chunks_exact_mut(dimension).for_each(|gradient| metric.whiten_gradient(gradient));
        let positions = Moments::of(&positions, dimension);
        let slopes = Moments::of(&gradients, dimension);

        let ((height, spread), log_volume) = (history.level(), metric.log_volume());
        let normal = height + log_volume + 0.5 * (TAU * E).ln() * dimension as f64;
        let (mut at_least, mut at_most) = (normal - spread, normal + spread);
        for index in 0..dimension {
            let information = slopes.variances[index] + slopes.means[index].powi(2);
            let (variance, implied) = (positions.variances[index], information.recip());
            // The order is the other way round beside a wall, or where a chain has not moved far.
            at_least += 0.5 * variance.min(implied).ln();
            at_most += 0.5 * variance.max(implied).ln();
        }
        let sharpness =
            |gradients: &[f64]| gradients.iter().map(|slope| slope.abs().ln()).sum::<f64>() / count;
        let local_volume = (log_volume - sharpness(&gradients)).max(-sharpness(&history.gradients));
        let local = height + local_volume + LOCAL_ENTROPY * dimension as f64;
        Estimates { at_least, at_most, local }
    }
}

/// A vague prior on a scale makes a funnel whose neck is long, though it may hold next to no mass.
/// No one volume fits it, so the bounds are far apart, and the local estimate must serve. A neck
/// shows as a height that ranges widely and follows one coordinate. Heavy tails show as a range that
/// this leaves unexplained, and the result is the most that they could hide from the estimate.
fn allowance_in_neck(history: &History) -> Option<f64> {
    let (variance, normal) = (history.level().1.powi(2), 0.5 * history.dimension as f64);
    if !(variance > TOLERATED_BREADTH * normal) {
        return None;
    }
    let unexplained = variance - history.most_explained_variance();
    (unexplained < 0.5 * variance).then(|| normal.sqrt() + 2.0 * (unexplained - normal).max(0.0))
}
