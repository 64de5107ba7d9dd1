//! Trying a model before any run, for the failures that do not depend on the point.

use stan_autodiff::{FaultKind, Real};
use stan_diagnostics::{Diagnostic, Severity};
use stan_program::BlockKind;

use crate::codes::diagnostic;
use crate::evaluator::Mode;
use crate::model::Model;

const POINTS: usize = 3;

impl Model {
    /// Evaluates the model and its generated quantities, and gives the first failure on a size or
    /// an index. A point that is merely rejected is no failure.
    pub fn trial(&self) -> Option<Diagnostic> {
        let mut rng = self.fixed_rng();
        for point in self.random_points().take(POINTS) {
            let point = Real::constants(&point);
            let mut evaluator = self.evaluator(Mode::Probing, &mut rng);
            // Constants stand in for parameters here, so no term can be told to be droppable.
            let outcome = self.run_parameters(&mut evaluator, &point).and_then(|()| {
                let density = evaluator.run(self.program().body(BlockKind::Model)).map(drop);
                match density {
                    Err(fault) if fault.kind != FaultKind::Domain => Err(fault),
                    _ => evaluator.run_block(BlockKind::GeneratedQuantities).and(density),
                }
            });
            match outcome {
                Err(fault) if fault.kind == FaultKind::Size => {
                    return Some(diagnostic(&fault, Severity::Error));
                }
                Err(fault) if fault.kind == FaultKind::Domain => {}
                _ => break,
            }
        }
        None
    }
}
