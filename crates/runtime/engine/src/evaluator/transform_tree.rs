//! A declared type's transforms, and the order of its unconstrained coordinates.

use stan_autodiff::Real;
use stan_functions::Transform;
use stan_value::{Shape, Value};

use super::Evaluated;
use crate::names::element_indices;

/// A declared type with its sizes and bounds evaluated.
pub(super) enum TransformTree {
    Leaf(Shape, Transform),
    /// Only an array of tuples, since a transform covers any other.
    Array(usize, Box<TransformTree>),
    Tuple(Vec<TransformTree>),
}

impl TransformTree {
    pub fn free_size(&self) -> Evaluated<usize> {
        match self {
            TransformTree::Leaf(shape, transform) => transform.free_size(shape),
            TransformTree::Array(size, element) => Ok(size * element.free_size()?),
            TransformTree::Tuple(members) => members.iter().map(TransformTree::free_size).sum(),
        }
    }

    pub fn constrain(&self, free: &mut &[Real], log_jacobian: &mut Vec<Real>) -> Evaluated {
        match self {
            TransformTree::Leaf(shape, transform) => {
                let (own, rest) = free.split_at(transform.free_size(shape)?);
                *free = rest;
                transform.constrain(shape, own, log_jacobian)
            }
            TransformTree::Array(..) => {
                let (sizes, cell) = self.grid();
                let cells =
                    (0..sizes.iter().product()).map(|_: usize| cell.constrain(free, log_jacobian));
                Ok(nest(&cells.collect::<Evaluated<Vec<_>>>()?, &sizes, 0, 1))
            }
            TransformTree::Tuple(members) => Ok(Value::tuple(
                members
                    .iter()
                    .map(|member| member.constrain(free, log_jacobian))
                    .collect::<Evaluated<Vec<_>>>()?,
            )),
        }
    }

    /// An array's sizes and its tuple. Unlike other elements, Stan lays tuples out with the first
    /// index running fastest.
    fn grid(&self) -> (Vec<usize>, &TransformTree) {
        let (mut sizes, mut cell) = (Vec::new(), self);
        while let TransformTree::Array(size, element) = cell {
            sizes.push(*size);
            cell = element;
        }
        (sizes, cell)
    }

    fn part(&self, index: usize) -> &TransformTree {
        match self {
            TransformTree::Leaf(..) => self,
            TransformTree::Array(_, element) => element,
            TransformTree::Tuple(members) => &members[index],
        }
    }

    pub fn unconstrain(&self, value: &Value) -> Evaluated<Vec<Real>> {
        let parts: Evaluated<Vec<_>> = match self {
            TransformTree::Leaf(_, transform) => return transform.unconstrain(value),
            TransformTree::Array(..) => {
                let (sizes, cell) = self.grid();
                let unconstrain_cell = |mut counter: usize| {
                    let mut item = value;
                    for size in &sizes {
                        (item, counter) = (&item.items()[counter % size], counter / size);
                    }
                    cell.unconstrain(item)
                };
                (0..sizes.iter().product()).map(unconstrain_cell).collect()
            }
            TransformTree::Tuple(members) => members
                .iter()
                .zip(value.items())
                .map(|(member, item)| member.unconstrain(item))
                .collect(),
        };
        Ok(parts?.concat())
    }

    pub fn check(&self, value: &Value, indices: &mut Vec<usize>) -> Evaluated<()> {
        if let TransformTree::Leaf(shape, transform) = self {
            return transform.check(value).inspect_err(|fault| {
                let is_whole_container = fault.argument.is_some();
                indices.extend(fault.element.map_or(Vec::new(), |element| {
                    element_indices(shape, element, !is_whole_container)
                }));
            });
        }
        for (index, item) in value.items().iter().enumerate() {
            indices.push(index);
            self.part(index).check(item, indices)?;
            indices.pop();
        }
        Ok(())
    }
}

/// Nested arrays of cells that are listed with the first index running fastest.
fn nest(cells: &[Value], sizes: &[usize], start: usize, stride: usize) -> Value {
    let Some((&size, inner)) = sizes.split_first() else { return cells[start].clone() };
    Value::array((0..size).map(|index| nest(cells, inner, start + index * stride, stride * size)))
}
