//! Which columns of the program's draws are the model's nodes.

use std::collections::{BTreeMap, BTreeSet};

use super::Writer;
use super::layout::Stage;

/// Columns are named as in a summary, such as `alpha.c` and `z[1,2]`.
#[derive(Clone, Default)]
pub struct Columns {
    /// The model's own variables. The program's others are steps on the way to these.
    pub variables: BTreeSet<String>,
    /// The elements of those that no relation defines.
    pub undefined: BTreeSet<String>,
    /// For a packed parameter and for each of its columns, the variable or node that it stands for.
    pub nodes: BTreeMap<String, String>,
}

impl Writer<'_> {
    pub(super) fn columns(&mut self) -> Columns {
        let mut columns = Columns::default();
        for (variable, own) in self.graph.model.variables.iter().enumerate() {
            if self.last_stage(variable) <= Stage::Fixed {
                continue;
            }
            let form = self.layouts[variable].form.clone();
            let coordinates =
                form.as_ref().map_or(Vec::new(), |form| self.coordinate_elements(form));
            let column = |element| self.graph.element_name(variable, element).replace(' ', "");
            let elements = &self.graph.variables[variable];
            let is_undefined =
                |&at: &usize| elements.owners[at].is_none() && !elements.is_given(at);
            columns.variables.insert(own.name.clone());
            columns.undefined.extend((0..elements.values.len()).filter(is_undefined).map(column));
            if let Some(packed) = form.and_then(|form| form.packed) {
                let named = coordinates.into_iter().zip(1..);
                columns.nodes.extend(
                    named.map(|(element, at)| (format!("{packed}[{at}]"), column(element))),
                );
                columns.nodes.insert(packed, own.name.clone());
            }
        }
        columns
    }
}
