//! Telling a plan's fault from rounding. A false alarm would make a run many times slower.

use rand::RngExt;
use stan_autodiff::{Fault, FaultKind, Graph, Real, Rng};
use stan_plan::{Plan, Refusal};

use crate::model::Model;

/// A smaller error in a log density changes no summary.
const HARMLESS_ERROR: f64 = 1e-4;
/// Rounding may be blamed for this share of the numbers that a result is made of.
const ROUNDING: f64 = 1e-10;
/// Values are computed as written, apart from a few functions of matrices.
const VALUE_TOLERANCE: f64 = 1e-7;
/// A fault must show at this many points, so close that only rounding and ties tell them apart.
const CONFIRMATIONS: usize = 6;
const NUDGE: f64 = 1e-7;
/// Far below the highest log density, a point has no weight, and overflow is common.
const NEGLIGIBLE_DROP: f64 = 1000.0;
const NEGLIGIBLE_DROP_FOR_COORDINATE: f64 = 10.0;
const LOWEST_THAT_MATTERS: f64 = -1e12;

/// Compares without a tape where it can, since a tape is as long as the data. The evaluator then
/// keeps the constants that a plan drops, so the two differ by the same amount at every point.
#[derive(Default)]
pub(crate) struct DensityComparison {
    reference: Option<Reference>,
}

struct Reference {
    point: Vec<f64>,
    difference: f64,
    rounding: f64,
}

impl DensityComparison {
    /// `planned` is not finite for a point that the plan refused. `highest` is the most it has given.
    pub fn finds_fault(
        &mut self,
        model: &Model,
        plan: &Plan,
        point: &[f64],
        planned: f64,
        highest: f64,
    ) -> bool {
        let is_wrong_at = |point: &[f64]| model.is_density_wrong(plan, point, highest);
        let evaluated = model.untaped_log_density(point, false);
        if is_cut_short(&evaluated) {
            return false;
        }
        let evaluated = evaluated.unwrap_or(f64::NAN);
        if !(planned.is_finite() && evaluated.is_finite()) {
            let matters = |x: f64| x.is_finite() && x > LOWEST_THAT_MATTERS;
            return (matters(planned) || matters(evaluated)) && is_wrong_at(point);
        }
        let new = Reference {
            point: point.to_vec(),
            difference: evaluated - planned,
            rounding: ROUNDING * (evaluated.abs() + planned.abs()),
        };
        let Some(old) = self.reference.take() else {
            self.reference = Some(new);
            return false;
        };
        let agrees =
            (new.difference - old.difference).abs() <= HARMLESS_ERROR + new.rounding + old.rounding;
        // A constant that is dropped in one arm of a branch changes the difference too.
        let is_wrong = !agrees && (is_wrong_at(point) || is_wrong_at(&old.point));
        self.reference = Some(if agrees && old.rounding < new.rounding { old } else { new });
        is_wrong || (has_weight(planned, highest, point) && model.is_gradient_wrong(plan, point))
    }
}

fn has_weight(log_density: f64, highest: f64, point: &[f64]) -> bool {
    let drop = NEGLIGIBLE_DROP + NEGLIGIBLE_DROP_FOR_COORDINATE * point.len() as f64;
    log_density.is_finite() && log_density > LOWEST_THAT_MATTERS.max(highest - drop)
}

/// Whether the evaluator stopped for a reason that says nothing about the point.
fn is_cut_short<T>(outcome: &Result<T, Fault>) -> bool {
    let kind = outcome.as_ref().err().map(|fault| fault.kind);
    matches!(kind, Some(FaultKind::Interrupted | FaultKind::OutOfMemory))
}

impl Model {
    /// Whether something holds at a point and at several beside it.
    pub(super) fn holds_around(
        &self,
        point: &[f64],
        mut holds: impl FnMut(&[f64]) -> bool,
    ) -> bool {
        let mut rng = self.fixed_rng();
        let mut nudged = |&x: &f64| x + (1.0 + x.abs()) * rng.random_range(-NUDGE..NUDGE);
        holds(point)
            && (1..CONFIRMATIONS)
                .all(|_| holds(&point.iter().map(&mut nudged).collect::<Vec<f64>>()))
    }

    fn is_density_wrong(&self, plan: &Plan, point: &[f64], highest: f64) -> bool {
        let matters = |x: f64| has_weight(x, highest, point);
        let (mut workspace, mut gradient) = (plan.workspace(), vec![0.0; point.len()]);
        let (mut tape, mut adjoints) = (Graph::tape(), Vec::new());
        self.holds_around(point, |point| {
            let planned = match plan.gradient(&mut workspace, point, &mut gradient) {
                Err(Refusal::Unsure) => return false,
                answer => answer.unwrap_or(f64::NAN),
            };
            let evaluated = self.taped_log_density(point, &mut tape, &mut adjoints, false);
            let Some(&evaluated) = evaluated.as_ref().ok().filter(|x| x.is_finite()) else {
                // A full tape gives NaN, which a built-in may reject before the limit is reported.
                let is_full = tape.bytes() > self.code.settings.memory_limit;
                return matters(planned) && !is_full && !is_cut_short(&evaluated);
            };
            // To first order, how far the result moves if every number on the way is rounded.
            let sensitive =
                adjoints.iter().zip(&tape.values).filter(|(adjoint, _)| **adjoint != 0.0);
            let rounding: f64 =
                sensitive.map(|(adjoint, value)| ROUNDING * (adjoint * value).abs()).sum();
            match planned.is_finite() {
                true => {
                    matters(planned.max(evaluated))
                        && (planned - evaluated).abs() > HARMLESS_ERROR + rounding
                }
                false => matters(evaluated) && rounding < 1.0,
            }
        })
    }

    /// Whether a plan and the evaluator make different draws from the same random numbers.
    /// The generator is left where it was.
    pub(crate) fn are_values_wrong(
        &self,
        point: &[f64],
        rng: &mut Rng,
        positions: &[usize],
        mut run_plan: impl FnMut(&[f64], &mut Rng, &mut [f64]) -> bool,
    ) -> bool {
        let mut planned = vec![0.0; positions.len()];
        let start = rng.get_word_pos();
        self.holds_around(point, |point| {
            let has_answer = run_plan(point, rng, &mut planned);
            rng.set_word_pos(start);
            if !has_answer {
                return false;
            }
            let (point, mut numbers) =
                (Real::constants(point), Vec::with_capacity(positions.len()));
            let outcome = self.run_outputs(&mut self.quiet_evaluator(rng), &point, &mut numbers);
            rng.set_word_pos(start);
            let differs = |(&planned, &position): (&f64, &usize)| {
                let evaluated = numbers[position].current();
                match planned.is_finite() && evaluated.is_finite() {
                    true => (planned - evaluated).abs() > VALUE_TOLERANCE * (1.0 + evaluated.abs()),
                    false => planned != evaluated && !(planned.is_nan() && evaluated.is_nan()),
                }
            };
            match outcome {
                Ok(()) => planned.iter().zip(positions).any(differs),
                Err(_) => !is_cut_short(&outcome),
            }
        })
    }
}
