//! Tracing a model into plans.

use std::panic::resume_unwind;

use rand::RngExt;
use stan_autodiff::{Domain, Fault, FaultKind, Folding, Graph, Real, Sums, call_with, input};
use stan_plan::{Backend, Plan};
use stan_program::STACK_BYTES;

use crate::evaluator::{Evaluator, Mode, OPERATIONS_IN_A_STEP, Obstacles};
use crate::guard::{GuardedPlan, PlanKind};
use crate::model::Model;
use crate::slowness::Slowness;

/// The radii of the random points tried in turn, since a trace needs one that is not rejected.
const RADII: [f64; 12] = [0.5, 0.1, 2.0, 1.0, 0.01, 2.0, 1.0, 2.0, 0.5, 2.0, 2.0, 2.0];

/// How many operations are traced before they are folded into tables: some 10 MB of them, and
/// enough that each parameter recurs among them, so that a piece simplifies as the whole would.
const LONGEST_PIECE: usize = 1 << 18;
const PIECE_FOR_PARAMETER: usize = 200;

/// Rough nanoseconds that the evaluator takes to begin, and for an operation.
const EVALUATION_COST: f64 = 4000.0;
const OPERATION_COST: f64 = 15.0;

/// Each sets aside one more statement, or the loop around one.
const MOST_RETRACES: usize = 12;

struct Trace<T> {
    graph: Graph,
    result: T,
    evaluator_cost: f64,
}

/// Debug builds break a plan on request, so that tests can see the guard catch it.
fn is_broken(part: &str) -> bool {
    cfg!(debug_assertions) && std::env::var("STAN_LS_BREAK_PLAN").is_ok_and(|value| value == part)
}

/// A term that leaves the log density right and its gradient wrong.
fn zero_with_slope(x: Real) -> Result<Real, Fault> {
    let outputs = call_with(
        &[x],
        1,
        |call| {
            call.outputs[0] = 0.0;
            Ok(())
        },
        |call| call.input_adjoints[0] = call.output_adjoints[0],
    )?;
    Ok(outputs[0])
}

impl Model {
    /// Compiles the model for speed. Whatever cannot be traced stays with the evaluator, and no
    /// answer changes beyond rounding. `start` is a valid point, if one is known.
    pub fn accelerate(&mut self, start: Option<&[f64]>) {
        let mut slowness = Slowness::default();
        let (density, values) = std::thread::scope(|scope| {
            let thread = std::thread::Builder::new()
                .stack_size(STACK_BYTES)
                .spawn_scoped(scope, || self.trace_values(start));
            let density = self.trace_density(start, &mut slowness);
            let values = match thread {
                Ok(thread) => thread.join().unwrap_or_else(|panic| resume_unwind(panic)),
                Err(_) => self.trace_values(start),
            };
            (density, values)
        });
        (self.density_plan, self.values_plan, self.slowness) = (density, values, slowness);
    }

    /// As [`Model::accelerate`], for a caller who needs few draws or none.
    pub fn accelerate_density(&mut self, start: Option<&[f64]>) {
        let mut slowness = Slowness::default();
        self.density_plan = self.trace_density(start, &mut slowness);
        self.slowness = slowness;
    }

    /// The steps of the plans, for those who profile them.
    pub fn describe_plans(&self) -> String {
        let describe = |kind: PlanKind| {
            let plan = self.trusted_plan(kind);
            plan.map_or("the evaluator\n".to_owned(), |guarded| format!("{:?}", guarded.plan))
        };
        format!(
            "log density:\n{}values:\n{}",
            describe(PlanKind::Density),
            describe(PlanKind::Values)
        )
    }

    /// A rough cost of one gradient in nanoseconds, which depends on the model alone.
    pub fn gradient_cost(&self) -> f64 {
        self.trusted_plan(PlanKind::Density).map_or(1e5, |guarded| guarded.plan.cost())
    }

    fn trace_density(&self, start: Option<&[f64]>, slowness: &mut Slowness) -> Option<GuardedPlan> {
        // Only the finished trace shows whether a sum that was folded has other uses.
        for sums in [Sums::All, Sums::Terms, Sums::None] {
            let trace =
                self.trace(start, (PlanKind::Density, sums), slowness, |evaluator, point| {
                    self.run_density(evaluator, point)?;
                    if is_broken("density") {
                        evaluator.terms.push(point[0]);
                    } else if is_broken("gradient") {
                        evaluator.terms.push(zero_with_slope(point[0])?);
                    } else if is_broken("refusals") {
                        point[0].require(Domain::POSITIVE, "first coordinate")?;
                    }
                    // A constant log(0) marks a branch that other points need not take.
                    let is_ruled_out =
                        |term: &Real| term.as_constant().is_some_and(|x| !x.is_finite());
                    match evaluator.terms.iter().any(is_ruled_out) {
                        true => Err(Fault::domain("outside the support")),
                        false => Ok(Real::total(&evaluator.terms)),
                    }
                })?;
            let plan =
                Plan::for_gradient(trace.graph, self.dimension(), trace.result, Backend::default());
            if let Some(plan) = plan {
                return Some(GuardedPlan::new(plan, trace.evaluator_cost));
            }
        }
        None
    }

    fn trace_values(&self, start: Option<&[f64]>) -> Option<GuardedPlan> {
        let trace = self.trace(
            start,
            (PlanKind::Values, Sums::None),
            &mut Slowness::default(),
            |evaluator, point| {
                let mut numbers = Vec::new();
                self.run_outputs(evaluator, point, &mut numbers)?;
                assert!(!is_broken("tracing"), "tracing was broken on purpose");
                if is_broken("values") {
                    numbers[0] += 1.0;
                }
                Ok(numbers)
            },
        )?;
        let columns: Vec<Real> =
            self.column_positions().into_iter().map(|position| trace.result[position]).collect();
        let plan = Plan::for_values(trace.graph, self.dimension(), &columns, Backend::default())?;
        Some(GuardedPlan::new(plan, trace.evaluator_cost))
    }

    /// Traces again for as long as that sets more statements aside.
    fn trace<T>(
        &self,
        start: Option<&[f64]>,
        (kind, sums): (PlanKind, Sums),
        slowness: &mut Slowness,
        run: impl Fn(&mut Evaluator<'_>, &[Real]) -> Result<T, Fault>,
    ) -> Option<Trace<T>> {
        let mut rng = self.fixed_rng();
        let inputs = self.dimension();
        let usual_piece = LONGEST_PIECE.max(PIECE_FOR_PARAMETER * inputs);
        let longest_piece = self.code.settings.longest_piece.unwrap_or(usual_piece);
        let further = self.further_points().take_while(|_| matches!(kind, PlanKind::Density));
        let valid = further
            .filter(|point| self.untaped_log_density(point, false).is_ok_and(f64::is_finite));
        let points = start.map(<[f64]>::to_vec).into_iter().chain(self.random_points());
        let mut points = points.chain(valid.take(2)).peekable();
        let (mut obstacles, mut retraces, mut untraceable) = (Obstacles::default(), 0, 0);
        while let Some(point) = points.peek() {
            let mut graph = Graph::trace();
            graph.folding = Some(Folding { longest_piece, inputs, sums });
            graph.is_exact = matches!(kind, PlanKind::Values);
            let mut evaluator = self.evaluator(Mode::Tracing, &mut rng);
            evaluator.obstacles = Some(Box::new(obstacles.afresh()));
            let outcome = graph.record(|| {
                let inputs: Vec<Real> = point.iter().map(|&x| input(x)).collect();
                run(&mut evaluator, &inputs)
            });
            match outcome {
                // A density gave log(0), which says nothing about valid points.
                Ok(_) if graph.has_failed_check => {}
                Ok(result) => {
                    let operations = graph.operations + OPERATIONS_IN_A_STEP * evaluator.steps();
                    let met = evaluator.obstacles.take().unwrap_or_default();
                    if let Some(next) = met.for_next_trace(operations, graph.peeked)
                        && retraces < MOST_RETRACES
                    {
                        (obstacles, retraces) = (next, retraces + 1);
                        continue;
                    }
                    let evaluator_cost = EVALUATION_COST + OPERATION_COST * operations as f64;
                    let in_time = |(span, operations)| (span, OPERATION_COST * operations as f64);
                    slowness.whole = met.culprit(graph.peeked).map(|span| (span, evaluator_cost));
                    slowness.aside = met.costliest_aside().filter(|_| !graph.peeked).map(in_time);
                    if !graph.peeked {
                        return Some(Trace { graph, result, evaluator_cost });
                    }
                    // The obstacle may lie in a branch that another point does not take.
                    untraceable += 1;
                    (untraceable < 2).then_some(())?;
                }
                Err(fault) if fault.kind == FaultKind::Domain => {}
                Err(_) => return None,
            }
            points.next();
        }
        None
    }

    pub(crate) fn random_points(&self) -> impl Iterator<Item = Vec<f64>> {
        self.points_within(RADII.into_iter())
    }

    /// For a narrow support: as many as four chains would try before they gave up.
    fn further_points(&self) -> impl Iterator<Item = Vec<f64>> {
        self.points_within(std::iter::repeat_n(2.0, 400))
    }

    fn points_within(&self, radii: impl Iterator<Item = f64>) -> impl Iterator<Item = Vec<f64>> {
        let mut rng = self.fixed_rng();
        radii.map(move |radius| {
            (0..self.dimension()).map(|_| rng.random_range(-radius..radius)).collect()
        })
    }
}
