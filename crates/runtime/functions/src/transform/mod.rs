//! The constraints of declarations: their checks, and their maps to and from free numbers.
//!
//! Each fault's message is a predicate, whose subject is the variable or a part of it. `element` is
//! the flat position of the offending scalar, or, where `argument` is `Some(0)`, of the first
//! scalar of the offending vector or matrix.

mod builtins;
mod factors;
mod scalars;
mod structured;
#[cfg(test)]
mod tests;
mod vectors;

use stan_autodiff::{Fault, Real};
use stan_program::Constraint;
use stan_value::matrix::Matrix;
use stan_value::{Form, Shape, Value};

pub(crate) use builtins::register;
use scalars::Limits;
use structured::DenseShape;

/// A constraint at run time. Its bounds, offsets and multipliers are scalars, or containers of the
/// variable's shape.
#[derive(Clone, Debug)]
pub struct Transform(pub Constraint<Value>);

impl Transform {
    pub fn free_size(&self, shape: &Shape) -> Result<usize, Fault> {
        match (&self.0, shape) {
            (Constraint::None | Constraint::Bounds { .. } | Constraint::Affine { .. }, _) => {
                Ok(shape.numbers())
            }
            (_, Shape::Array(size, element)) => Ok(size.saturating_mul(self.free_size(element)?)),
            (Constraint::UnitVector, Shape::Dense { rows: size @ (0 | 1), .. }) => {
                Err(Fault::size(format!(
                    "has size {size}, but a unit vector needs at least 2 elements to vary"
                )))
            }
            _ => self.free_shape(DenseShape::of(shape)).map(DenseShape::size),
        }
    }

    /// `free` holds [`Transform::free_size`] numbers. Pushes the terms of the log Jacobian.
    pub fn constrain(
        &self,
        shape: &Shape,
        free: &[Real],
        log_jacobian: &mut Vec<Real>,
    ) -> Result<Value, Fault> {
        let numbers = match self.limits(shape)? {
            Some(limits) => limits.map(free, |limit, x| limit.constrain(x, log_jacobian))?,
            None => {
                let (count, layout) = parts(shape);
                let each = self.free_shape(layout)?.size();
                let mut numbers = Vec::with_capacity(shape.numbers());
                for k in 0..count {
                    let part = self.constrain_part(layout, &free[k * each..][..each], log_jacobian);
                    numbers.extend(part.map_err(|fault| at_part(fault, k * layout.size()))?.items);
                }
                numbers
            }
        };
        let mut numbers = numbers.into_iter();
        Ok(shape.fill(&mut || numbers.next().unwrap_or(Real::NAN)))
    }

    /// Fails where [`Transform::check`] does.
    pub fn unconstrain(&self, value: &Value) -> Result<Vec<Real>, Fault> {
        self.check(value)?;
        if let Some(limits) = self.limits(&Shape::of(value))? {
            return limits.map(&value.numbers(), |limit, x| limit.unconstrain(x));
        }
        let mut free = Vec::new();
        each_part(value, &mut 0, &mut |form, matrix| {
            free.extend(self.unconstrain_part(form, matrix)?);
            Ok(())
        })?;
        Ok(free)
    }

    pub fn check(&self, value: &Value) -> Result<(), Fault> {
        if matches!(self.0, Constraint::None | Constraint::Affine { .. }) {
            return Ok(());
        }
        match self.limits(&Shape::of(value))? {
            Some(limits) => limits.map(&value.numbers(), |limit, x| limit.check(x)).map(drop),
            None => each_part(value, &mut 0, &mut |form, matrix| self.check_part(form, matrix)),
        }
    }

    /// `None` unless the transform acts on each scalar alone.
    fn limits(&self, shape: &Shape) -> Result<Option<Limits<'_>>, Fault> {
        match &self.0 {
            Constraint::None => Limits::bounds(shape, None, None).map(Some),
            Constraint::Bounds { lower, upper } => {
                Limits::bounds(shape, lower.as_ref(), upper.as_ref()).map(Some)
            }
            Constraint::Affine { offset, multiplier } => {
                Limits::affine(shape, offset.as_ref(), multiplier.as_ref()).map(Some)
            }
            _ => Ok(None),
        }
    }
}

/// How many vectors or matrices lie under the arrays, and the layout of each.
fn parts(shape: &Shape) -> (usize, DenseShape) {
    match shape {
        Shape::Array(size, element) => {
            let (count, layout) = parts(element);
            (size * count, layout)
        }
        _ => (1, DenseShape::of(shape)),
    }
}

fn at_part(fault: Fault, start: usize) -> Fault {
    fault.at_argument(0).at_element(start)
}

fn each_part(
    value: &Value,
    start: &mut usize,
    visit: &mut dyn FnMut(Form, &Matrix) -> Result<(), Fault>,
) -> Result<(), Fault> {
    let Value::Dense(form, matrix) = value else {
        return value.items().iter().try_for_each(|item| each_part(item, start, visit));
    };
    visit(*form, matrix).map_err(|fault| at_part(fault, *start))?;
    *start += matrix.items.len();
    Ok(())
}
