//! One chain's way to evaluate a model: by its plans, or by the evaluator where they cannot answer.

use std::sync::atomic::Ordering;

use rustc_hash::FxHashMap;
use stan_autodiff::{Fault, FaultKind, Graph, Real, Rng, input};
use stan_diagnostics::{Diagnostic, Severity};
use stan_plan::{Plan, Refusal, Workspace};

use crate::codes::diagnostic;
use crate::evaluator::{Mode, Printing, holding_lines};
use crate::guard::{DensityComparison, PlanKind, Schedule};
use crate::model::Model;

/// After the evaluator has blamed one line this many times running for a step of the plan, that
/// step's refusals are counted against it, and only the guard checks some.
const REPLAYS: u64 = 3;

/// Why an evaluation gave no answer.
#[derive(Debug)]
pub enum Stop {
    /// The point is invalid. A sampler rejects it and carries on.
    Rejected,
    /// The run cannot go on.
    Failed(Box<Diagnostic>),
    Cancelled,
}

impl Stop {
    pub fn into_diagnostic(self) -> Option<Box<Diagnostic>> {
        if let Stop::Failed(diagnostic) = self { Some(diagnostic) } else { None }
    }
}

pub struct Worker<'a> {
    model: &'a Model,
    density: Option<(&'a Plan, Workspace)>,
    values: Option<(&'a Plan, Workspace)>,
    schedule: Schedule,
    comparison: DensityComparison,
    tape: Graph,
    adjoints: Vec<f64>,
    column_positions: Vec<usize>,
    counts_rejections: bool,
    rejections: Tally,
    failures: Tally,
    replays: FxHashMap<usize, Replays>,
}

/// What the evaluator has lately made of the points that one step of the plan refused.
#[derive(Default)]
struct Replays {
    /// Its place among the rejections; none for log(0), which is not counted.
    entry: Option<usize>,
    count: u64,
}

/// The first fault at each place, and how many there were.
#[derive(Default)]
struct Tally(Vec<(Fault, u64)>);

impl Tally {
    fn count(&mut self, fault: Fault) -> usize {
        let entry =
            self.0.iter().position(|(first, _)| first.place == fault.place).unwrap_or(self.0.len());
        if entry == self.0.len() {
            self.0.push((fault, 0));
        }
        self.0[entry].1 += 1;
        entry
    }

    fn warnings(&self) -> Vec<(Diagnostic, u64)> {
        self.0.iter().map(|(fault, count)| (diagnostic(fault, Severity::Warning), *count)).collect()
    }
}

fn stop_for(fault: &Fault) -> Stop {
    match fault.kind {
        FaultKind::Domain => Stop::Rejected,
        FaultKind::Interrupted => Stop::Cancelled,
        _ => Stop::Failed(Box::new(diagnostic(fault, Severity::Error))),
    }
}

impl Model {
    pub fn worker(&self) -> Worker<'_> {
        let plan =
            |kind| self.trusted_plan(kind).map(|guarded| (&guarded.plan, guarded.plan.workspace()));
        Worker {
            model: self,
            density: plan(PlanKind::Density),
            values: plan(PlanKind::Values),
            schedule: Schedule::new(self),
            comparison: DensityComparison::default(),
            tape: Graph::tape(),
            adjoints: Vec::new(),
            column_positions: Vec::new(),
            counts_rejections: false,
            rejections: Tally::default(),
            failures: Tally::default(),
            replays: FxHashMap::default(),
        }
    }

    /// Runs a plan, and passes on what it prints if it answers.
    #[inline]
    fn heard<T, E>(&self, run_plan: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
        if !self.code.prints {
            return run_plan();
        }
        let (answer, lines) = holding_lines(run_plan);
        answer.inspect(|_| lines.for_each(|line| (self.settings().print)(&line)))
    }

    /// With its constants. It finds why a point is rejected without a tape as long as the data.
    pub(crate) fn untaped_log_density(&self, point: &[f64], prints: bool) -> Result<f64, Fault> {
        let mut rng = self.fixed_rng();
        let mut evaluator = self.evaluator(Mode::Plain, &mut rng);
        evaluator.printing = if prints { Printing::Heard } else { Printing::Silent };
        self.run_kept_terms(&mut evaluator, &Real::constants(point))?;
        Ok(Real::total(&evaluator.terms).current())
    }

    /// Leaves the gradient at the start of `adjoints`.
    pub(crate) fn taped_log_density(
        &self,
        point: &[f64],
        tape: &mut Graph,
        adjoints: &mut Vec<f64>,
        prints: bool,
    ) -> Result<f64, Fault> {
        let mut rng = self.fixed_rng();
        let mut evaluator = self.evaluator(Mode::Plain, &mut rng);
        evaluator.printing = if prints { Printing::Heard } else { Printing::Silent };
        tape.clear();
        tape.record(|| {
            self.run_density(
                &mut evaluator,
                &point.iter().map(|&x| input(x)).collect::<Vec<Real>>(),
            )
        })?;
        tape.pull_back(evaluator.terms.iter().map(|&term| (term, 1.0)), adjoints);
        Ok(evaluator.terms.iter().fold(0.0, |sum, &term| sum + tape.value(term)))
    }
}

impl Worker<'_> {
    pub fn model(&self) -> &Model {
        self.model
    }

    /// The log density, Jacobian included, at an unconstrained point. It may be infinite or NaN.
    #[inline]
    pub fn log_density(&mut self, point: &[f64], gradient: &mut [f64]) -> Result<f64, Stop> {
        let answer = match &mut self.density {
            Some((plan, workspace)) => {
                self.model.heard(|| plan.gradient(workspace, point, gradient))
            }
            None => Err(Refusal::Unsure),
        };
        let planned = answer.unwrap_or(f64::NAN);
        if answer != Err(Refusal::Unsure) && self.schedule.is_gradient_due(planned) {
            self.compare_density(point, planned)?;
        }
        answer.or_else(|refusal| self.after_refusal(refusal, point, gradient))
    }

    /// As `log_density`, for a caller who wants more than a rejection: an invalid point gives its
    /// error, and a log density that is not finite is the evaluator's. `None` is a cancellation.
    /// Where the plan is found to be wrong, the evaluator answers: see [`Model::disagreements`].
    pub fn exact_log_density(
        &mut self,
        point: &[f64],
        gradient: &mut [f64],
    ) -> Result<f64, Option<Box<Diagnostic>>> {
        match self.log_density(point, gradient) {
            Ok(log_density) if log_density.is_finite() => return Ok(log_density),
            Err(Stop::Cancelled) => return Err(None),
            _ => {}
        }
        let outcome = self.taped_log_density(point, gradient);
        if outcome.as_ref().is_ok_and(|log_density| log_density.is_finite()) {
            _ = self.compare_density(point, f64::NAN);
        }
        outcome.map_err(|fault| Some(Box::new(diagnostic(&fault, Severity::Error))))
    }

    /// Fails if the plan, which gave `planned` or else refused the point, is shown to be wrong.
    #[cold]
    fn compare_density(&mut self, point: &[f64], planned: f64) -> Result<(), Stop> {
        let Some((plan, _)) = self.density else { return Ok(()) };
        if self.comparison.finds_fault(self.model, plan, point, planned, self.schedule.highest) {
            self.density = None;
            return Err(self.model.distrust(PlanKind::Density));
        }
        Ok(())
    }

    fn after_refusal(
        &mut self,
        refusal: Refusal,
        point: &[f64],
        gradient: &mut [f64],
    ) -> Result<f64, Stop> {
        let step = if let Refusal::Rejected { step } = refusal { Some(step) } else { None };
        // Only the evaluator knows which lines come before a rejection.
        if let Some(step) = step.filter(|_| !self.model.code.prints) {
            let earlier = self.replays.get(&step).filter(|earlier| earlier.count >= REPLAYS);
            if let Some(entry) = earlier.and_then(|earlier| earlier.entry) {
                self.rejections.0[entry].1 += 1;
            }
            if earlier.is_some() || !self.counts_rejections {
                return Err(Stop::Rejected);
            }
        }
        let outcome = match step.map(|step| (step, self.model.untaped_log_density(point, true))) {
            None => self.taped_log_density(point, gradient),
            // Either rounding has put the evaluator on the other side of a bound, or the plan is
            // wrong. It earns no trust by this.
            Some((step, Ok(f64::MIN..=f64::MAX))) => {
                self.replays.remove(&step);
                self.compare_density(point, f64::NAN)?;
                return self.after_refusal(Refusal::Unsure, point, gradient);
            }
            Some((_, invalid)) => invalid,
        };
        let mut entry = None;
        let outcome = outcome.map_err(|fault| {
            let stop = stop_for(&fault);
            entry = (self.counts_rejections && fault.kind == FaultKind::Domain)
                .then(|| self.rejections.count(fault));
            stop
        });
        if let Some(step) = step {
            let earlier = self.replays.entry(step).or_default();
            *earlier = Replays {
                entry,
                count: if earlier.entry == entry { earlier.count + 1 } else { 1 },
            };
        }
        outcome
    }

    fn taped_log_density(&mut self, point: &[f64], gradient: &mut [f64]) -> Result<f64, Fault> {
        self.model.slowness.whole_gradients.fetch_add(1, Ordering::Relaxed);
        let log_density =
            self.model.taped_log_density(point, &mut self.tape, &mut self.adjoints, true)?;
        gradient.copy_from_slice(&self.adjoints[..point.len()]);
        Ok(log_density)
    }

    fn find_column_positions(&mut self, columns: usize) {
        if self.column_positions.len() != columns {
            self.column_positions = self.model.column_positions();
        }
    }

    #[cold]
    fn compare_values(&mut self, point: &[f64], rng: &mut Rng, columns: usize) -> Result<(), Stop> {
        self.find_column_positions(columns);
        let Some((plan, workspace)) = &mut self.values else { return Ok(()) };
        let run_plan = |point: &[f64], rng: &mut Rng, columns: &mut [f64]| {
            plan.values(workspace, point, rng, columns).is_ok()
        };
        if self.model.are_values_wrong(point, rng, &self.column_positions, run_plan) {
            self.values = None;
            return Err(self.model.distrust(PlanKind::Values));
        }
        Ok(())
    }

    /// Fills one number for each of the model's columns. Where generated quantities fail they are
    /// NaN, and the failure is counted.
    pub fn values(
        &mut self,
        point: &[f64],
        rng: &mut Rng,
        columns: &mut [f64],
    ) -> Result<(), Stop> {
        if self.values.is_some() && self.schedule.is_draw_due() {
            self.compare_values(point, rng, columns.len())?;
        }
        if let Some((plan, workspace)) = &mut self.values {
            // The evaluator must draw the same numbers, or a failure would be drawn again until it passed.
            let position = rng.get_word_pos();
            if self.model.heard(|| plan.values(workspace, point, rng, columns)).is_ok() {
                return Ok(());
            }
            rng.set_word_pos(position);
        }
        self.find_column_positions(columns.len());
        let point = Real::constants(point);
        let mut numbers = Vec::with_capacity(columns.len());
        let outcome = self.model.run_outputs(
            &mut self.model.evaluator(Mode::Plain, rng),
            &point,
            &mut numbers,
        );
        for (column, &position) in columns.iter_mut().zip(&self.column_positions) {
            *column = numbers.get(position).map_or(f64::NAN, |number| number.current());
        }
        match outcome {
            Err(fault) if matches!(fault.kind, FaultKind::Domain | FaultKind::Size) => {
                _ = self.failures.count(fault)
            }
            Err(fault) => return Err(stop_for(&fault)),
            Ok(()) => {}
        }
        Ok(())
    }

    /// Has the next few answers compared with the evaluator's, whatever that costs. One worker of a
    /// run does so, since a plan may be so much quicker that no comparison would ever fall due.
    pub fn compare_soon(&mut self) {
        self.schedule.require_some();
    }

    /// Rejections are expected while a sampler warms up, and are not counted until this is called.
    pub fn count_rejections(&mut self) {
        self.counts_rejections = true;
    }

    /// For each place that rejected a point, a warning about the first time, and the count.
    pub fn rejections(&self) -> Vec<(Diagnostic, u64)> {
        self.rejections.warnings()
    }

    /// The same for failures in [`Worker::values`].
    pub fn failures(&self) -> Vec<(Diagnostic, u64)> {
        self.failures.warnings()
    }
}
