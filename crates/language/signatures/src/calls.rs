//! What the name of a called function, built-in or not, says about the call.

use std::borrow::Cow;

use stan_program::{Callee, Effect, Expr, ExprKind, Type, VariableId};

use crate::{Trait, call_with};

/// The name and the arguments, if the expression calls a built-in function.
pub fn builtin_call(expr: &Expr) -> Option<(&str, &[Expr])> {
    match &expr.kind {
        ExprKind::Call(Callee::Builtin(name), arguments) => Some((name, arguments)),
        _ => None,
    }
}

/// `normal` for `normal_lpdf` and `normal_lupdf`.
pub fn distribution_of(function: &str) -> Option<&str> {
    let (stem, effect) = Effect::split(function);
    effect.is_density().then_some(stem)
}

/// The name under which a function is defined.
pub fn normalized(name: &str) -> Cow<'_, str> {
    match (name.strip_suffix("_lupdf"), name.strip_suffix("_lupmf")) {
        (Some(stem), _) => [stem, "_lpdf"].concat().into(),
        (_, Some(stem)) => [stem, "_lpmf"].concat().into(),
        _ => name.into(),
    }
}

/// Whether this is a call that looks only at its argument's sizes.
pub fn asks_for_sizes(expr: &Expr) -> bool {
    // Only integers can be sizes, which spares most calls the lookup.
    *expr.ty.without_arrays().1 == Type::Int && call_with(Trait::ReadsSizes, expr).is_some()
}

/// Visits each variable whose value is read, and not only its sizes.
pub fn for_each_read(expr: &Expr, visit: &mut impl FnMut(VariableId)) {
    match expr.kind {
        ExprKind::Variable(variable) => visit(variable),
        _ if asks_for_sizes(expr) => {}
        _ => expr.for_each_child(&mut |child| for_each_read(child, visit)),
    }
}
