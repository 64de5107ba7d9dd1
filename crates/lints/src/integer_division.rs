//! A quotient of integers that loses its fraction on the way to being a real.

use stan_builtins::Domain;
use stan_diagnostics::{Code, Diagnostic, Group};
use stan_program::{BinaryOp, Expr, ExprKind, StmtKind, Type};

use crate::facts::Facts;
use crate::patterns::{builtin, literal, operands, replacement};

pub static INTEGER_DIVISION: Code = Code {
    name: "integer-division",
    group: Group::Lint,
    summary: "Dividing two integers drops the fraction, where a real number is wanted.",
    explanation: "`1 / 2` is 0 in Stan, and `successes / trials` is 0 or 1. Make one side real, or write `%/%` where
rounding towards zero is meant.

```stan
real half = 1.0 / 2;
real rate = 1.0 * successes / trials;
```",
};

pub fn check(facts: &Facts, findings: &mut Vec<Diagnostic>) {
    let is_quotient =
        |expr: &&Expr| expr.ty == Type::Int && operands(BinaryOp::Divide, expr).is_some();
    if !facts.operations.iter().any(is_quotient) {
        return;
    }
    let mut used_as_real: Vec<&Expr> = Vec::new();
    for expr in &facts.operations {
        match &expr.kind {
            ExprKind::Binary(_, left, right) if expr.ty != Type::Int => {
                used_as_real.extend([&**left, &**right]);
            }
            ExprKind::Call(_, arguments) if takes_reals(expr) => used_as_real.extend(arguments),
            ExprKind::Call(_, arguments)
                if builtin(expr).is_none_or(|(name, _)| name.starts_with("rep_")) =>
            {
                used_as_real.extend(arguments.iter().filter(|argument| argument.ty == Type::Real));
            }
            ExprKind::Row(items) => used_as_real.extend(items),
            _ => {}
        }
    }
    facts.program.walk(&mut |stmt| {
        let value = match &stmt.kind {
            StmtKind::Declare(declaration) => declaration.initial.as_ref(),
            StmtKind::Assign { value, .. } | StmtKind::Return(Some(value)) => Some(value),
            _ => None,
        };
        used_as_real.extend(value.filter(|value| value.ty == Type::Real));
        if let StmtKind::TargetIncrement(value) = &stmt.kind {
            used_as_real.push(value);
        }
    });
    for density in &facts.densities {
        let expected = density.distribution.map_or(&[][..], |distribution| distribution.arguments);
        for (argument, expected) in density.arguments.iter().zip(expected) {
            let is_count = matches!(
                expected.domain,
                Domain::Count | Domain::Integer | Domain::PositiveInteger
            );
            used_as_real.extend((!is_count).then_some(argument));
        }
    }
    used_as_real.into_iter().for_each(|expr| find_quotients(facts, expr.unpromoted(), findings));
}

fn takes_reals(call: &Expr) -> bool {
    let name = builtin(call).map_or("", |(name, _)| name);
    matches!(
        name,
        "pow"
            | "sqrt"
            | "cbrt"
            | "log"
            | "exp"
            | "logit"
            | "inv"
            | "lgamma"
            | "tgamma"
            | "ceil"
            | "round"
            | "log_mix"
    )
}

/// Looks through the integer arithmetic at the top of an expression.
fn find_quotients(facts: &Facts, expr: &Expr, findings: &mut Vec<Diagnostic>) {
    match &expr.kind {
        _ if expr.ty != Type::Int => {}
        ExprKind::Binary(BinaryOp::Divide, left, right) => {
            findings.extend(truncation(facts, expr, left, right))
        }
        ExprKind::Unary(..)
        | ExprKind::Binary(BinaryOp::Add | BinaryOp::Subtract | BinaryOp::Multiply, ..) => {
            expr.for_each_child(&mut |child| find_quotients(facts, child, findings));
        }
        _ => {}
    }
}

fn truncation(facts: &Facts, quotient: &Expr, left: &Expr, right: &Expr) -> Option<Diagnostic> {
    let outcome = match (literal(left), literal(right)) {
        (Some(left), Some(right)) if right == 0.0 || left % right == 0.0 => return None,
        (Some(left), Some(right)) => format!("is {}", (left / right) as i32),
        (_, Some(1.0)) => return None,
        // `N * (N - 1) / 2` is exact.
        (_, Some(2.0)) if operands(BinaryOp::Multiply, left).is_some() => return None,
        _ => "drops any fraction".to_owned(),
    };
    let message = format!("{} {outcome}, since both sides are integers", facts.quote(quotient));
    let (span, text) = match literal(left) {
        Some(_) => (left.span, format!("{}.0", facts.text(left.span))),
        None if literal(right).is_some() => (right.span, format!("{}.0", facts.text(right.span))),
        None if right.span.range.end() != quotient.span.range.end() => {
            (right.span, format!("1.0 * ({})", facts.text(right.span)))
        }
        None => (right.span, format!("(1.0 * {})", facts.text(right.span))),
    };
    Some(
        Diagnostic::warning(&INTEGER_DIVISION, quotient.span, message)
            .with_help("make one side real, as in `1.0 * a / b`; write `%/%` if rounding is meant")
            .with_fix(replacement("Divide as real numbers".into(), span, text, false)),
    )
}
