//! Branches. In a trace, one that depends on the point runs both arms and selects between them.
//!
//! An arm's writes, terms and checks apply only where its condition holds. An arm that cannot be
//! traced so, and that this point does not take, is assumed not to be taken: where it is, the
//! evaluator answers.

use stan_autodiff::{Fault, FaultKind, Real, abandon_trace, attempt, is_skipped, under_condition};
use stan_program::{Expr, Stmt};
use stan_value::{Shape, Value};

use super::assign::same_sizes;
use super::statement::Flow;
use super::{Evaluated, Evaluator, Mode};

/// Tracing both arms of a recursion would never end.
const DEEPEST: usize = 10;

#[derive(Default)]
pub(super) struct Branches {
    /// For each enclosing arm, 1 where it and all those around it are taken.
    conditions: Vec<Real>,
    /// How many arms enclosed the call that made this frame, and each of its variables' declarations.
    frame_depth: usize,
    declared_depths: Vec<usize>,
}

impl Branches {
    #[inline]
    pub fn condition(&self) -> Option<Real> {
        self.conditions.last().copied()
    }

    /// A variable that was declared in this arm does not exist where the arm is not taken.
    #[inline]
    pub fn condition_on_writing(&self, slot: usize) -> Option<Real> {
        let condition = self.condition()?;
        let declared = self.declared_depths.get(slot).copied().unwrap_or(0).max(self.frame_depth);
        (declared < self.conditions.len()).then_some(condition)
    }

    #[inline]
    pub fn note_declaration(&mut self, slot: usize) {
        if self.declared_depths.len() <= slot && !self.conditions.is_empty() {
            self.declared_depths.resize(slot + 1, 0);
        }
        if let Some(depth) = self.declared_depths.get_mut(slot) {
            *depth = self.conditions.len();
        }
    }

    pub fn enter_frame(&mut self) -> (usize, Vec<usize>) {
        (
            std::mem::replace(&mut self.frame_depth, self.conditions.len()),
            std::mem::take(&mut self.declared_depths),
        )
    }

    pub fn leave_frame(&mut self, outer: (usize, Vec<usize>)) {
        (self.frame_depth, self.declared_depths) = outer;
    }
}

enum Truth {
    Known(bool),
    /// 1 or 0.
    Traced(Real),
}

impl Evaluator<'_> {
    #[inline]
    fn truth(&self, condition: Real) -> Truth {
        if self.mode == Mode::Tracing && !condition.is_constant() {
            Truth::Traced(1.0 - condition.equals(0.0))
        } else {
            Truth::Known(condition.current() != 0.0)
        }
    }

    #[inline]
    fn evaluate_condition(&mut self, condition: &Expr) -> Evaluated<Real> {
        self.evaluate(condition).map(|value| self.compared(&value))
    }

    pub(super) fn if_else(
        &mut self,
        condition: &Expr,
        then: &Stmt,
        otherwise: Option<&Stmt>,
    ) -> Evaluated<Flow> {
        let condition = self.evaluate_condition(condition)?;
        let run_otherwise =
            |this: &mut Self| otherwise.map_or(Ok(Flow::Next), |otherwise| this.execute(otherwise));
        match self.truth(condition) {
            Truth::Known(true) => self.execute(then),
            Truth::Known(false) => run_otherwise(self),
            Truth::Traced(holds) => {
                let first = self.statement_arm(holds, |this| this.execute(then))?;
                let second = self.statement_arm(1.0 - holds, run_otherwise)?;
                self.join(holds, first, second)
            }
        }
    }

    pub(super) fn run_unless_returned(
        &mut self,
        returned: Real,
        value: Value,
        rest: &[Stmt],
    ) -> Evaluated<Flow> {
        let rest = self.statement_arm(1.0 - returned, |this| this.run(rest))?;
        self.join(returned, Some(Flow::Return(value)), rest)
    }

    pub(super) fn conditional(
        &mut self,
        condition: &Expr,
        then: &Expr,
        otherwise: &Expr,
    ) -> Evaluated {
        let condition = self.evaluate_condition(condition)?;
        match self.truth(condition) {
            Truth::Known(holds) => self.evaluate(if holds { then } else { otherwise }),
            Truth::Traced(holds) => {
                let first = self.arm(holds, |this| this.evaluate(then))?;
                let second = self.arm(1.0 - holds, |this| this.evaluate(otherwise))?;
                match (first, second) {
                    (Some(first), Some(second)) => Ok(self.merge(holds, &first, &second)),
                    (first, second) => first.or(second).ok_or_else(no_arm_left),
                }
            }
        }
    }

    /// `left && right`, or `left || right`.
    pub(super) fn short_circuit(&mut self, is_or: bool, left: Real, right: &Expr) -> Evaluated {
        let truth_of_right =
            |this: &mut Self| Ok(1.0 - this.evaluate_condition(right)?.equals(0.0));
        let outcome = match self.truth(left) {
            Truth::Known(holds) if holds == is_or => return Ok(holds.into()),
            Truth::Known(_) => truth_of_right(self)?,
            Truth::Traced(holds) => {
                let undecided = if is_or { 1.0 - holds } else { holds };
                let right = self.arm(undecided, truth_of_right)?;
                right.map_or(holds, |right| undecided.select(right, holds))
            }
        };
        Ok(self.whole_number(outcome))
    }

    fn statement_arm(
        &mut self,
        condition: Real,
        work: impl FnOnce(&mut Self) -> Evaluated<Flow>,
    ) -> Evaluated<Option<Flow>> {
        self.arm(condition, |this| {
            work(this).inspect(|flow| {
                if matches!(flow, Flow::Break | Flow::Continue) {
                    abandon_trace();
                }
            })
        })
    }

    /// `None` where the plan will not go this way, because the arm rejects or cannot be traced.
    pub(super) fn arm<T>(
        &mut self,
        condition: Real,
        work: impl FnOnce(&mut Self) -> Evaluated<T>,
    ) -> Evaluated<Option<T>> {
        let reached =
            self.branches.condition().map_or(condition, |outer| outer.select(condition, 0.0));
        // Inside an arm that is itself skipped, the condition may hold although nothing here runs.
        let is_taken = condition.current() != 0.0;
        let is_reached = is_taken && !is_skipped();
        if !is_taken && self.branches.conditions.len() >= DEEPEST {
            condition.usually_within(0.0, 0.0);
            return Ok(None);
        }
        self.branches.conditions.push(reached);
        let mark = self.obstacles.as_ref().map_or(0, |obstacles| obstacles.mark());
        let (outcome, holds) = attempt(|| under_condition(condition, || work(self)));
        self.branches.conditions.pop();
        match (&mut self.obstacles, &outcome) {
            (Some(obstacles), Err(_)) => obstacles.forget_all_since(mark),
            (Some(obstacles), Ok(_)) if !holds && !is_taken => obstacles.note_assumption(mark),
            _ => {}
        }
        match outcome {
            Err(fault) if is_reached || fault.kind == FaultKind::Interrupted => Err(fault),
            // Like every check, this one applies only where the enclosing arms are taken.
            Err(fault) if holds && fault.kind == FaultKind::Domain => {
                condition.must_lie_within(0.0, 0.0);
                Ok(None)
            }
            Ok(result) if holds || is_taken => {
                if !holds {
                    abandon_trace();
                }
                Ok(Some(result))
            }
            _ => {
                condition.usually_within(0.0, 0.0);
                Ok(None)
            }
        }
    }

    fn join(
        &mut self,
        condition: Real,
        first: Option<Flow>,
        second: Option<Flow>,
    ) -> Evaluated<Flow> {
        let (first, second) = match (first, second) {
            (Some(first), Some(second)) => (first, second),
            (first, second) => return first.or(second).ok_or_else(no_arm_left),
        };
        let leaves_loop = |flow: &Flow| matches!(flow, Flow::Break | Flow::Continue);
        if leaves_loop(&first) || leaves_loop(&second) {
            return Ok(if condition.value() != 0.0 { first } else { second });
        }
        let returns = |flow: Flow| match flow {
            Flow::Return(value) => (Real::ONE, Some(value)),
            Flow::ReturnWhere(returned, value) => (returned, Some(value)),
            _ => (Real::ZERO, None),
        };
        let ((first_returned, first), (second_returned, second)) =
            (returns(first), returns(second));
        let value = match (first, second) {
            (Some(first), Some(second)) => self.merge(condition, &first, &second),
            (Some(only), None) | (None, Some(only)) => only,
            (None, None) => return Ok(Flow::Next),
        };
        Ok(match condition.select(first_returned, second_returned) {
            Real::ONE => Flow::Return(value),
            returned => Flow::ReturnWhere(returned, value),
        })
    }

    pub(super) fn merge(&mut self, condition: Real, then: &Value, otherwise: &Value) -> Value {
        if !same_sizes(then, otherwise) {
            return if condition.value() != 0.0 { then } else { otherwise }.clone();
        }
        self.has_traced_ints = true;
        select_each(condition, then, otherwise)
    }
}

/// Ends the enclosing arm, which this point skips, where the plan follows neither arm inside it.
/// That reads as a rejection, but a plan with an assumption leaves every refusal to the evaluator.
pub(super) fn no_arm_left() -> Fault {
    Fault::domain("both arms of a branch fail")
}

/// Part by part, since the elements of an array expression may differ in size.
fn select_each(condition: Real, then: &Value, otherwise: &Value) -> Value {
    let parts = || {
        let pairs = then.items().iter().zip(otherwise.items());
        pairs.map(|(then, otherwise)| select_each(condition, then, otherwise))
    };
    match then {
        Value::Array(_) => Value::array(parts()),
        Value::Tuple(_) => Value::tuple(parts()),
        _ => {
            let (first, second) = (then.numbers(), otherwise.numbers());
            let mut merged = first
                .iter()
                .zip(second.iter())
                .map(|(&first, &second)| condition.select(first, second));
            Shape::of(then).fill(&mut || merged.next().unwrap_or(Real::NAN))
        }
    }
}
