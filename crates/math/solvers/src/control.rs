//! What the solvers of differential equations aim for, and how they give up.

use stan_autodiff::{Fault, show};

#[derive(Clone, Copy, Debug)]
pub struct StepControl {
    pub relative: f64,
    pub absolute: f64,
    /// The most steps from one output time to the next.
    pub most_steps: u64,
}

impl StepControl {
    #[inline]
    pub(crate) fn count_step(&self, steps: &mut u64, target: f64) -> Result<(), Fault> {
        *steps += 1;
        if *steps <= self.most_steps {
            return Ok(());
        }
        Err(Fault::domain(format!(
            "the solver did not reach time {} within its limit of {} steps",
            show(target),
            self.most_steps
        )))
    }
}

#[inline]
pub(crate) fn require_progress(time: f64, step: f64) -> Result<(), Fault> {
    if time + step > time && step > f64::MIN_POSITIVE {
        return Ok(());
    }
    Err(Fault::domain(format!(
        "the solver cannot get past time {}, where the solution is infinite, undefined or changes too fast",
        show(time)
    )))
}
