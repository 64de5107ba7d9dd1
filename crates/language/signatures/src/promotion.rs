//! Which types widen to which, and at what cost.

use stan_program::Type;

/// What it costs to pass a `from` where a `to` is wanted, if that is allowed. A call takes the
/// overload with the least total, and is ambiguous if two share it.
pub fn promotion_cost(from: &Type, to: &Type) -> Option<u32> {
    use Type::*;
    match (from, to) {
        (Int, Real)
        | (Real, Complex)
        | (Vector, ComplexVector)
        | (RowVector, ComplexRowVector)
        | (Matrix, ComplexMatrix) => Some(1),
        (Int, Complex) => Some(2),
        (Error, _) | (_, Error) => Some(0),
        (Array(from), Array(to)) => promotion_cost(from, to),
        (Tuple(from), Tuple(to)) if from.len() == to.len() => {
            from.iter().zip(to.iter()).map(|(from, to)| promotion_cost(from, to)).sum()
        }
        (Function(given), Function(wanted)) => {
            let same = |a, b| promotion_cost(a, b) == Some(0);
            let fits = given.arguments.len() == wanted.arguments.len()
                && same(&given.result, &wanted.result)
                && given.arguments.iter().zip(&wanted.arguments).all(
                    |((given, needs_data), (wanted, gets_data))| {
                        same(given, wanted) && (*gets_data || !needs_data)
                    },
                );
            fits.then_some(0)
        }
        _ => (from == to).then_some(0),
    }
}

/// Each type of real numbers beside its complex counterpart.
static COUNTERPARTS: [(Type, Type); 4] = [
    (Type::Real, Type::Complex),
    (Type::Vector, Type::ComplexVector),
    (Type::RowVector, Type::ComplexRowVector),
    (Type::Matrix, Type::ComplexMatrix),
];

pub(crate) fn complex_counterpart(ty: &Type) -> &Type {
    COUNTERPARTS.iter().find(|(real, _)| real == ty).map_or(ty, |(_, complex)| complex)
}

pub(crate) fn real_counterpart(ty: &Type) -> &Type {
    match ty {
        Type::Int => &Type::Real,
        _ => COUNTERPARTS.iter().find(|(_, complex)| complex == ty).map_or(ty, |(real, _)| real),
    }
}
