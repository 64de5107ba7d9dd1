//! A `while` loop whose end depends on the point, as one opaque call of a trace.

use std::sync::Arc;

use stan_autodiff::{Real, Rng};
use stan_dataflow::statements::{assigned_in, for_each_part, named_in};
use stan_program::{Effect, Expr, ExprKind, Stmt, StmtKind, VariableId};
use stan_value::Value;

use super::opaque::Routine;
use super::{Evaluated, Evaluator, Mode};
use crate::prepared::PreparedProgram;

/// Each such loop copies its variables, and it may itself be in a long loop.
const MOST_NUMBERS_COPIED: usize = 2_000_000;

pub(super) struct OpaqueLoop {
    stmt: Stmt,
    /// The variables from outside that it uses, and those of them that it assigns to.
    read: Vec<VariableId>,
    written: Vec<VariableId>,
    is_random: bool,
    frame_size: usize,
    drop_constants: bool,
}

impl OpaqueLoop {
    /// `None` for a loop that returns, prints or may read the log density.
    fn of(stmt: &Stmt, frame_size: usize, drop_constants: bool) -> Option<OpaqueLoop> {
        let (mut is_random, mut is_closed) = (false, true);
        stmt.walk(&mut |inner| {
            is_closed &= !matches!(inner.kind, StmtKind::Return(_) | StmtKind::Print(_))
        });
        for_each_part(stmt, &mut |_, expr| {
            is_random |= expr.effect() == Effect::Random;
            is_closed &= expr.kind != ExprKind::Target && expr.effect() != Effect::Target;
        });
        is_closed.then(|| OpaqueLoop {
            stmt: stmt.clone(),
            read: Vec::from_iter(named_in(stmt)),
            written: Vec::from_iter(assigned_in(stmt)),
            is_random,
            frame_size,
            drop_constants,
        })
    }

    /// The assigned variables as a tuple, and what the loop adds to the log density.
    pub fn run(
        &self,
        code: &Arc<PreparedProgram>,
        arguments: Vec<Value>,
        rng: &mut Rng,
        prints: bool,
    ) -> Evaluated<(Value, Real)> {
        let mut evaluator =
            Evaluator::new(code, Mode::Plain, vec![Value::Int(0); self.frame_size], rng);
        (evaluator.prints, evaluator.drop_constants) = (prints, self.drop_constants);
        self.read
            .iter()
            .zip(arguments)
            .for_each(|(&variable, value)| evaluator.set(variable, value));
        evaluator.execute(&self.stmt)?;
        let written =
            Value::tuple(self.written.iter().map(|&variable| evaluator.variable(variable).clone()));
        Ok((written, Real::total(&evaluator.terms)))
    }
}

impl Evaluator<'_> {
    /// Records the rest of a loop, from a pass that is about to begin. Says whether it could.
    pub(super) fn trace_loop_opaquely(&mut self, stmt: &Stmt, condition: &Expr) -> Evaluated<bool> {
        // The condition has been tested for this pass, and the call will test it again.
        let mut has_effects = false;
        condition.walk(&mut |part| {
            has_effects |= matches!(part.effect(), Effect::Random | Effect::Jacobian);
        });
        if has_effects {
            return Ok(false);
        }
        let Some(body) = OpaqueLoop::of(stmt, self.frame.len(), self.drop_constants) else {
            return Ok(false);
        };
        let arguments: Vec<Value> =
            body.read.iter().map(|&variable| self.variable(variable).clone()).collect();
        self.numbers_copied +=
            arguments.iter().map(|value| stan_value::Shape::of(value).numbers()).sum::<usize>();
        if self.numbers_copied > MOST_NUMBERS_COPIED {
            return Ok(false);
        }
        let (written, is_random) = (body.written.clone(), body.is_random);
        let (values, term) = self.trace_opaquely(
            Routine::Loop { code: self.code.clone(), body: Box::new(body) },
            is_random,
            &arguments,
        )?;
        self.add_term(term, stmt.span);
        Ok(written
            .iter()
            .zip(values.items())
            .all(|(&variable, value)| self.write(variable, &[], value).is_ok()))
    }
}
