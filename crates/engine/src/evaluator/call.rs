//! Calls of built-in and user functions.

use std::cell::Cell;
use std::sync::Arc;

use rand::SeedableRng;
use stan_autodiff::{Fault, Real, Rng, attempt, is_tracing};
use stan_diagnostics::{Related, Span};
use stan_program::{Callee, Expr, FunctionId, STACK_BYTES, Type};
use stan_value::{Callable, Context, Value};

use super::opaque::{Routine, without_traced_ints};
use super::statement::Flow;
use super::{Evaluated, Evaluator, Mode, wording};
use crate::code::{Code, Resolved};

const DEEPEST_RECURSION: usize = 10_000;

thread_local! {
    /// How many user functions are running, and where on the stack the outermost began.
    static RECURSION: Cell<(usize, usize)> = const { Cell::new((0, 0)) };
}

/// A call as the user wrote it.
pub(super) struct Site<'a> {
    pub name: &'a str,
    pub arguments: &'a [&'a Expr],
    pub result: &'a Type,
    pub span: Span,
}

impl Evaluator<'_> {
    pub(super) fn call(&mut self, callee: &Callee, arguments: &[Expr], whole: &Expr) -> Evaluated {
        let values = self.evaluate_all(arguments)?;
        self.call_on(callee, values, arguments, whole)
    }

    pub(super) fn call_on(
        &mut self,
        callee: &Callee,
        mut values: Vec<Value>,
        arguments: &[Expr],
        whole: &Expr,
    ) -> Evaluated {
        match callee {
            Callee::User { function, unnormalized } => {
                self.call_user(*function, *unnormalized, values, whole.span)
            }
            Callee::Builtin(name) => {
                let resolved = self.code.builtin(name)?;
                if resolved.is_unnormalized && self.drop_constants {
                    // Which terms are dropped must follow from the types, as in Stan, and never from the point.
                    for (value, argument) in
                        values.iter_mut().zip(arguments).filter(|(_, argument)| !argument.is_data)
                    {
                        if *argument.ty.without_arrays().1 != Type::Int
                            && value.numbers().iter().any(|x| x.is_constant())
                        {
                            *value = value.map_reals(&mut Real::recorded);
                        }
                    }
                }
                self.invoke(resolved, &values, &whole.ty, whole.span).map_err(|fault| {
                    let arguments: Vec<&Expr> = arguments.iter().collect();
                    let name = name.trim_end_matches("_lupdf").trim_end_matches("_lupmf");
                    self.refused(
                        fault,
                        &values,
                        &Site { name, arguments: &arguments, result: &whole.ty, span: whole.span },
                    )
                })
            }
        }
    }

    pub(super) fn call_builtin(
        &mut self,
        name: &str,
        values: &[Value],
        site: &Site<'_>,
    ) -> Evaluated {
        let resolved = self.code.builtin(name)?;
        self.invoke(resolved, values, site.result, site.span)
            .map_err(|fault| self.refused(fault, values, site))
    }

    fn invoke(
        &mut self,
        builtin: &Resolved,
        values: &[Value],
        result: &Type,
        span: Span,
    ) -> Evaluated {
        let drop_constants =
            self.drop_constants && (builtin.is_unnormalized || builtin.takes_function);
        let routine = || Routine::Builtin {
            function: builtin.function,
            result: result.clone(),
            drop_constants,
        };
        let direct = |this: &mut Self| {
            let mut context =
                Context { result, drop_constants, log_jacobian: Real::ZERO, rng: this.rng };
            (builtin.function)(values, &mut context).map(|value| (value, context.log_jacobian))
        };
        let (value, log_jacobian) = if self.mode != Mode::Tracing {
            direct(self).map(|(value, log_jacobian)| (Self::settle(value, result), log_jacobian))?
        } else if let Some(variate) = builtin.variate {
            (self.trace_variates(variate, values, routine)?, Real::ZERO)
        } else if self.has_traced_ints
            && builtin.treats_ints_as_reals
            && holds_traced_int(&values[0])
            && !values[1..].iter().any(|value| holds_traced_int(value) || values[0].is_scalar())
        {
            return self.invoke_on_reals(builtin, values, result, span);
        } else if (builtin.is_random && !builtin.shapes_noise)
            || (self.has_traced_ints
                && !builtin.reads_sizes_only
                && values.iter().any(holds_traced_int))
        {
            self.trace_opaquely(routine(), builtin.is_random, values)?
        } else {
            match attempt(|| direct(self)) {
                (outcome, true) => outcome?,
                (_, false) => self.trace_opaquely(routine(), builtin.is_random, values)?,
            }
        };
        self.has_traced_ints |= self.mode == Mode::Tracing && holds_traced_int(&value);
        if builtin.adds_jacobian {
            self.add_term(log_jacobian, span);
        }
        match &value {
            Value::Dense(_, matrix) => self.spend(matrix.items.len() / 8)?,
            Value::ComplexDense(_, matrix) => self.spend(matrix.items.len() / 4)?,
            Value::Array(items) => self.spend(items.len() / 4)?,
            _ => {}
        }
        Ok(value)
    }

    /// Keeps a call such as the sum of drawn integers in the plan's own arithmetic.
    fn invoke_on_reals(
        &mut self,
        builtin: &Resolved,
        values: &[Value],
        result: &Type,
        span: Span,
    ) -> Evaluated {
        let mut values = values.to_vec();
        values[0] = map_scalars(&values[0], &|n| n.as_real().into());
        let (dimensions, Type::Int) = result.without_arrays() else {
            return self.invoke(builtin, &values, result, span);
        };
        let reals = self.invoke(builtin, &values, &Type::Real.array_of(dimensions), span)?;
        Ok(map_scalars(&reals, &|x| Value::int_from(x.as_real())))
    }

    /// Outside a trace, an integer that came from comparing recorded reals is just its value.
    #[inline]
    fn settle(value: Value, ty: &Type) -> Value {
        match ty.without_arrays().1 {
            Type::Int if holds_traced_int(&value) => without_traced_ints(value),
            _ => value,
        }
    }

    fn call_user(
        &mut self,
        function: FunctionId,
        unnormalized: bool,
        values: Vec<Value>,
        span: Span,
    ) -> Evaluated {
        let name = &self.code.program[function].name;
        let adds_to_target = name.ends_with("_lp") || name.ends_with("_jacobian");
        let drop_constants = self.drop_constants && (unnormalized || adds_to_target);
        let outcome = if self.mode == Mode::Tracing && !adds_to_target {
            match attempt(|| self.run_function(function, drop_constants, values.clone())) {
                (outcome, true) => outcome,
                (_, false) => {
                    let routine =
                        Routine::User { code: self.code.clone(), function, drop_constants };
                    self.trace_opaquely(routine, name.ends_with("_rng"), &values)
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
        let caller = (
            std::mem::replace(&mut self.frame, frame),
            std::mem::replace(&mut self.drop_constants, drop_constants),
        );
        let flow = self.execute(body);
        (self.frame, self.drop_constants) = caller;
        self.branches.leave_frame(branches);
        RECURSION.set((depth, start));

        match flow? {
            Flow::Return(value) | Flow::ReturnWhere(_, value) => Ok(value),
            _ if function.result == Type::Void => Ok(Value::Int(0)),
            _ => Err(Fault::fatal(format!("`{}` ended without returning a value", function.name))),
        }
    }

    pub(super) fn function_value(&self, function: FunctionId, written: &Expr) -> Value {
        let name = self.code.sources.text(written.span);
        let unnormalized = name.ends_with("_lupdf") || name.ends_with("_lupmf");
        Value::Function(Arc::new(Arc::new(UserFunction {
            code: self.code.clone(),
            function,
            unnormalized,
        })))
    }
}

fn map_scalars(value: &Value, change: &dyn Fn(&Value) -> Value) -> Value {
    match value {
        Value::Array(items) => Value::array(items.iter().map(|item| map_scalars(item, change))),
        _ => change(value),
    }
}

fn holds_traced_int(value: &Value) -> bool {
    match value {
        Value::TracedInt(_) => true,
        Value::Array(items) | Value::Tuple(items) => items.iter().any(holds_traced_int),
        _ => false,
    }
}

struct UserFunction {
    code: Arc<Code>,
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
