//! Applying the size rules of built-in functions and operators.

use smallvec::SmallVec;
use stan_diagnostics::Span;
use stan_program::{Expr, Type};
use stan_signatures::{Condition, Element, Function, Pattern, SizeOp, SizeRule};

use crate::analysis::Analysis;
use crate::arithmetic::Size;
use crate::checks::{Measure, Operand, Position, Side};
use crate::value::{Dimension, Dimensions, Value, has_shape, holds_integers, rank};

type Formula = stan_signatures::Size;

/// One call, and the sizes that its arguments have fixed so far.
struct Call {
    rule: SizeRule,
    span: Span,
    /// The rule's variables, then the shared array sizes, then those of the generic type.
    sides: Vec<Option<Side>>,
}

/// What one dimension of a pattern must be.
#[derive(Clone, Copy)]
enum Wanted {
    Variable(usize),
    Formula(&'static Formula),
}

impl Call {
    fn wanted(&self, pattern: &'static Pattern) -> impl Iterator<Item = Wanted> + use<> {
        let named = |formula: &'static Formula| match formula {
            Formula::Variable(variable) => Wanted::Variable(*variable),
            _ => Wanted::Formula(formula),
        };
        let (before, after) = pattern.arrays.split_at(pattern.shared_arrays.unwrap_or(0));
        let (shared, generic) = (self.rule.variables(), self.rule.variables() + self.rule.depth());
        let depth = pattern.shared_arrays.map_or(0, |_| self.rule.depth());
        let is_generic = pattern.sizes.is_empty()
            && !matches!(pattern.element, Element::Fixed(_) | Element::Tuple(_));
        (before.iter().map(named))
            .chain((shared..shared + depth).map(Wanted::Variable))
            .chain(after.iter().chain(&pattern.sizes).map(named))
            .chain((generic..generic + if is_generic { 2 } else { 0 }).map(Wanted::Variable))
    }
}

impl Analysis<'_> {
    pub fn call_builtin(&mut self, name: &str, arguments: &[Expr], call: &Expr) -> Value {
        let operands: SmallVec<[Operand; 4]> =
            arguments.iter().map(|each| self.operand(each)).collect();
        let mut value = Value::default();
        if (has_shape(&call.ty) || operands.iter().any(|each| has_shape(each.ty)))
            && let Some(function) = stan_signatures::function(name)
        {
            value = match (function.variadic(), &operands[..]) {
                (Some(kind), _) => self.call_variadic(kind, arguments, &operands, call.span),
                (_, [only]) if name == "dims" => {
                    // A vector has both rows and columns here.
                    let (arrays, element) = only.ty.without_arrays();
                    let count = arrays + if rank(element) > 0 { 2 } else { 0 };
                    self.store.container([Dimension::of(Some(Size::number(count as i64)))])
                }
                _ => self.apply_rule(function, &operands, call.span),
            };
        }
        if holds_integers(&call.ty) {
            value.integer = self.integer_function(name, &operands);
        }
        value
    }

    pub fn apply_rule(
        &mut self,
        function: &'static Function,
        operands: &[Operand],
        span: Span,
    ) -> Value {
        let types: SmallVec<[&Type; 8]> = operands.iter().map(|operand| operand.ty).collect();
        let is_sound = types.iter().all(|ty| *ty.without_arrays().1 != Type::Error);
        let Some(rule) = function.size_rule(&types).filter(|_| is_sound) else {
            return Value::default();
        };
        let mut call = Call { rule, span, sides: std::mem::take(&mut self.spare_sides) };
        call.sides.clear();
        call.sides.resize(rule.variables() + rule.depth() + 2, None);
        let value = self.apply_to(&mut call, operands);
        self.spare_sides = call.sides;
        value
    }

    fn apply_to(&mut self, call: &mut Call, operands: &[Operand]) -> Value {
        let given = call.sides.iter_mut().zip(operands);
        for (side, operand) in given.filter(|(_, operand)| holds_integers(operand.ty)) {
            let written = self.visible(operand.span);
            let dimension = Dimension { size: operand.value.integer, written, declared: None };
            *side = Some(Side { span: operand.span, dimension, measure: Measure::Value });
        }
        if !self.match_arguments(call, operands) {
            return Value::default();
        }
        for condition in call.rule.conditions() {
            self.check_condition(call, condition);
        }
        self.result(call, call.rule.result())
    }

    /// Returns whether no mismatch was found.
    fn match_arguments(&mut self, call: &mut Call, operands: &[Operand]) -> bool {
        let mut derived = Vec::new();
        for (position, &operand) in
            operands.iter().enumerate().filter(|(_, each)| rank(each.ty) > 0)
        {
            let pattern = call.rule.parameter(position, operand.ty);
            for (wanted, dimension) in call.wanted(pattern).zip(0..rank(operand.ty)) {
                let side = self.side(operand, dimension);
                match wanted {
                    Wanted::Formula(formula) => derived.push((side, formula)),
                    Wanted::Variable(variable) => match call.sides[variable] {
                        Some(first) if first.dimension.size.is_some() => {
                            if !self.check_equal(first, side, call.span, true) {
                                return false;
                            }
                        }
                        _ => call.sides[variable] = Some(side),
                    },
                }
            }
        }
        derived.into_iter().all(|(side, formula)| {
            let needed = self.side_for(call, formula, Measure::Needed);
            self.check_equal(side, needed, call.span, true)
        })
    }

    fn check_condition(&mut self, call: &Call, condition: &Condition) {
        match condition {
            Condition::Equal(has, needed) => {
                let has = self.side_for(call, has, Measure::Supplied);
                let needed = self.side_for(call, needed, Measure::Needed);
                self.check_equal(has, needed, call.span, true);
            }
            Condition::AtMost(low, high) => {
                let [low_side, high] =
                    [low, high].map(|end| self.side_for(call, end, Measure::Allowed));
                let position =
                    |side: Side| side.dimension.size.map(|size| Position::end(size, side.span));
                if *low == Formula::Number(1) {
                    position(high).into_iter().for_each(|start| self.check_start(start));
                } else if let Some(end) = position(low_side) {
                    self.check_end(end, high);
                }
            }
        }
    }

    fn side_for(&mut self, call: &Call, formula: &Formula, measure: Measure) -> Side {
        if let Formula::Variable(variable) = formula
            && let Some(side) = call.sides[*variable]
        {
            return side;
        }
        Side { span: call.span, dimension: Dimension::of(self.compute(call, formula)), measure }
    }

    fn compute(&mut self, call: &Call, formula: &Formula) -> Option<Size> {
        match formula {
            Formula::Any => None,
            Formula::Number(number) => Some(Size::number(*number)),
            Formula::Variable(variable) => call.sides[*variable]?.dimension.size,
            Formula::Binary(operator, a, b) => {
                let (a, b) = (self.compute(call, a)?, self.compute(call, b)?);
                Some(match operator {
                    SizeOp::Add => self.symbols.add(a, b),
                    SizeOp::Subtract => self.symbols.subtract(a, b),
                    SizeOp::Multiply => self.symbols.multiply(a, b),
                    SizeOp::Divide => self.symbols.divide(a, b),
                    SizeOp::Min => self.extreme(a, b, true),
                })
            }
        }
    }

    fn result(&mut self, call: &Call, pattern: &'static Pattern) -> Value {
        if let Element::Tuple(members) = &pattern.element {
            let members = members.iter().map(|member| self.result(call, member)).collect();
            return self.store.tuple(members);
        }
        let dimension = |wanted| match wanted {
            Wanted::Formula(formula) => Dimension::of(self.compute(call, formula)),
            Wanted::Variable(variable) => {
                let is_valid = |side: &Side| match (side.measure, side.dimension.size) {
                    (Measure::Value, Some(size)) => self.check_size(size, side.span),
                    _ => true,
                };
                call.sides[variable].filter(is_valid).map(|side| side.dimension).unwrap_or_default()
            }
        };
        let dimensions: Dimensions = call.wanted(pattern).map(dimension).collect();
        self.store.container(dimensions)
    }
}
