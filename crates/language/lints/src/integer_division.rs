//! A quotient of integers that loses its fraction on the way to being a real.

use stan_diagnostics::{Code, Diagnostic, Group};
use stan_program::{BinaryOp, Callee, Expr, ExprKind, Stmt, StmtKind, Type, UnaryOp};
use stan_signatures::{Trait, has_trait};

use crate::context::Facts;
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
    facts.program.walk(&mut |stmt| {
        stmt.for_each_expression(&mut |expr| {
            search(facts, expr, stands_for_real(facts, stmt, expr), findings);
        });
    });
}

/// Whether a statement takes one of its own expressions as a real, without promoting it.
fn stands_for_real(facts: &Facts, stmt: &Stmt, expr: &Expr) -> bool {
    match &stmt.kind {
        StmtKind::TargetIncrement(_) | StmtKind::JacobianIncrement(_) => true,
        StmtKind::Declare(declaration) => {
            *facts.program[declaration.variable].ty.without_arrays().1 != Type::Int
                && declaration.ty.constraint().expressions().any(|bound| std::ptr::eq(bound, expr))
        }
        StmtKind::Tilde(tilde) => {
            builtin(&tilde.density).is_some_and(|(name, _)| name.ends_with("pdf"))
        }
        _ => false,
    }
}

fn search(facts: &Facts, expr: &Expr, is_real: bool, findings: &mut Vec<Diagnostic>) {
    let mut look = |part: &Expr, is_real: bool| search(facts, part, is_real, findings);
    match &expr.kind {
        ExprKind::Promote(inner) => look(inner, true),
        ExprKind::Binary(operator, left, right) => {
            let are_integers = [expr, left, right].iter().all(|each| each.ty == Type::Int);
            let passes_on =
                matches!(operator, BinaryOp::Add | BinaryOp::Subtract | BinaryOp::Multiply);
            expr.for_each_child(&mut |side| look(side, !are_integers || is_real && passes_on));
            if are_integers && is_real && *operator == BinaryOp::Divide {
                findings.extend(truncation(facts, expr, left, right));
            }
        }
        ExprKind::Conditional(condition, then, otherwise) => {
            look(condition, false);
            look(then, is_real);
            look(otherwise, is_real);
        }
        ExprKind::Call(Callee::Builtin(name), arguments) => {
            for (position, argument) in arguments.iter().enumerate() {
                look(argument.unpromoted(), takes_real(name, arguments, position, &expr.ty));
            }
        }
        ExprKind::Unary(UnaryOp::Minus | UnaryOp::Plus, _) | ExprKind::Array(_) => {
            expr.for_each_child(&mut |part| look(part, is_real));
        }
        _ => expr.for_each_child(&mut |part| look(part, false)),
    }
}

/// Whether the built-in function gives the same kind of result for a real in this position.
fn takes_real(name: &str, arguments: &[Expr], position: usize, result: &Type) -> bool {
    if has_trait(name, Trait::Truncates) || name == "lchoose" {
        return false;
    }
    let argument = &arguments[position];
    // A name or a number holds no quotient, and is not worth a look at the signatures.
    if argument.ty != Type::Int || matches!(argument.kind, ExprKind::Int(_) | ExprKind::Variable(_))
    {
        return matches!(argument.kind, ExprKind::Promote(_));
    }
    let mut types: Vec<&Type> = arguments.iter().map(|argument| &argument.ty).collect();
    types[position] = &Type::Real;
    let signature =
        stan_signatures::function(name).and_then(|function| function.resolve(&types).ok());
    signature.is_some_and(|signature| signature.result == *result)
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
