//! Initial values for the parameters, from those for the nodes.

use super::Writer;
use super::parameters::Constraint;
use crate::codes::{Fallible, SIZE, error};
use crate::graph::{Array, Given, NodeId, describe, without_ones};

impl Writer<'_> {
    pub fn initial_values(mut self, initial: &Given) -> Fallible<Given> {
        for (variable, own) in self.graph.model.variables.iter().enumerate() {
            let (Some(form), Some(given)) = (&self.layouts[variable].form, initial.get(&own.name))
            else {
                continue;
            };
            let elements = &mut self.graph.variables[variable];
            if without_ones(&given.sizes) != without_ones(&elements.sizes) {
                let (wanted, found) = (describe(&elements.sizes), describe(&given.sizes));
                let message =
                    format!("`{}` has {wanted}, but its initial value has {found}", own.name);
                return Err(error(&SIZE, own.span, message));
            }
            form.elements
                .iter()
                .for_each(|&element| elements.values[element] = given.numbers[element]);
        }
        self.graph.settle_values()?;
        let mut values = Given::new();
        for variable in self.parameter_order.clone() {
            let Some(form) = self.layouts[variable].form.clone() else { continue };
            let numbers: Vec<f64> = match form.constraint {
                Constraint::Applied => {
                    let coordinates: Fallible<Vec<_>> =
                        form.nodes.iter().map(|&node| self.coordinates(node)).collect();
                    coordinates?.concat()
                }
                _ => form
                    .elements
                    .iter()
                    .map(|&element| self.graph.variables[variable].values[element])
                    .collect(),
            };
            let (name, sizes) = match form.packed {
                Some(packed) => (packed, vec![numbers.len()]),
                None => (
                    self.graph.model.variables[variable].name.clone(),
                    self.graph.variables[variable].sizes.clone(),
                ),
            };
            if numbers.iter().all(|number| number.is_finite()) {
                values.insert(name, Array { sizes, numbers });
            }
        }
        Ok(values)
    }

    /// Undoes the constraint that `transformed parameters` applies to a node. NaN where it cannot.
    fn coordinates(&mut self, node: NodeId) -> Fallible<Vec<f64>> {
        let ([low, high], (elements, count)) = (self.numeric_limits(node)?, self.freedom(node));
        if count != elements.len() {
            return Ok(vec![f64::NAN; count]);
        }
        let values = &self.graph.variables[self.graph.relation(node).variable].values;
        let free = |x: f64| match (low == f64::NEG_INFINITY, high == f64::INFINITY) {
            (true, true) => x,
            (false, true) => (x - low).ln(),
            (true, false) => (high - x).ln(),
            (false, false) => ((x - low) / (high - x)).ln(),
        };
        Ok(elements.into_iter().map(|element| free(values[element])).collect())
    }
}
