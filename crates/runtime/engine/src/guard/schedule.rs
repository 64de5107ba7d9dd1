//! When a worker compares. Its clock adds up estimated costs, so a seed always gives the same checks.

use super::{GuardedPlan, PlanKind, gradient};
use crate::model::Model;

/// The share of a worker's time that each of the three kinds of comparison takes at first.
const SHARE: f64 = 0.012;
/// Each agreement makes a fault less likely, so the gaps grow by this much of the first.
const GAP_GROWTH: f64 = 0.1;
/// Rough nanoseconds that a caller spends on each gradient, and on each number of a draw.
const GRADIENT_OVERHEAD: f64 = 150.0;
const COLUMN_OVERHEAD: f64 = 60.0;
/// So many refusals before any accepted point are not left unchecked, however little they took.
const SUSPICIOUS_REFUSALS: usize = 10;
/// How many gradients lie between two comparisons that are made whatever they cost.
const GRADIENTS_BETWEEN_REQUIRED: f64 = 200.0;

pub(crate) struct Schedule {
    now: f64,
    gradient_cost: f64,
    draw_cost: f64,
    accepted: Timer,
    refused: Timer,
    values: Timer,
    required: usize,
    refusals: usize,
    /// The highest log density that the plan has given.
    pub highest: f64,
}

struct Timer {
    due: f64,
    gap: f64,
    growth: f64,
}

impl Timer {
    /// For a comparison that runs the evaluator once, and the plan so many times.
    fn new(plan: Option<&GuardedPlan>, plan_runs: f64) -> Timer {
        let cost = |guarded: &GuardedPlan| guarded.evaluator_cost + plan_runs * guarded.plan.cost();
        let gap = plan.map_or(f64::INFINITY, cost) / SHARE;
        Timer { due: gap, gap, growth: GAP_GROWTH * gap }
    }

    /// If it is due, it is also set again.
    #[inline]
    fn fires(&mut self, now: f64) -> bool {
        let is_due = now >= self.due;
        if is_due {
            self.gap += self.growth;
            self.due = now + self.gap;
        }
        is_due
    }
}

impl Schedule {
    pub fn new(model: &Model) -> Schedule {
        let [density, values] =
            [PlanKind::Density, PlanKind::Values].map(|kind| model.trusted_plan(kind));
        Schedule {
            now: 0.0,
            gradient_cost: model.gradient_cost() + GRADIENT_OVERHEAD,
            draw_cost: values.map_or(0.0, |values| values.plan.cost())
                + COLUMN_OVERHEAD * model.column_count() as f64,
            accepted: Timer::new(density, gradient::PLAN_RUNS),
            refused: Timer::new(density, 0.0),
            values: Timer::new(values, 0.0),
            required: 0,
            refusals: 0,
            highest: f64::NEG_INFINITY,
        }
    }

    /// Makes the next draw due, and two accepted points, which is the least that shows anything.
    pub fn require_some(&mut self) {
        (self.accepted.due, self.values.due, self.required) = (self.now, self.now, 1);
    }

    /// Counts a gradient with this log density, which is not finite for a refused point.
    #[inline]
    pub fn is_gradient_due(&mut self, log_density: f64) -> bool {
        self.now += self.gradient_cost;
        if !log_density.is_finite() {
            self.refusals += 1;
            let cannot_start = self.refusals == SUSPICIOUS_REFUSALS && self.highest.is_infinite();
            return cannot_start || self.refused.fires(self.now);
        }
        self.highest = self.highest.max(log_density);
        let is_due = self.accepted.fires(self.now);
        if is_due && self.required > 0 {
            self.required -= 1;
            let soon = self.now + GRADIENTS_BETWEEN_REQUIRED * self.gradient_cost;
            self.accepted.due = self.accepted.due.min(soon);
        }
        is_due
    }

    pub fn is_draw_due(&mut self) -> bool {
        self.now += self.draw_cost;
        self.values.fires(self.now)
    }
}
