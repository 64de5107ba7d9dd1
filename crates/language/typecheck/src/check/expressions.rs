//! Expressions: literals, containers and conditions.

use stan_diagnostics::Span;
use stan_program::{Expr, ExprKind, Type, UnaryOp};
use stan_syntax::SyntaxKind;
use stan_syntax::view::{Expression, Node, Nodes, Token};

use super::types::{a, all_data, common, has_error, promote};
use super::{Checker, error_expr};
use crate::advice;
use crate::codes::{INTEGER_TOO_LARGE, INVALID_FUNCTION_USE, TYPE_MISMATCH};

pub(super) fn tuple(members: Vec<Expr>, span: Span) -> Expr {
    let ty = Type::Tuple(members.iter().map(|member| member.ty.clone()).collect());
    Expr { is_data: all_data(&members), kind: ExprKind::Tuple(members), ty, span }
}

impl<'a> Checker<'a> {
    pub(super) fn expression(&mut self, node: Node<'a>) -> Expr {
        let span = self.span(node.range());
        let Some(view) = node.expression() else { return error_expr(span) };
        match view {
            Expression::Name(name) => self.variable(name),
            Expression::Literal(token) => self.literal(token, span),
            Expression::Parenthesized(inner) => self.expression(inner),
            Expression::Prefix(operator, operand) => {
                let operator = match operator.kind {
                    SyntaxKind::Minus => UnaryOp::Minus,
                    SyntaxKind::Plus => UnaryOp::Plus,
                    _ => UnaryOp::Not,
                };
                self.unary(operator, operand, span)
            }
            Expression::Transpose(operand) => self.unary(UnaryOp::Transpose, operand, span),
            Expression::Binary(first, rest) => {
                let left = self.expression(first);
                self.chain(first, left, rest)
            }
            Expression::Conditional(condition, then, otherwise) => {
                self.conditional([condition, then, otherwise], span)
            }
            Expression::Call(call) => {
                let value = self.call(call);
                if value.ty != Type::Void {
                    return value;
                }
                let message = format!("`{}` is `void`, so it has no value", call.name.text);
                self.error(
                    &INVALID_FUNCTION_USE,
                    span,
                    message,
                    Some("call it in a statement of its own"),
                );
                Expr { ty: Type::Error, ..value }
            }
            Expression::Indexed(base, indices) => {
                let (base, indices) = (self.expression(base), self.indices(indices));
                self.indexed(base, indices, span)
            }
            Expression::Member(base, member) => {
                let base = self.expression(base);
                self.member(base, member, span)
            }
            Expression::Array(nodes) => self.array(nodes, span),
            Expression::Row(nodes) => self.row(nodes, span),
            Expression::Tuple(nodes) => tuple(self.expressions(nodes), span),
        }
    }

    pub(super) fn expressions(
        &mut self,
        nodes: impl Iterator<Item = Node<'a>> + Clone,
    ) -> Vec<Expr> {
        let mut values = Vec::with_capacity(nodes.clone().count());
        values.extend(nodes.map(|node| self.expression(node)));
        values
    }

    /// An expression that must be an `int`, being what `role` says.
    pub(super) fn integer(&mut self, node: Node<'a>, role: &str) -> Expr {
        let value = self.expression(node);
        self.require_integer(node, &value, role);
        value
    }

    fn require_integer(&mut self, node: Node, value: &Expr, role: &str) {
        if value.ty != Type::Int && !has_error(&value.ty) {
            let message = format!(
                "{role} must be an `int`, but {} is {}",
                self.quote(node.range(), "this"),
                a(&value.ty)
            );
            self.error(
                &TYPE_MISMATCH,
                value.span,
                message,
                advice::conversion(&value.ty, &Type::Int),
            );
        }
    }

    /// The condition of an `if` or a `while`.
    pub(super) fn condition(&mut self, node: Node<'a>) -> Expr {
        let value = self.expression(node);
        let value = self.old_real_condition(node, value, false);
        self.require_integer(node, &value, "a condition");
        value
    }

    fn literal(&mut self, token: Token, span: Span) -> Expr {
        let stripped;
        let mut digits = token.text.trim_end_matches('i');
        if digits.contains('_') {
            stripped = digits.replace('_', "");
            digits = &stripped;
        }
        let (kind, ty) = match (token.kind, digits.parse::<f64>()) {
            (SyntaxKind::Int, Ok(value)) if value > f64::from(i32::MAX) => {
                let message = "this is over 2147483647, the largest integer that Stan can hold";
                self.error(&INTEGER_TOO_LARGE, span, message, Some("add `.0` to make it a `real`"));
                return error_expr(span);
            }
            (SyntaxKind::Int, Ok(value)) => (ExprKind::Int(value as i32), Type::Int),
            (SyntaxKind::Imaginary, Ok(value)) => (ExprKind::Imaginary(value), Type::Complex),
            (_, Ok(value)) => (ExprKind::Real(value), Type::Real),
            (_, Err(_)) => return error_expr(span),
        };
        Expr { kind, ty, span, is_data: true }
    }

    pub(super) fn conditional(
        &mut self,
        [condition, then, otherwise]: [Node<'a>; 3],
        span: Span,
    ) -> Expr {
        let condition = self.integer(condition, "a condition");
        let arms = [self.expression(then), self.expression(otherwise)];
        let ty = self.common_type(&arms, "the two values of `? :`");
        let is_data = condition.is_data && all_data(&arms);
        let [then, otherwise] = arms.map(|arm| Box::new(promote(arm, &ty)));
        Expr {
            kind: ExprKind::Conditional(Box::new(condition), then, otherwise),
            ty,
            span,
            is_data,
        }
    }

    fn common_type(&mut self, values: &[Expr], what: &str) -> Type {
        let mut ty = values.first().map_or(Type::Real, |first| first.ty.clone());
        for value in values {
            ty = common(&ty, &value.ty).unwrap_or_else(|| {
                let message = format!(
                    "{what} must have one type, but this is {} after {}",
                    a(&value.ty),
                    a(&ty)
                );
                self.error(&TYPE_MISMATCH, value.span, message, advice::conversion(&value.ty, &ty));
                Type::Error
            });
        }
        if has_error(&ty) { Type::Error } else { ty }
    }

    fn array(&mut self, nodes: Nodes<'a>, span: Span) -> Expr {
        let items = self.expressions(nodes);
        let element = self.common_type(&items, "the elements of an array");
        let is_data = all_data(&items);
        let kind = ExprKind::Array(items.into_iter().map(|item| promote(item, &element)).collect());
        let ty = if element == Type::Error { element } else { element.array_of(1) };
        Expr { kind, ty, span, is_data }
    }

    fn row(&mut self, nodes: Nodes<'a>, span: Span) -> Expr {
        let items = self.expressions(nodes);
        let (element, ty) = match self.common_type(&items, "the elements of `[…]`") {
            Type::Int | Type::Real => (Type::Real, Type::RowVector),
            Type::Complex => (Type::Complex, Type::ComplexRowVector),
            Type::RowVector => (Type::RowVector, Type::Matrix),
            Type::ComplexRowVector => (Type::ComplexRowVector, Type::ComplexMatrix),
            Type::Error => (Type::Error, Type::Error),
            other => {
                let message = format!("`[…]` holds numbers or row vectors, not {}", a(&other));
                let help =
                    "transpose a vector with `'` to make it a row, or write `{…}` for an array";
                self.error(&TYPE_MISMATCH, span, message, Some(help));
                (Type::Error, Type::Error)
            }
        };
        let is_data = all_data(&items);
        let kind = ExprKind::Row(items.into_iter().map(|item| promote(item, &element)).collect());
        Expr { kind, ty, span, is_data }
    }
}
