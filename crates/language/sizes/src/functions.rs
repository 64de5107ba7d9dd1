//! User functions: walked alone, at each call, and where a solver or `reduce_sum` calls them.

use stan_diagnostics::Span;
use stan_program::{Expr, ExprKind, FunctionId, Type, VariableId};
use stan_signatures::Variadic;

use crate::analysis::{Analysis, Frame, Path};
use crate::arithmetic::Size;
use crate::checks::Operand;
use crate::control::Flow;
use crate::symbols::{Bounds, Name, Role};
use crate::value::{Dimension, Dimensions, Value, has_shape, holds_integers, rank};

const DEEPEST_CALL: usize = 12;

impl Analysis<'_> {
    /// Walks a function for arguments of any size.
    pub fn function_alone(&mut self, function: FunctionId) {
        self.path = Path { is_conditional: true, ..Path::default() };
        let program = self.program;
        let any_argument = |id: VariableId| self.any_argument(program[id].span, &program[id].ty);
        let arguments: Vec<Value> =
            program[function].arguments.iter().copied().map(any_argument).collect();
        self.walk_function(function, &arguments, None);
    }

    fn any_argument(&mut self, span: Span, ty: &Type) -> Value {
        let (arrays, element) = ty.without_arrays();
        let dimension = |position| {
            let name = match (position, arrays, rank(element)) {
                (0, 0, 2) => Name::Measure(span, "rows"),
                (1, 0, 2) => Name::Measure(span, "cols"),
                (0, ..) => Name::Measure(span, "size"),
                _ => Name::Dimension(span, position + 1),
            };
            let bounds = Bounds { lower: Some(Size::ZERO), ..Bounds::default() };
            Dimension::of(Some(self.symbols.fresh(Role::Computed, Some(name), bounds)))
        };
        let dimensions: Dimensions = (0..rank(ty)).map(dimension).collect();
        let name = Some(Name::Written(span));
        let integer =
            holds_integers(ty).then(|| self.symbols.fresh(Role::Computed, name, Bounds::default()));
        Value { integer, ..self.store.container(dimensions) }
    }

    pub fn call_function(
        &mut self,
        function: FunctionId,
        arguments: &[Value],
        span: Span,
    ) -> Value {
        let called = &self.program[function];
        let mut types =
            called.arguments.iter().map(|&each| &self.program[each].ty).chain([&called.result]);
        let is_followed = self.allowance > 0
            && self.frames.len() < DEEPEST_CALL
            && !self.path.is_unreachable
            && arguments.len() == called.arguments.len()
            && self.frames.iter().all(|frame| frame.function != function)
            && types.any(|ty| has_shape(ty) || *ty == Type::Int);
        if is_followed {
            self.walk_function(function, arguments, Some(span))
        } else {
            Value::default()
        }
    }

    fn walk_function(
        &mut self,
        function: FunctionId,
        arguments: &[Value],
        call: Option<Span>,
    ) -> Value {
        let called = &self.program[function];
        let Some(body) = &called.body else { return Value::default() };
        let (path, exits) = (self.path, self.exits);
        let (assumptions, overwritten) = (self.symbols.assumptions(), self.overwritten.len());
        self.frames.push(Frame { function, call, result: None, returns: 0 });
        for (&variable, &value) in called.arguments.iter().zip(arguments) {
            self.bind(variable, value);
        }
        self.statement(body);
        let result = self.frames.pop().and_then(|frame| frame.result);
        // What a function that only checks its arguments has established still holds after it.
        if self.exits != exits {
            self.symbols.lift(assumptions);
        }
        self.overwritten.truncate(overwritten);
        (self.path, self.exits) = (path, exits);
        self.in_callers_words(result.unwrap_or_default(), called.span)
    }

    /// The value without the labels that were written inside the function.
    fn in_callers_words(&mut self, value: Value, function: Span) -> Value {
        let is_inside =
            |span: Span| span.file == function.file && function.range.contains_range(span.range);
        let relabel = |dimension: Dimension| {
            if dimension.written.is_some_and(is_inside) {
                Dimension::of(dimension.size)
            } else {
                dimension
            }
        };
        let dimensions: Dimensions =
            self.store.dimensions(value, 0..value.dimensions.len()).map(relabel).collect();
        let members = (0..value.members.len())
            .map(|i| self.in_callers_words(self.store.member(value, i), function))
            .collect();
        Value {
            dimensions: self.store.container(dimensions).dimensions,
            members: self.store.tuple(members).members,
            ..value
        }
    }

    pub fn leave_function(&mut self, result: Option<&Expr>) -> Flow {
        let value = result.map(|expr| self.expression(expr)).unwrap_or_default();
        if let Some(frame) = self.frames.last_mut().filter(|_| !self.path.is_unreachable) {
            frame.result =
                Some(frame.result.map_or(value, |earlier| self.store.common(earlier, value)));
            frame.returns += 1;
        }
        self.leave()
    }

    /// The built-ins that pass their last arguments on to the function that is their first.
    pub fn call_variadic(
        &mut self,
        kind: Variadic,
        arguments: &[Expr],
        operands: &[Operand],
        span: Span,
    ) -> Value {
        let [Expr { kind: ExprKind::Function(function, _), span: function_span, .. }, _, ..] =
            arguments
        else {
            return Value::default();
        };
        let state = operands[1];
        let (own, times) = match kind {
            Variadic::PartialSums => (self.any_slice(state, *function), None),
            Variadic::Ode => (vec![Value::default(), state.value], operands.get(3)),
            Variadic::Dae => (vec![Value::default(), state.value, state.value], operands.get(4)),
            Variadic::AlgebraicSolver => (vec![state.value], None),
            Variadic::Integral | Variadic::Laplace { .. } => return Value::default(),
        };
        let called = &self.program[*function];
        let passed = called.arguments.len().saturating_sub(own.len()).min(operands.len());
        let passed = operands[operands.len() - passed..].iter().map(|operand| operand.value);
        let values: Vec<Value> = own.into_iter().chain(passed).collect();
        let value = self.call_function(*function, &values, span);
        if called.result != Type::Vector || *state.ty != Type::Vector {
            return Value::default();
        }
        let returned = Operand { span: *function_span, ty: &called.result, value };
        self.check_equal(self.side(state, 0), self.side(returned, 0), span, true);
        match times {
            Some(times) => self.store.array_of(self.store.dimension(times.value, 0), state.value),
            None => state.value,
        }
    }

    /// The slice, start and end that `reduce_sum` may give its function.
    fn any_slice(&mut self, whole: Operand, function: FunctionId) -> Vec<Value> {
        let arguments = &self.program[function].arguments;
        let [start_name, end_name] =
            [1, 2].map(|at| Some(Name::Written(self.program[*arguments.get(at)?].span)));
        let length = self.store.dimension(whole.value, 0);
        let role = Role::Counter { finishes: true, vague_guards: self.path.vague_guards };
        let bounds = Bounds { lower: Some(Size::ONE), upper: length.size, span: length.written };
        let start = self.symbols.fresh(role, start_name, bounds);
        let end = self.symbols.fresh(role, end_name, Bounds { lower: Some(start), ..bounds });
        let count = Dimension::of(Some(self.symbols.subtract(end, start).plus(1)));
        let integer = self.element(whole.value.integer, None);
        let element = Value { dimensions: whole.value.dimensions.skip(1), integer, ..whole.value };
        vec![self.store.array_of(count, element), Value::of_integer(start), Value::of_integer(end)]
    }
}
