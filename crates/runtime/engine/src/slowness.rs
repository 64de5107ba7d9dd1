//! Naming the statement that sends much of a run's time to the evaluator.

use std::sync::atomic::{AtomicU64, Ordering};

use stan_diagnostics::{Diagnostic, Severity, Span};

use crate::codes::SLOW_STATEMENT;
use crate::guard::PlanKind;
use crate::model::Model;

/// Nobody minds less. Times are estimates in nanoseconds, so that a seed repeats the hint too.
const NOTICEABLE: f64 = 1e9;

/// What tracing the log density left to the evaluator.
#[derive(Default)]
pub(crate) struct Slowness {
    /// A statement that leaves it the whole gradient, at some points or all, and the time of that.
    pub whole: Option<(Span, f64)>,
    /// The costliest statement that was set aside, and its time in each gradient.
    pub aside: Option<(Span, f64)>,
    pub whole_gradients: AtomicU64,
}

impl Model {
    /// How many gradients the evaluator has given since the plans were made.
    pub fn unplanned_gradients(&self) -> u64 {
        self.slowness.whole_gradients.load(Ordering::Relaxed)
    }

    /// A hint, if one statement has taken most of the time of so many gradients.
    pub fn slow_statement(&self, gradients: u64) -> Option<Diagnostic> {
        let Slowness { whole, aside, .. } = &self.slowness;
        let (all, unplanned) = (gradients as f64, self.unplanned_gradients() as f64);
        let planned = self.trusted_plan(PlanKind::Density).map_or(0.0, |it| it.plan.cost());
        let times = [
            whole.map(|(span, time)| (span, time * unplanned, "makes the whole model run")),
            aside.map(|(span, time)| (span, time * all, "runs")),
        ];
        let (span, time, what) = times.into_iter().flatten().max_by(|a, b| a.1.total_cmp(&b.1))?;
        (time > NOTICEABLE.max(planned * all)).then(|| {
            let message = format!("this {what} off the fast path, which took most of the time");
            Diagnostic::new(&SLOW_STATEMENT, Severity::Hint, span, message).with_help(
                "let no size, index, `break` or `continue` in a long loop depend on a parameter",
            )
        })
    }
}
