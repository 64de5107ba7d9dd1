//! Checking a plan's gradient, by its slope in a random direction.
//!
//! A tape is as long as the data, so a difference of the plan's own log densities comes first. The
//! gradient is wrong only if that difference and the tape agree with each other against it.

use rand::RngExt;
use stan_autodiff::Graph;
use stan_plan::Plan;

use crate::model::Model;

/// How often a check that finds nothing runs the plan.
pub(super) const PLAN_RUNS: f64 = 3.0;
/// Half the width of the finite difference.
const STEP: f64 = 1e-5;
/// A smaller error in a slope, and in proportion to the gradient, does not slow a chain.
const HARMLESS_ERROR: f64 = 1e-2;
const HARMLESS_SHARE: f64 = 1e-3;
/// The tape must be this many times closer to the finite difference than the plan is.
const MARGIN: f64 = 100.0;

impl Model {
    pub(super) fn is_gradient_wrong(&self, plan: &Plan, point: &[f64]) -> bool {
        let (mut workspace, mut gradient) = (plan.workspace(), vec![0.0; point.len()]);
        let (mut tape, mut adjoints, mut rng) = (Graph::tape(), Vec::new(), self.fixed_rng());
        self.holds_around(point, |point| {
            let direction: Vec<f64> = point.iter().map(|_| rng.random_range(-1.0..1.0)).collect();
            let slope = |gradient: &[f64]| -> f64 {
                gradient.iter().zip(&direction).map(|(partial, along)| partial * along).sum()
            };
            // The point itself comes last, and leaves its gradient.
            let [behind, ahead, here] = [-STEP, STEP, 0.0].map(|step| {
                let moved: Vec<f64> =
                    point.iter().zip(&direction).map(|(x, along)| x + step * along).collect();
                plan.gradient(&mut workspace, &moved, &mut gradient).unwrap_or(f64::NAN)
            });
            let difference = (ahead - behind) / (2.0 * STEP);
            let error = (slope(&gradient) - difference).abs();
            let length = gradient.iter().map(|partial| partial * partial).sum::<f64>().sqrt();
            (here + error).is_finite()
                && error > HARMLESS_ERROR + HARMLESS_SHARE * length
                && self.taped_log_density(point, &mut tape, &mut adjoints, false).is_ok()
                && MARGIN * (slope(&adjoints) - difference).abs() < error
        })
    }
}
