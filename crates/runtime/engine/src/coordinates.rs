//! Names for the coordinates of an unconstrained point.

use stan_value::Shape;

use crate::model::Model;
use crate::names::for_each_column;

impl Model {
    /// Those of the columns, where a parameter has a coordinate for each. Otherwise a parameter's
    /// coordinates are counted within each element of its arrays.
    pub fn coordinate_names(&self) -> Vec<String> {
        let mut names = vec![String::new(); self.dimension()];
        for (parameter, (_, shape)) in self.parameters().iter().zip(&self.outputs) {
            let own = &mut names[parameter.coordinates.clone()];
            let mut name = self.program()[parameter.variable].name.to_string();
            if !own.is_empty() {
                for_each_column(
                    &free_shape(shape, own.len()),
                    &mut name,
                    0,
                    &mut |name, position| {
                        own[position] = name.to_owned();
                    },
                );
            }
        }
        names
    }
}

fn free_shape(shape: &Shape, coordinates: usize) -> Shape {
    match shape {
        _ if shape.numbers() == coordinates => shape.clone(),
        Shape::Array(size, inner) => {
            Shape::Array(*size, Box::new(free_shape(inner, coordinates / size)))
        }
        _ => Shape::Array(coordinates, Box::new(Shape::Real)),
    }
}
