//! Prefix, postfix and infix operators.

use stan_diagnostics::Span;
use stan_program::{BinaryOp, Expr, ExprKind, Type, UnaryOp};
use stan_syntax::SyntaxKind;
use stan_syntax::view::{Chain, Node};

use super::Checker;
use super::types::{a, has_error, promote};
use crate::advice;
use crate::codes::INVALID_OPERANDS;

fn binary_operator(kind: SyntaxKind) -> BinaryOp {
    match kind {
        SyntaxKind::Plus => BinaryOp::Add,
        SyntaxKind::Minus => BinaryOp::Subtract,
        SyntaxKind::Star => BinaryOp::Multiply,
        SyntaxKind::Slash => BinaryOp::Divide,
        SyntaxKind::IntSlash => BinaryOp::IntDivide,
        SyntaxKind::Percent => BinaryOp::Modulo,
        SyntaxKind::Backslash => BinaryOp::LeftDivide,
        SyntaxKind::DotStar => BinaryOp::ElementMultiply,
        SyntaxKind::DotSlash => BinaryOp::ElementDivide,
        SyntaxKind::Caret => BinaryOp::Power,
        SyntaxKind::DotCaret => BinaryOp::ElementPower,
        SyntaxKind::OrOr => BinaryOp::Or,
        SyntaxKind::AndAnd => BinaryOp::And,
        SyntaxKind::EqualEqual => BinaryOp::Equal,
        SyntaxKind::BangEqual => BinaryOp::NotEqual,
        SyntaxKind::Less => BinaryOp::Less,
        SyntaxKind::LessEqual => BinaryOp::LessOrEqual,
        SyntaxKind::Greater => BinaryOp::Greater,
        _ => BinaryOp::GreaterOrEqual,
    }
}

impl<'a> Checker<'a> {
    pub(super) fn unary(&mut self, operator: UnaryOp, node: Node<'a>, span: Span) -> Expr {
        let mut operand = self.expression(node);
        if operator == UnaryOp::Not {
            operand = self.old_real_condition(node, operand, true);
        }
        let ty = match self.builtins.unary(operator, &operand.ty) {
            Some([taken, result]) => {
                operand = promote(operand, &taken);
                result
            }
            None => {
                let (symbol, help) = match operator {
                    UnaryOp::Minus => ("-", None),
                    UnaryOp::Plus => ("+", None),
                    UnaryOp::Not => ("!", Some("it takes one integer")),
                    UnaryOp::Transpose => {
                        ("'", Some("only vectors and matrices can be transposed"))
                    }
                };
                let message = format!("`{symbol}` cannot be applied to {}", a(&operand.ty));
                self.error(&INVALID_OPERANDS, span, message, help);
                Type::Error
            }
        };
        Expr {
            is_data: operand.is_data,
            kind: ExprKind::Unary(operator, Box::new(operand)),
            ty,
            span,
        }
    }

    /// Folds a row of operators from the left, in a loop, however long it is.
    pub(super) fn chain(&mut self, first: Node<'a>, mut left: Expr, rest: Chain<'a>) -> Expr {
        for (token, node) in rest {
            let operator = binary_operator(token.kind);
            let mut right = self.expression(node);
            if matches!(operator, BinaryOp::And | BinaryOp::Or) {
                // Only the first `left` can be real.
                left = self.old_real_condition(first, left, false);
                right = self.old_real_condition(node, right, false);
            }
            let [left_type, right_type, ty] =
                match self.builtins.binary(operator, &left.ty, &right.ty) {
                    Some(types) => types,
                    None => {
                        self.report_operands(operator, &left.ty, &right.ty, self.span(token.range));
                        [Type::Error, Type::Error, Type::Error]
                    }
                };
            let is_data = left.is_data && right.is_data;
            let (promoted, right) = (promote(left, &left_type), promote(right, &right_type));
            let kind = ExprKind::Binary(operator, Box::new(promoted), Box::new(right));
            left = Expr { kind, ty, span: self.span(first.range().cover(node.range())), is_data };
        }
        left
    }

    fn report_operands(&mut self, operator: BinaryOp, left: &Type, right: &Type, span: Span) {
        if !has_error(left) && !has_error(right) {
            let message =
                format!("`{}` cannot combine {} and {}", operator.symbol(), a(left), a(right));
            self.error(&INVALID_OPERANDS, span, message, advice::operands(operator, left, right));
        }
    }
}
