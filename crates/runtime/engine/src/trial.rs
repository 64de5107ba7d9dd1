//! Trying a model at a few points before any run, and telling which failures hold at all points.

use std::cell::OnceCell;

use stan_autodiff::{Fault, FaultKind, Real};
use stan_dataflow::Chance;
use stan_diagnostics::{Diagnostic, Severity, Span};
use stan_program::{BlockKind, ExprKind, Program, StmtKind};

use crate::codes::diagnostic;
use crate::evaluator::Mode;
use crate::model::Model;

const POINTS: usize = 3;

pub struct Trial<'a> {
    program: &'a Program,
    /// Worked out only where there is a failure or a doubt to judge.
    chance: OnceCell<Chance<'a>>,
    size_fault: Option<Fault>,
    /// For each point, why the log density rejected it.
    rejections: Vec<Vec<Fault>>,
    /// Whether some point went through every block with no statement left undone.
    is_complete: bool,
}

impl Model {
    /// Evaluates the model and its generated quantities, up to the first failure on a size.
    pub fn trial(&self) -> Trial<'_> {
        let mut trial = Trial {
            program: self.program(),
            chance: OnceCell::new(),
            size_fault: None,
            rejections: Vec::new(),
            is_complete: false,
        };
        let mut rng = self.fixed_rng();
        for point in self.random_points().take(POINTS) {
            let point = Real::constants(&point);
            let mut evaluator = self.evaluator(Mode::Probing, &mut rng);
            // Constants stand in for parameters here, so no term can be told to be droppable.
            let parameters = self.run_parameters(&mut evaluator, &point);
            let has_parameters = parameters.is_ok();
            let mut outcome = parameters
                .and_then(|()| evaluator.run(self.program().body(BlockKind::Model)).map(drop));
            let is_rejection = |fault: &Fault| fault.kind == FaultKind::Domain;
            if outcome.as_ref().err().is_none_or(is_rejection) {
                let mut rejections = evaluator.rejections.clone();
                rejections.extend(outcome.clone().err());
                trial.rejections.push(rejections);
                if has_parameters {
                    outcome = evaluator.run_block(BlockKind::GeneratedQuantities).and(outcome);
                }
            }
            match outcome {
                Ok(()) => trial.is_complete |= evaluator.rejections.is_empty(),
                Err(fault) if is_rejection(&fault) => {}
                Err(fault) => {
                    trial.size_fault = Some(fault).filter(|fault| fault.kind == FaultKind::Size);
                    break;
                }
            }
        }
        trial
    }
}

impl<'a> Trial<'a> {
    /// It is an error only where the data alone make the model fail.
    pub fn failure(&self) -> Option<Diagnostic> {
        self.size_fault
            .as_ref()
            .map(|fault| self.judge_size(fault))
            .or_else(|| self.certain_rejection())
    }

    /// Whether the sizes and indices in a place fit at every point.
    pub fn never_fails(&self, place: Span) -> bool {
        self.is_complete
            && !self.chance().decides_reaching(place)
            && !self.chance().decides_indices(place)
    }

    fn chance(&self) -> &Chance<'a> {
        self.chance.get_or_init(|| Chance::of(self.program))
    }

    fn judge_size(&self, fault: &Fault) -> Diagnostic {
        let place = fault.place.unwrap_or_default();
        let severity = match self.chance() {
            chance if chance.decides_indices(place) => Severity::Hint,
            chance if chance.decides_reaching(place) => Severity::Warning,
            _ => return diagnostic(fault, Severity::Error),
        };
        diagnostic(fault, severity).with_help(
            "this happened at a random point, and depends on parameters or random draws; a run \
             stops if it meets such a point",
        )
    }

    /// One that every point met in the same words, which rules out a limit set by a parameter.
    fn certain_rejection(&self) -> Option<Diagnostic> {
        let [first, others @ ..] = &self.rejections[..] else { return None };
        let is_everywhere = |fault: &&Fault| {
            let is_same =
                |other: &Fault| (other.place, &other.message) == (fault.place, &fault.message);
            !others.is_empty() && others.iter().all(|point| point.iter().any(is_same))
        };
        let fault =
            first.iter().filter(is_everywhere).find(|fault| self.follows_from_data(fault))?;
        let help = "this follows from the data alone, so no run can start";
        Some(diagnostic(fault, Severity::Error).with_help(help))
    }

    fn follows_from_data(&self, fault: &Fault) -> bool {
        let (chance, place) = (self.chance(), fault.place.unwrap_or_default());
        let Some(stmt) = chance.statement(place) else { return false };
        let mut is_fixed = matches!(stmt.kind, StmtKind::Reject(_)) && stmt.span == place;
        stmt.for_each_expression(&mut |expr| {
            expr.walk(&mut |part| {
                if let (ExprKind::Call(_, arguments), true) = (&part.kind, part.span == place) {
                    let culprit = fault.argument.and_then(|position| arguments.get(position));
                    is_fixed |= culprit.is_some_and(|culprit| !chance.varies(culprit));
                }
            })
        });
        is_fixed && !chance.decides_reaching(place)
    }
}
