//! Checks of a built-in's arguments, whose faults say which argument is wrong.

use stan_autodiff::{Domain, Fault, Real};
use stan_value::Value;

/// Checks every number of the argument at `position`.
pub fn require_all(
    arguments: &[Value],
    position: usize,
    domain: Domain,
    role: &str,
) -> Result<(), Fault> {
    let value = &arguments[position];
    for (k, x) in value.numbers().iter().enumerate() {
        x.require(domain, role).map_err(|fault| {
            let fault = fault.at_argument(position);
            if value.is_scalar() { fault } else { fault.at_element(k) }
        })?;
    }
    Ok(())
}

/// The length that the arrays and vectors share, or `None` if every argument is a scalar.
pub fn common_length(arguments: &[Value]) -> Result<Option<usize>, Fault> {
    let mut first = None;
    for (position, value) in arguments.iter().enumerate() {
        let length = match value {
            Value::Dense(_, matrix) => matrix.items.len(),
            Value::Array(items) => items.len(),
            _ => continue,
        };
        let first = *first.get_or_insert((position, length));
        if first.1 != length {
            return Err(length_mismatch(first, (position, length)));
        }
    }
    Ok(first.map(|(_, length)| length))
}

/// Each pair is an argument's position and its length.
pub fn length_mismatch(first: (usize, usize), second: (usize, usize)) -> Fault {
    Fault::size(format!(
        "argument {} has size {} and argument {} has size {}, but they must have the same size",
        first.0 + 1,
        first.1,
        second.0 + 1,
        second.1
    ))
    .at_argument(second.0)
}

pub fn require(x: Real, position: usize, domain: Domain, role: &str) -> Result<Real, Fault> {
    x.require(domain, role).map(|()| x).map_err(|fault| fault.at_argument(position))
}

/// Many of Stan's functions pass NaN on, and refuse other numbers outside their domains.
pub fn require_or_nan(x: Real, position: usize, domain: Domain, role: &str) -> Result<Real, Fault> {
    if x.usually_within(domain.lower, domain.upper) || x.value().is_nan() {
        Ok(x)
    } else {
        require(x, position, domain, role)
    }
}

pub const FROM_MINUS_ONE: Domain = Domain::new(-1.0, f64::INFINITY, "-1 or more");
