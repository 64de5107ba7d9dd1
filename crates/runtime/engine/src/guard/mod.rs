//! Holding a plan to the evaluator while it is in use.
//!
//! For a few percent of its time a worker evaluates a point again. A plan that is shown to be wrong
//! is marked, the worker fails, and later workers do without it: so the caller starts again.

mod compare;
mod gradient;
mod schedule;

use std::sync::atomic::{AtomicBool, Ordering};

use stan_diagnostics::{Diagnostic, Severity};
use stan_plan::Plan;
use stan_program::BlockKind;

use crate::codes::FAST_PATH_FAULT;
use crate::model::Model;
use crate::worker::Stop;
pub(crate) use compare::DensityComparison;
pub(crate) use schedule::Schedule;

pub(crate) struct GuardedPlan {
    pub plan: Plan,
    /// Rough nanoseconds that the evaluator takes over the same work.
    pub evaluator_cost: f64,
    is_faulty: AtomicBool,
}

#[derive(Clone, Copy)]
pub(crate) enum PlanKind {
    Density,
    Values,
}

impl GuardedPlan {
    pub fn new(plan: Plan, evaluator_cost: f64) -> GuardedPlan {
        // The evaluator makes the plan's calls too, which the trace's length does not show.
        let evaluator_cost = evaluator_cost + plan.cost();
        GuardedPlan { plan, evaluator_cost, is_faulty: AtomicBool::new(false) }
    }

    fn is_faulty(&self) -> bool {
        self.is_faulty.load(Ordering::Relaxed)
    }
}

impl Model {
    fn guarded_plan(&self, kind: PlanKind) -> Option<&GuardedPlan> {
        match kind {
            PlanKind::Density => self.density_plan.as_ref(),
            PlanKind::Values => self.values_plan.as_ref(),
        }
    }

    pub(crate) fn trusted_plan(&self, kind: PlanKind) -> Option<&GuardedPlan> {
        self.guarded_plan(kind).filter(|plan| !plan.is_faulty())
    }

    /// Marks a plan as wrong, and gives the failure of the worker that found it out.
    pub(crate) fn distrust(&self, kind: PlanKind) -> Stop {
        if let Some(plan) = self.guarded_plan(kind) {
            plan.is_faulty.store(true, Ordering::Relaxed);
        }
        Stop::Failed(Box::new(self.disagreement(kind, Severity::Error)))
    }

    /// A warning for each plan that was found to disagree with the evaluator. When they grow in
    /// number, whatever has been computed must be computed again, by new workers.
    pub fn disagreements(&self) -> Vec<Diagnostic> {
        let kinds = [PlanKind::Density, PlanKind::Values].into_iter();
        kinds
            .filter(|&kind| self.guarded_plan(kind).is_some_and(GuardedPlan::is_faulty))
            .map(|kind| self.disagreement(kind, Severity::Warning))
            .collect()
    }

    /// It names no point, since which thread finds one first is a matter of chance.
    fn disagreement(&self, kind: PlanKind, severity: Severity) -> Diagnostic {
        let (what, block) = match kind {
            PlanKind::Density => ("log density", BlockKind::Model),
            PlanKind::Values => ("draws' values", BlockKind::GeneratedQuantities),
        };
        let mut message = format!("the fast path and the evaluator disagreed on the {what}");
        if severity == Severity::Warning {
            message += ", so the work was done again without the fast path";
        }
        let place = self.program().body(block).first().map(|first| first.span);
        Diagnostic::new(&FAST_PATH_FAULT, severity, place.unwrap_or_default(), message)
            .with_help("this is a fault in stan-ls: please report it, with the model and its data")
    }
}
