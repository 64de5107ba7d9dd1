//! Calls of users' functions, and what their arguments stand for.

use stan_program::{Callee, Expr, ExprKind, FunctionId, Origin, Program, Stmt, VariableId};
use stan_signatures::{Function, Variadic};

use crate::Flow;
use crate::flow::Position;
use crate::walk::Body;

/// The blocks, or one call of a function by way of one chain of callers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Frame(pub(crate) Option<u32>);

impl Frame {
    /// Given with an expression inside a function, it stands for all calls at once.
    pub const BLOCKS: Frame = Frame(None);
}

/// A call that runs the body of a user's function.
#[derive(Clone, Copy)]
pub struct UserCall<'a> {
    pub function: FunctionId,
    given: &'a [Expr],
    declared: &'a [VariableId],
    /// `reduce_sum(f, x, grainsize, …)` adds up `f(slice of x, start, end, …)`.
    is_partial_sum: bool,
}

pub(crate) struct Call<'a> {
    pub call: UserCall<'a>,
    pub caller: Frame,
    pub at: Position<'a>,
    /// The statement of a block that the chain of calls starts from.
    pub start: &'a Stmt,
}

impl<'a> UserCall<'a> {
    pub fn of(program: &'a Program, expr: &'a Expr) -> Option<Self> {
        let ExprKind::Call(callee, arguments) = &expr.kind else { return None };
        let (function, is_partial_sum) = match (callee, &arguments.first().map(|first| &first.kind))
        {
            (Callee::User { function, .. }, _) => (*function, false),
            (Callee::Builtin(name), Some(ExprKind::Function(function, _)))
                if stan_signatures::function(name).and_then(Function::variadic)
                    == Some(Variadic::PartialSums) =>
            {
                (*function, true)
            }
            _ => return None,
        };
        let stan_program::Function { arguments: declared, body: Some(_), .. } = &program[function]
        else {
            return None;
        };
        Some(UserCall { function, given: arguments, declared, is_partial_sum })
    }

    /// What the call gives, each with the function's argument that it becomes, if any.
    pub fn arguments(self) -> impl Iterator<Item = (&'a Expr, Option<VariableId>)> {
        self.given.iter().enumerate().map(move |(position, given)| {
            let argument = match (self.is_partial_sum, position) {
                (true, 0 | 2) => None,
                (true, 1) => self.declared.first(),
                _ => self.declared.get(position),
            };
            (given, argument.copied())
        })
    }
}

impl<'a> Flow<'a> {
    pub(crate) fn body(&self, function: FunctionId) -> &Body<'a> {
        self.bodies[function.0 as usize].as_ref().expect("a function is read before its callers")
    }

    pub(crate) fn call(&self, frame: Frame) -> Option<&Call<'a>> {
        Some(&self.calls[frame.0? as usize])
    }

    /// What the call gives for a function's argument, and the caller's frame.
    pub fn argument(&self, variable: VariableId, frame: Frame) -> Option<(&'a Expr, Frame)> {
        let Origin::Argument { .. } = self.program[variable].origin else { return None };
        let &Call { call, caller, .. } = self.call(frame)?;
        let position = match (call.is_partial_sum, call.declared.binary_search(&variable).ok()?) {
            (true, 0) => 1,
            (true, 1 | 2) => return None,
            (_, position) => position,
        };
        Some((call.given.get(position)?, caller))
    }

    /// What a name stands for: what was passed for it, or else its only definition.
    pub fn source(&self, variable: VariableId, frame: Frame) -> Option<(&'a Expr, Frame)> {
        self.argument(variable, frame).or_else(|| Some((self.definition(variable)?, frame)))
    }

    /// The expression itself, or what was passed for it where it is just an argument's name.
    pub fn as_passed(&self, expr: &'a Expr, frame: Frame) -> (&'a Expr, Frame) {
        let expr = expr.unpromoted();
        let ExprKind::Variable(variable) = expr.kind else { return (expr, frame) };
        self.argument(variable, frame)
            .map_or((expr, frame), |(given, caller)| self.as_passed(given, caller))
    }

    /// The statement itself, or inside a function the statement of a block that leads to it.
    pub fn statement_in_blocks(&self, stmt: &'a Stmt, frame: Frame) -> &'a Stmt {
        self.call(frame).map_or(stmt, |call| call.start)
    }
}
