//! The value of each kind of expression.

use smallvec::SmallVec;
use stan_diagnostics::Span;
use stan_program::{BinaryOp, Callee, Expr, ExprKind, Type, UnaryOp};

use crate::analysis::Analysis;
use crate::arithmetic::Size;
use crate::checks::Operand;
use crate::symbols::{Bounds, Formula, Role};
use crate::value::{Dimension, Dimensions, Value, has_shape, holds_integers, rank};

impl Analysis<'_> {
    pub fn expression(&mut self, expr: &Expr) -> Value {
        let mut value = self.evaluate(expr);
        if !holds_integers(&expr.ty) {
            value.integer = None;
        } else if expr.ty == Type::Int {
            let size = *value.integer.get_or_insert_with(|| self.symbols.unknown());
            if let Some(symbol) = self.symbols.as_symbol(size)
                && self.symbols[symbol].name.is_none()
            {
                self.symbols[symbol].name = self.name(expr.span);
            }
        }
        self.record(expr.span, &expr.ty, value);
        value
    }

    pub fn operand<'e>(&mut self, expr: &'e Expr) -> Operand<'e> {
        Operand { span: expr.span, ty: &expr.ty, value: self.expression(expr) }
    }

    pub fn integer(&mut self, expr: &Expr) -> Size {
        let known = self.expression(expr).integer.filter(|_| expr.ty == Type::Int);
        known.unwrap_or_else(|| self.symbols.unknown())
    }

    fn evaluate(&mut self, expr: &Expr) -> Value {
        match &expr.kind {
            ExprKind::Int(number) => Value::of_integer(Size::number((*number).into())),
            ExprKind::Variable(variable) => self.value_of(*variable),
            ExprKind::Promote(inner) => self.expression(inner),
            ExprKind::Unary(operator, inner) => self.unary(*operator, inner),
            ExprKind::Binary(operator @ (BinaryOp::And | BinaryOp::Or), left, right) => {
                let first = self.integer(left);
                let second =
                    self.guarded(first, *operator == BinaryOp::And, |this| this.integer(right));
                Value {
                    integer: self.integer_operator(*operator, first, second),
                    ..Value::default()
                }
            }
            ExprKind::Binary(operator, left, right) => {
                let (left, right) = (self.operand(left), self.operand(right));
                self.binary(*operator, left, right, &expr.ty, expr.span)
            }
            ExprKind::Conditional(condition, then, otherwise) => {
                self.conditional(condition, then, otherwise)
            }
            ExprKind::Call(Callee::Builtin(name), arguments) => {
                self.call_builtin(name, arguments, expr)
            }
            ExprKind::Call(Callee::User { function, .. }, arguments) => {
                let arguments: SmallVec<[Value; 4]> =
                    arguments.iter().map(|each| self.expression(each)).collect();
                self.call_function(*function, &arguments, expr.span)
            }
            ExprKind::Index(base, indices) => self.index(base, indices),
            ExprKind::Member(tuple, position) => {
                let tuple = self.expression(tuple);
                self.store.member(tuple, *position)
            }
            ExprKind::Array(items) => self.array(items),
            ExprKind::Row(items) => self.row(items, expr),
            ExprKind::Tuple(items) => {
                let members = items.iter().map(|item| self.expression(item)).collect();
                self.store.tuple(members)
            }
            ExprKind::Real(_)
            | ExprKind::Imaginary(_)
            | ExprKind::Function(..)
            | ExprKind::Target
            | ExprKind::Error => Value::default(),
        }
    }

    fn unary(&mut self, operator: UnaryOp, inner: &Expr) -> Value {
        let value = self.expression(inner);
        let scalar = value.integer.filter(|_| inner.ty == Type::Int);
        let integer = match operator {
            UnaryOp::Transpose => {
                let sizes: Dimensions = self.store.dimensions(value, 0..rank(&inner.ty)).collect();
                return self.store.container(sizes.into_iter().rev());
            }
            UnaryOp::Plus => scalar,
            UnaryOp::Minus => scalar.map(|size| self.symbols.negate(size)),
            UnaryOp::Not => scalar.map(|size| self.symbols.apply(Formula::IsZero(size))),
        };
        Value { integer, ..value }
    }

    pub fn binary(
        &mut self,
        operator: BinaryOp,
        left: Operand,
        right: Operand,
        result: &Type,
        span: Span,
    ) -> Value {
        if has_shape(left.ty) || has_shape(right.ty) {
            let function = stan_signatures::binary_function(operator, left.ty, right.ty);
            return self.apply_rule(function, &[left, right], span);
        }
        let operands = left.value.integer.zip(right.value.integer).filter(|_| *result == Type::Int);
        let integer = operands.and_then(|(a, b)| self.integer_operator(operator, a, b));
        Value { integer, ..Value::default() }
    }

    fn conditional(&mut self, condition: &Expr, then: &Expr, otherwise: &Expr) -> Value {
        let condition = self.integer(condition);
        let first = self.guarded(condition, true, |this| this.expression(then));
        let second = self.guarded(condition, false, |this| this.expression(otherwise));
        match (self.symbols.decide(condition), first.integer.zip(second.integer)) {
            (Some(holds), _) => {
                if holds {
                    first
                } else {
                    second
                }
            }
            (None, Some((a, b))) if a != b && then.ty == Type::Int => {
                Value::of_integer(self.symbols.apply(Formula::Choice(condition, a, b)))
            }
            (None, _) => self.store.common(first, second),
        }
    }

    fn array(&mut self, items: &[Expr]) -> Value {
        let values: Vec<Value> = items.iter().map(|item| self.expression(item)).collect();
        let numbers =
            values.iter().map(|value| value.integer?.as_number()).collect::<Option<Vec<_>>>();
        let ends =
            numbers.and_then(|numbers| Some((*numbers.iter().min()?, *numbers.iter().max()?)));
        let integer = ends.map(|(least, most)| {
            let role = Role::Counter { finishes: true, vague_guards: self.path.vague_guards };
            self.symbols.fresh(role, None, Bounds::between(Size::number(least), Size::number(most)))
        });
        let shapes = values.into_iter().map(|value| Value { integer: None, ..value });
        let element = shapes.reduce(|a, b| self.store.common(a, b)).unwrap_or_default();
        Value { integer, ..self.store.array_of(count(items), element) }
    }

    fn row(&mut self, items: &[Expr], whole: &Expr) -> Value {
        let rows: Vec<Operand> = items.iter().map(|item| self.operand(item)).collect();
        let (Some((&first, others)), 2) = (rows.split_first(), rank(&whole.ty)) else {
            return self.store.container([count(items)]);
        };
        let agree = others
            .iter()
            .all(|&row| self.check_equal(self.side(first, 0), self.side(row, 0), whole.span, true));
        self.store.array_of(count(items), if agree { first.value } else { Value::default() })
    }
}

fn count(items: &[Expr]) -> Dimension {
    Dimension::of(Some(Size::number(items.len() as i64)))
}
