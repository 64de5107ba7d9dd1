//! Values that were never assigned. Each real is a NaN whose payload names its variable and
//! element; arithmetic passes the payload on, so a failure far away can still name the cause.

use stan_autodiff::Real;
use stan_program::VariableId;
use stan_value::{Shape, Value};

/// As in Stan. An integer has no room to say where it came from.
pub(crate) const INTEGER: i32 = i32::MIN;
const QUIET_NAN: u64 = 0x7FF8 << 48;
const ELEMENT_BITS: u32 = 28;
const VARIABLE_BITS: u32 = 23;

pub(crate) fn value(variable: VariableId, shape: &Shape) -> Value {
    let tag = QUIET_NAN | ((u64::from(variable.0) + 1) % (1 << VARIABLE_BITS)) << ELEMENT_BITS;
    fill(shape, tag, &mut 0)
}

fn fill(shape: &Shape, tag: u64, element: &mut u64) -> Value {
    match shape {
        Shape::Int => {
            *element += 1;
            Value::Int(INTEGER)
        }
        Shape::Array(size, inner) => Value::array((0..*size).map(|_| fill(inner, tag, element))),
        Shape::Tuple(members) => {
            Value::tuple(members.iter().map(|member| fill(member, tag, element)))
        }
        _ => shape.fill(&mut || {
            *element += 1;
            Real::constant(f64::from_bits(tag | ((*element - 1) % (1 << ELEMENT_BITS))))
        }),
    }
}

/// The variable and the element in it that a NaN comes from.
pub(crate) fn origin(number: f64) -> Option<(VariableId, usize)> {
    let bits = number.to_bits();
    let variable = ((bits >> ELEMENT_BITS) % (1 << VARIABLE_BITS))
        .checked_sub(1)
        .filter(|_| number.is_nan())?;
    Some((VariableId(variable as u32), (bits % (1 << ELEMENT_BITS)) as usize))
}
