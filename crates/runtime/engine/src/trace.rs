//! Tracing a model into plans.

use rand::RngExt;
use stan_autodiff::{Fault, FaultKind, Folding, Graph, Real, Sums, input};
use stan_plan::{Backend, Plan};
use stan_program::STACK_BYTES;

use crate::evaluator::{Evaluator, Mode};
use crate::model::Model;

/// The radii of the random points tried in turn, since a trace needs one that is not rejected.
const RADII: [f64; 12] = [0.5, 0.1, 2.0, 1.0, 0.01, 2.0, 1.0, 2.0, 0.5, 2.0, 2.0, 2.0];

/// How many operations are traced before they are folded into tables: some 10 MB of them, and
/// enough that each parameter recurs among them, so that a piece simplifies as the whole would.
const LONGEST_PIECE: usize = 1 << 18;
const PIECE_FOR_PARAMETER: usize = 200;

impl Model {
    /// Compiles the model for speed. Whatever cannot be traced stays with the evaluator, and no
    /// answer changes beyond rounding. `start` is a valid point, if one is known.
    pub fn accelerate(&mut self, start: Option<&[f64]>) {
        let (density, values) = std::thread::scope(|scope| {
            let thread = std::thread::Builder::new()
                .stack_size(STACK_BYTES)
                .spawn_scoped(scope, || self.trace_values(start));
            (self.trace_density(start), thread.ok().and_then(|thread| thread.join().ok().flatten()))
        });
        (self.density_plan, self.values_plan) = (density, values);
    }

    /// The steps of the plans, for those who profile them.
    pub fn describe_plans(&self) -> String {
        let describe = |plan: &Option<Plan>| {
            plan.as_ref().map_or("the evaluator\n".to_owned(), |plan| format!("{plan:?}"))
        };
        format!(
            "log density:\n{}values:\n{}",
            describe(&self.density_plan),
            describe(&self.values_plan)
        )
    }

    /// A rough cost of one gradient in nanoseconds, which depends on the model alone.
    pub fn gradient_cost(&self) -> f64 {
        self.density_plan.as_ref().map_or(1e5, Plan::cost)
    }

    fn trace_density(&self, start: Option<&[f64]>) -> Option<Plan> {
        // Only the finished trace shows whether a sum that was folded has other uses.
        for sums in [Sums::All, Sums::Terms, Sums::None] {
            let (graph, target) = self.trace(start, sums, |evaluator, point| {
                self.run_density(evaluator, point)?;
                // A constant log(0) marks a branch that other points need not take.
                let is_ruled_out = |term: &Real| term.as_constant().is_some_and(|x| !x.is_finite());
                match evaluator.terms.iter().any(is_ruled_out) {
                    true => Err(Fault::domain("outside the support")),
                    false => Ok(Real::total(&evaluator.terms)),
                }
            })?;
            let plan = Plan::for_gradient(graph, self.dimension(), target, Backend::default());
            if plan.is_some() {
                return plan;
            }
        }
        None
    }

    fn trace_values(&self, start: Option<&[f64]>) -> Option<Plan> {
        let (graph, numbers) = self.trace(start, Sums::None, |evaluator, point| {
            let mut numbers = Vec::new();
            self.run_outputs(evaluator, point, &mut numbers).map(|()| numbers)
        })?;
        let columns: Vec<Real> =
            self.column_positions().into_iter().map(|position| numbers[position]).collect();
        Plan::for_values(graph, self.dimension(), &columns, Backend::default())
    }

    fn trace<T>(
        &self,
        start: Option<&[f64]>,
        sums: Sums,
        run: impl Fn(&mut Evaluator<'_>, &[Real]) -> Result<T, Fault>,
    ) -> Option<(Graph, T)> {
        let mut rng = self.fixed_rng();
        let inputs = self.dimension();
        let usual_piece = LONGEST_PIECE.max(PIECE_FOR_PARAMETER * inputs);
        let longest_piece = self.code.settings.longest_piece.unwrap_or(usual_piece);
        let mut untraceable = 0;
        for point in start.map(<[f64]>::to_vec).into_iter().chain(self.random_points()) {
            let mut graph = Graph::trace();
            graph.folding = Some(Folding { longest_piece, inputs, sums });
            let outcome = graph.record(|| {
                let inputs: Vec<Real> = point.iter().map(|&x| input(x)).collect();
                run(&mut self.evaluator(Mode::Tracing, &mut rng), &inputs)
            });
            match outcome {
                Ok(result) if !graph.peeked => return Some((graph, result)),
                // The obstacle may lie in a branch that another point does not take.
                Ok(_) if untraceable < 1 => untraceable += 1,
                Err(fault) if fault.kind == FaultKind::Domain => {}
                _ => return None,
            }
        }
        None
    }

    pub(crate) fn random_points(&self) -> impl Iterator<Item = Vec<f64>> {
        let mut rng = self.fixed_rng();
        RADII.into_iter().map(move |radius| {
            (0..self.dimension()).map(|_| rng.random_range(-radius..radius)).collect()
        })
    }
}
