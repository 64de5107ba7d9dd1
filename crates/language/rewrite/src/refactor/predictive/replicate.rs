//! The call that draws a new value for the outcome of a term.

use stan_program::{BinaryOp, Effect, Expr, ExprKind, StmtKind, Type};
use stan_signatures::{Role, Shorthand, Suffix};

use super::likelihood::{Contribution, added_by};
use crate::draft::Draft;
use crate::refactor::lifting::{converted, resolved};
use crate::tree::*;

/// The outcome and a draw of it, where the term is one built-in distribution. As in `predict`, a
/// weight is passed over and a censored value is drawn uncensored.
pub fn replicate(draft: &Draft, term: &Contribution) -> Option<(Expr, Expr)> {
    let stmt = term.site.stmt;
    if term.is_selected || matches!(&stmt.kind, StmtKind::Tilde(own) if own.truncation.is_some()) {
        return None;
    }
    let is_weight = |factor: &Expr| draft.is_fixed(factor);
    let density = match added_by(stmt)? {
        Expr { kind: ExprKind::Binary(BinaryOp::Multiply, left, right), .. } => {
            let mut orders = [(left, right), (right, left)].into_iter();
            &**orders.find(|(weight, rest)| is_weight(weight) && rest.effect().is_density())?.1
        }
        whole => whole,
    };
    let (function, [outcome, arguments @ ..]) = builtin_call(density)? else { return None };
    let outcome = outcome.unpromoted();
    // A loop that does not move on to another element gives this one several terms.
    let read = variables_in(outcome);
    let mut loops = term.site.path.iter().filter(|frame| is_loop(frame.stmt));
    let is_once = loops.all(|frame| declared_by(frame.stmt).is_some_and(|id| read.contains(&id)));
    (is_once && density.effect().is_log_probability() && access(outcome).is_some()).then_some(())?;

    let mut distribution = stan_signatures::distribution(Effect::split(function).0)?;
    let mut arguments = arguments.to_vec();
    while !distribution.has(Suffix::Rng) {
        let Shorthand::Link { base, inverse_link } = distribution.shorthand? else { return None };
        let linked = &mut arguments[distribution.position(Role::Linked)?];
        *linked = resolved(inverse_link, vec![linked.clone()])?;
        distribution = stan_signatures::distribution(base)?;
    }
    if distribution.counts_to_total() {
        arguments.push(call("sum", vec![outcome.clone()], Type::Int));
    }
    let draw = resolved(&[distribution.name, Suffix::Rng.text()].concat(), arguments)?;
    Some((outcome.clone(), converted(draw, &outcome.ty)?))
}
