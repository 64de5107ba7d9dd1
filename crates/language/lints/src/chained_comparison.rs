//! `a < b < c`, which does not mean what it does in mathematics.

use stan_diagnostics::{Code, Diagnostic, Group, Span, TextRange};
use stan_program::{BinaryOp, Expr, ExprKind};

use crate::context::Facts;
use crate::patterns::replacement;

pub static CHAINED_COMPARISON: Code = Code {
    name: "chained-comparison",
    group: Group::Lint,
    summary: "`a < b < c` compares the 0 or 1 of `a < b` with `c`.",
    explanation: "Stan works out one comparison at a time, so `0 < x < 5` always holds. Join two comparisons with `&&`:

```stan
if (0 < x && x < 5) count += 1;
```",
};

pub fn check(facts: &Facts, findings: &mut Vec<Diagnostic>) {
    findings.extend(facts.operations.iter().filter_map(|expr| chain(facts, expr)));
}

/// Whether the comparison is one of order, and its sides.
fn comparison(expr: &Expr) -> Option<(bool, &Expr, &Expr)> {
    use BinaryOp::*;
    match &expr.kind {
        ExprKind::Binary(Less | LessOrEqual | Greater | GreaterOrEqual, left, right) => {
            Some((true, left.unpromoted(), right))
        }
        ExprKind::Binary(Equal | NotEqual, left, right) => Some((false, left.unpromoted(), right)),
        _ => None,
    }
}

fn chain(facts: &Facts, expr: &Expr) -> Option<Diagnostic> {
    let (is_order, first, last) = comparison(expr)?;
    let (first_is_order, start, middle) = comparison(first)?;
    // A longer chain is reported at its first two links.
    if comparison(start).is_some() {
        return None;
    }
    // Parentheses show that the 0 or 1 is meant.
    if is_order != first_is_order || first.span.range.start() != expr.span.range.start() {
        return None;
    }
    let (first_text, last_text) = (facts.quote(first), facts.quote(last));
    let message = format!("this compares the 0 or 1 that {first_text} gives with {last_text}");
    let mut repeated = facts.text(middle.span).to_owned();
    if middle.span.range.end() != first.span.range.end() {
        repeated = format!("({repeated})");
    }
    let end = Span::new(first.span.file, TextRange::empty(first.span.range.end()));
    let fix =
        replacement("Join the comparisons with `&&`".into(), end, format!(" && {repeated}"), false);
    let warning = Diagnostic::warning(&CHAINED_COMPARISON, expr.span, message);
    Some(warning.with_help("write two comparisons joined by `&&`").with_fix(fix))
}
