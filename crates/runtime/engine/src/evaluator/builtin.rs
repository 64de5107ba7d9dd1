//! Calls of built-in functions.

use stan_autodiff::{Real, Rng, attempt};
use stan_diagnostics::Span;
use stan_program::{Effect, Expr, Type};
use stan_value::{Builtin, Context, Value};

use super::opaque::{Routine, without_traced_ints};
use super::{Evaluated, Evaluator, Mode};
use crate::resolved::Resolved;

/// A call as the user wrote it.
pub(super) struct Site<'a> {
    pub name: &'a str,
    pub arguments: &'a [&'a Expr],
    pub result: &'a Type,
    pub span: Span,
}

impl Evaluator<'_> {
    pub(super) fn call_named(
        &mut self,
        name: &str,
        mut values: Vec<Value>,
        arguments: &[Expr],
        whole: &Expr,
    ) -> Evaluated {
        let builtin = self.code.builtin(name)?;
        if builtin.is_discontinuous {
            self.mark_exact_arguments(&mut values);
        }
        if let (Some(stated), Some(distribution)) = (&mut self.stated, builtin.distribution)
            && whole.effect() != Effect::LogTail
        {
            super::stated::list_rows(stated, whole.span, distribution, values);
            return Ok(Real::ZERO.into());
        }
        if builtin.is_unnormalized && self.drop_constants {
            // Which terms are dropped must follow from the types, as in Stan, and never from the point.
            for (value, argument) in values.iter_mut().zip(arguments) {
                if !argument.is_data
                    && *argument.ty.without_arrays().1 != Type::Int
                    && value.numbers().iter().any(|x| x.is_constant())
                {
                    *value = value.map_reals(&mut Real::recorded);
                }
            }
        }
        self.invoke(builtin, &values, &whole.ty, whole.span).map_err(|fault| {
            let arguments: Vec<&Expr> = arguments.iter().collect();
            let name = if builtin.is_unnormalized { Effect::split(name).0 } else { name };
            let site = Site { name, arguments: &arguments, result: &whole.ty, span: whole.span };
            self.refused(fault, &values, &site)
        })
    }

    /// For the function behind an operator.
    pub(super) fn call_builtin(
        &mut self,
        name: &str,
        values: &[Value],
        site: &Site<'_>,
    ) -> Evaluated {
        let builtin = self.code.builtin(name)?;
        self.invoke(builtin, values, site.result, site.span)
            .map_err(|fault| self.refused(fault, values, site))
    }

    fn invoke(
        &mut self,
        builtin: &Resolved,
        values: &[Value],
        result: &Type,
        span: Span,
    ) -> Evaluated {
        let (mut value, log_jacobian) = match self.mode {
            Mode::Tracing => self.trace_builtin(builtin, values, result)?,
            _ => self.run_builtin(builtin, values, result)?,
        };
        if self.mode == Mode::Tracing {
            self.has_traced_ints |= holds_traced_int(&value);
        } else if *result.without_arrays().1 == Type::Int && holds_traced_int(&value) {
            // On a tape, an integer that came from comparing recorded reals is just its value.
            value = without_traced_ints(value);
        }
        if builtin.adds_jacobian {
            self.add_jacobian(log_jacobian, span);
        }
        self.spend_on(&value)?;
        if values.iter().any(|argument| !argument.is_scalar()) {
            self.check_memory()?;
        }
        Ok(value)
    }

    fn drops_constants_in(&self, builtin: &Resolved) -> bool {
        self.drop_constants && (builtin.is_unnormalized || builtin.takes_function)
    }

    #[inline]
    fn run_builtin(
        &mut self,
        builtin: &Resolved,
        values: &[Value],
        result: &Type,
    ) -> Evaluated<(Value, Real)> {
        apply_builtin(builtin.function, values, result, self.drops_constants_in(builtin), self.rng)
    }

    /// Records a call as arithmetic where that holds at every point, and else as one opaque node.
    fn trace_builtin(
        &mut self,
        builtin: &Resolved,
        values: &[Value],
        result: &Type,
    ) -> Evaluated<(Value, Real)> {
        let drop_constants = self.drops_constants_in(builtin);
        let routine = || Routine::Builtin {
            function: builtin.function,
            result: result.clone(),
            drop_constants,
        };
        if let Some(variate) = builtin.variate {
            return Ok((self.trace_variates(variate, values, routine)?, Real::ZERO));
        }
        let takes_traced_int = self.has_traced_ints
            && !builtin.reads_sizes_only
            && values.iter().any(holds_traced_int);
        if takes_traced_int && can_run_on_reals(builtin, values) {
            return Ok((self.trace_on_reals(builtin, values, result)?, Real::ZERO));
        }
        let follows_ints = builtin.is_univariate && self.varies_outcomes;
        if (!takes_traced_int || follows_ints)
            && (!builtin.is_random || builtin.shapes_noise)
            && let (outcome, true) = attempt(|| self.run_builtin(builtin, values, result))
        {
            return outcome;
        }
        self.trace_opaquely(routine(), builtin.is_random, values)
    }

    /// Keeps a call such as the sum of drawn integers in the plan's own arithmetic.
    fn trace_on_reals(&mut self, builtin: &Resolved, values: &[Value], result: &Type) -> Evaluated {
        let mut values = values.to_vec();
        values[0] = map_scalars(&values[0], &|n| n.as_real().into());
        let (dimensions, Type::Int) = result.without_arrays() else {
            return Ok(self.trace_builtin(builtin, &values, result)?.0);
        };
        let (reals, _) = self.trace_builtin(builtin, &values, &Type::Real.array_of(dimensions))?;
        Ok(map_scalars(&reals, &|x| Value::int_from(x.as_real())))
    }
}

/// The result, and what it adds to the log Jacobian.
#[inline]
pub(super) fn apply_builtin(
    function: &Builtin,
    values: &[Value],
    result: &Type,
    drop_constants: bool,
    rng: &mut Rng,
) -> Evaluated<(Value, Real)> {
    let mut context = Context { result, drop_constants, log_jacobian: Real::ZERO, rng };
    function(values, &mut context).map(|value| (value, context.log_jacobian))
}

/// Only the first argument changes its type, so a scalar there must have no others beside it.
fn can_run_on_reals(builtin: &Resolved, values: &[Value]) -> bool {
    builtin.treats_ints_as_reals
        && !values[1..].iter().any(|value| holds_traced_int(value) || values[0].is_scalar())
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
