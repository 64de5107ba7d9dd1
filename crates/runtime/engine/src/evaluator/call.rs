//! Calls, and running the user's own functions.

use std::cell::Cell;
use std::sync::Arc;

use rand::SeedableRng;
use stan_autodiff::{Fault, Rng, attempt, is_tracing};
use stan_diagnostics::{Related, Span};
use stan_program::{Callee, Effect, Expr, FunctionId, STACK_BYTES, Type};
use stan_value::{Callable, Value};

use super::opaque::Routine;
use super::statement::Flow;
use super::{Evaluated, Evaluator, Mode, wording};
use crate::prepared::PreparedProgram;
use crate::statistics::scaled;

const DEEPEST_RECURSION: usize = 10_000;

thread_local! {
    /// How many user functions are running, and where on the stack the outermost began.
    static RECURSION: Cell<(usize, usize)> = const { Cell::new((0, 0)) };
}

impl Evaluator<'_> {
    pub(super) fn call(&mut self, callee: &Callee, arguments: &[Expr], whole: &Expr) -> Evaluated {
        let values = self.evaluate_all(arguments)?;
        self.call_on(callee, values, arguments, whole)
    }

    pub(super) fn call_on(
        &mut self,
        callee: &Callee,
        values: Vec<Value>,
        arguments: &[Expr],
        whole: &Expr,
    ) -> Evaluated {
        match callee {
            Callee::User { function, effect } => {
                self.call_user(*function, *effect, values, whole.span)
            }
            Callee::Builtin(name) => {
                let own = self.call_named(name, values, arguments, whole);
                match &mut self.scalings {
                    Some(used) => scaled(self.code, used, whole.span, own),
                    None => own,
                }
            }
        }
    }

    pub(super) fn drop_constants_within(&self, call: Effect) -> bool {
        self.drop_constants && (call == Effect::Unnormalized || call.changes_target())
    }

    fn call_user(
        &mut self,
        function: FunctionId,
        effect: Effect,
        values: Vec<Value>,
        span: Span,
    ) -> Evaluated {
        let name = &self.code.program[function].name;
        let adds_to_target = effect.changes_target();
        let drop_constants = self.drop_constants_within(effect);
        let outcome = if self.mode == Mode::Tracing && !adds_to_target {
            let mark = self.obstacles.as_ref().map_or(0, |obstacles| obstacles.mark());
            match attempt(|| self.run_function(function, drop_constants, values.clone())) {
                (outcome, true) => outcome,
                (_, false) => {
                    self.obstacles.iter_mut().for_each(|obstacles| obstacles.forget_since(mark));
                    let routine =
                        Routine::User { code: self.code.clone(), function, drop_constants };
                    self.trace_opaquely(routine, effect == Effect::Random, &values)
                        .map(|(value, _)| value)
                }
            }
        } else {
            self.run_function(function, drop_constants, values)
        };
        outcome.map_err(|mut fault| {
            if fault.place.is_some()
                && fault.notes.len() < wording::MOST_NOTES
                && fault.notes.last().is_none_or(|note| note.span != span)
            {
                fault.notes.push(Related { span, message: format!("`{name}` is called here") });
            }
            super::at(fault, span)
        })
    }

    pub(super) fn run_function(
        &mut self,
        id: FunctionId,
        drop_constants: bool,
        mut frame: Vec<Value>,
    ) -> Evaluated {
        let function = &self.code.program[id];
        let Some(body) = &function.body else {
            return Err(Fault::fatal(format!(
                "`{}` is declared, but has no body to run",
                function.name
            )));
        };
        self.spend(1)?;
        let here = std::ptr::from_ref(&frame).addr();
        let (depth, outermost) = RECURSION.get();
        let start = if depth == 0 { here } else { outermost };
        if depth >= DEEPEST_RECURSION || start.abs_diff(here) > STACK_BYTES / 4 * 3 {
            let message = format!(
                "`{}` is called {depth} levels deep, which is the limit; does its recursion end?",
                function.name
            );
            return Err(Fault::fatal(message));
        }
        frame.resize(self.code.frame_size(id), Value::Int(0));

        RECURSION.set((depth + 1, start));
        let branches = self.branches.enter_frame();
        self.caller_frames.push(std::mem::replace(&mut self.frame, frame));
        let caller_drops_constants = std::mem::replace(&mut self.drop_constants, drop_constants);
        let flow = self.execute(body);
        self.frame = self.caller_frames.pop().unwrap_or_default();
        self.drop_constants = caller_drops_constants;
        self.branches.leave_frame(branches);
        RECURSION.set((depth, start));

        match flow? {
            Flow::Return(value) | Flow::ReturnWhere(_, value) => Ok(value),
            _ if function.result == Type::Void => Ok(Value::Int(0)),
            _ => Err(Fault::fatal(format!("`{}` ended without returning a value", function.name))),
        }
    }

    pub(super) fn function_value(&self, function: FunctionId, effect: Effect) -> Value {
        Value::Function(Arc::new(Arc::new(UserFunction {
            code: self.code.clone(),
            function,
            unnormalized: effect == Effect::Unnormalized,
        })))
    }
}

struct UserFunction {
    code: Arc<PreparedProgram>,
    function: FunctionId,
    unnormalized: bool,
}

impl Callable for UserFunction {
    fn call(&self, arguments: &[Value], drop_constants: bool) -> Result<Value, Fault> {
        let mode = if is_tracing() { Mode::Tracing } else { Mode::Plain };
        // Such a function cannot draw random numbers.
        let mut rng = Rng::from_seed([0; 32]);
        let mut evaluator = Evaluator::new(&self.code, mode, Vec::new(), &mut rng);
        let declared =
            self.code.program[self.function].arguments.iter().map(|&id| &self.code.program[id].ty);
        let arguments = arguments
            .iter()
            .zip(declared)
            .map(|(value, ty)| super::expression::promote(value.clone(), ty));
        let value = evaluator.run_function(
            self.function,
            drop_constants && self.unnormalized,
            arguments.collect(),
        )?;
        evaluator.poll().map(|()| value)
    }
}
