//! Questions about types, and promotion between them.

use stan_program::{Expr, ExprKind, Type};
use stan_signatures::{Trait, call_with, promotion_cost};

/// Whether a test holds for any type under a type's arrays and tuples.
pub(super) fn contains(ty: &Type, test: &impl Fn(&Type) -> bool) -> bool {
    match ty.without_arrays().1 {
        Type::Tuple(members) => members.iter().any(|member| contains(member, test)),
        element => test(element),
    }
}

pub(super) fn has_error(ty: &Type) -> bool {
    contains(ty, &|element| *element == Type::Error)
}

/// Whether it holds only integers, which never carry a derivative.
pub(super) fn is_discrete(ty: &Type) -> bool {
    !contains(ty, &|element| !matches!(element, Type::Int | Type::Error))
}

pub(super) fn fits(from: &Type, to: &Type) -> bool {
    promotion_cost(from, to).is_some()
}

/// The narrowest type that both promote to.
pub(super) fn common(first: &Type, second: &Type) -> Option<Type> {
    match (first, second) {
        _ if first == second => Some(first.clone()),
        (Type::Error, _) | (_, Type::Error) => Some(Type::Error),
        (Type::Array(first), Type::Array(second)) => Some(common(first, second)?.array_of(1)),
        (Type::Tuple(first), Type::Tuple(second)) if first.len() == second.len() => {
            let members =
                first.iter().zip(second.iter()).map(|(first, second)| common(first, second));
            Some(Type::Tuple(members.collect::<Option<_>>()?))
        }
        _ if fits(first, second) => Some(second.clone()),
        _ => fits(second, first).then(|| first.clone()),
    }
}

/// Widens a value to a type, if it is narrower.
pub(super) fn promote(value: Expr, to: &Type) -> Expr {
    if value.ty == *to || promotion_cost(&value.ty, to).unwrap_or(0) == 0 {
        return value;
    }
    let value = computed_as_real(value);
    if value.ty == *to {
        return value;
    }
    let (span, is_data) = (value.span, value.is_data);
    Expr { kind: ExprKind::Promote(Box::new(value)), ty: to.clone(), span, is_data }
}

/// Where a real is wanted, a call such as `falling_factorial(30, 15)` takes its real signature.
pub(super) fn computed_as_real(mut value: Expr) -> Expr {
    if value.ty == Type::Int
        && call_with(Trait::ComputesReal, &value).is_some()
        && let ExprKind::Call(_, arguments) = &mut value.kind
    {
        arguments[0] = promote(arguments[0].clone(), &Type::Real);
        value.ty = Type::Real;
    }
    value
}

pub(super) fn promote_all<'t>(
    values: Vec<Expr>,
    types: impl IntoIterator<Item = &'t Type>,
) -> Vec<Expr> {
    let mut types = types.into_iter();
    values.into_iter().map(|value| promote(value, types.next().unwrap_or(&Type::Error))).collect()
}

pub(super) fn all_data(values: &[Expr]) -> bool {
    values.iter().all(|value| value.is_data)
}

/// Whether a tuple's member is `data`, which it can be when the others are not.
pub(super) fn member_is_data(tuple: &Expr, position: usize, ty: &Type) -> bool {
    match &tuple.kind {
        ExprKind::Tuple(members) => members[position].is_data,
        _ => tuple.is_data || is_discrete(ty),
    }
}

/// The type with its article, as in "an `int`".
pub(super) fn a(ty: &Type) -> String {
    match ty {
        Type::Function(_) => "a function".to_owned(),
        Type::Int | Type::Array(_) => format!("an `{ty}`"),
        _ => format!("a `{ty}`"),
    }
}

pub(super) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

pub(super) fn listed<'t>(types: impl Iterator<Item = &'t Type>) -> String {
    types.map(Type::to_string).collect::<Vec<_>>().join(", ")
}
