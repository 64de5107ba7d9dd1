//! A statement as one opaque call of a trace.

use std::sync::Arc;

use stan_autodiff::{Real, Rng, abandon_trace};
use stan_dataflow::statements::{assigned_in, for_each_part, jump_out, named_in};
use stan_program::{Effect, Expr, ExprKind, Stmt, StmtKind, VariableId};
use stan_value::{Shape, Value};

use super::opaque::{Ran, Routine};
use super::{Evaluated, Evaluator, Mode, Printing};
use crate::prepared::PreparedProgram;

/// Each such statement copies its variables, and it may itself be in a long loop.
const MOST_NUMBERS_COPIED: usize = 2_000_000;

pub(super) struct OpaqueStatement {
    stmt: Stmt,
    /// The variables from outside that it uses, and those that it assigns to or declares.
    read: Vec<VariableId>,
    written: Vec<VariableId>,
    frame_size: usize,
    drop_constants: bool,
}

/// Not one that jumps out of itself, may read the log density, or declares a size that varies.
pub(super) fn can_be_opaque(stmt: &Stmt) -> bool {
    let mut is_closed = jump_out(std::slice::from_ref(stmt)).is_none();
    stmt.walk(&mut |inner| is_closed &= !matches!(inner.kind, StmtKind::Return(_)));
    for_each_part(stmt, &mut |_, expr| {
        is_closed &= expr.kind != ExprKind::Target && expr.effect() != Effect::Target;
    });
    match &stmt.kind {
        StmtKind::Declare(declaration) => is_closed && declaration.ty.sizes().is_empty(),
        _ => is_closed,
    }
}

impl OpaqueStatement {
    /// Its value is the written variables, as a tuple.
    pub fn run(
        &self,
        code: &Arc<PreparedProgram>,
        arguments: Vec<Value>,
        rng: &mut Rng,
        printing: Printing,
    ) -> Evaluated<Ran> {
        let mut evaluator =
            Evaluator::new(code, Mode::Plain, vec![Value::Int(0); self.frame_size], rng);
        (evaluator.printing, evaluator.drop_constants) = (printing, self.drop_constants);
        self.read
            .iter()
            .zip(arguments)
            .for_each(|(&variable, value)| evaluator.set(variable, value));
        evaluator.execute(&self.stmt)?;
        let value =
            Value::tuple(self.written.iter().map(|&variable| evaluator.variable(variable).clone()));
        Ok(Ran { value, term: Real::total(&evaluator.terms), steps: evaluator.steps() })
    }
}

impl Evaluator<'_> {
    /// Records the rest of a `while` loop, from a pass that is about to begin. Says whether it could.
    pub(super) fn trace_loop_opaquely(&mut self, stmt: &Stmt, condition: &Expr) -> Evaluated<bool> {
        // The condition has been tested for this pass, and the call will test it again.
        let mut has_effects = false;
        condition.walk(&mut |part| {
            has_effects |= matches!(part.effect(), Effect::Random | Effect::Jacobian);
        });
        Ok(!has_effects && can_be_opaque(stmt) && self.record_statement(stmt, |_, _| true)?)
    }

    /// Says whether it could. If not, the trace is given up.
    pub(super) fn trace_statement_opaquely(&mut self, stmt: &Stmt) -> Evaluated<bool> {
        let is_recorded = self.record_statement(stmt, |this, numbers| {
            this.obstacles.as_mut().is_some_and(|obstacles| obstacles.allows_copy(stmt, numbers))
        })?;
        if !is_recorded {
            abandon_trace();
        }
        Ok(is_recorded)
    }

    fn record_statement(
        &mut self,
        stmt: &Stmt,
        allows_copy: impl FnOnce(&mut Self, usize) -> bool,
    ) -> Evaluated<bool> {
        let read = Vec::from_iter(named_in(stmt));
        let arguments = Vec::from_iter(read.iter().map(|&each| self.variable(each).clone()));
        let numbers = arguments.iter().map(|value| Shape::of(value).numbers()).sum();
        if self.numbers_copied + numbers > MOST_NUMBERS_COPIED && self.numbers_copied > 0
            || !allows_copy(self, numbers)
        {
            return Ok(false);
        }
        self.numbers_copied += numbers;
        let (mut written, mut is_random) = (Vec::from_iter(assigned_in(stmt)), false);
        for_each_part(stmt, &mut |_, expr| is_random |= expr.effect() == Effect::Random);
        if let StmtKind::Declare(declaration) = &stmt.kind {
            let bare = stan_program::Declaration {
                initial: None,
                ty: declaration.ty.clone(),
                ..**declaration
            };
            self.declare(&bare, stmt.span)?;
            written.push(declaration.variable);
        }
        let body = Box::new(OpaqueStatement {
            stmt: stmt.clone(),
            read,
            written: written.clone(),
            frame_size: self.frame.len(),
            drop_constants: self.drop_constants,
        });
        let routine = Routine::Statement { code: self.code.clone(), body };
        let (Ran { value, term, steps }, operations) =
            self.record_routine(routine, is_random, &arguments)?;
        self.obstacles.iter_mut().for_each(|it| it.note_work_aside(stmt, operations, steps));
        self.add_term(term, stmt.span);
        for (&variable, value) in written.iter().zip(value.items()) {
            if self.write(variable, &[], value).is_err() {
                abandon_trace();
            }
        }
        Ok(true)
    }
}
