//! The numbers and labels that a data file gives to hints and hover.

use std::collections::HashMap;
use std::sync::Arc;

use stan_program::{BlockKind, Origin, Program, Variable, VariableId};
use stan_project::DataValues;
use stan_sizes::Shape;

use crate::AnalysedProgram;
use crate::levels::MOST_IN_HINT;

/// Keyed by name, so that they outlive edits, and stay in view while the program has a mistake.
#[derive(Default)]
pub struct DataFacts {
    values: DataValues,
    variables: HashMap<(Arc<str>, Origin), VariableId>,
}

impl DataFacts {
    pub fn new(program: &Program, values: DataValues) -> DataFacts {
        let blocks = [BlockKind::Data, BlockKind::TransformedData];
        let ids = blocks
            .into_iter()
            .flat_map(|block| program.declarations(block))
            .map(|each| each.variable);
        let entry = |id: VariableId| ((program[id].name.clone(), program[id].origin), id);
        DataFacts { values, variables: ids.map(entry).collect() }
    }

    /// For a program that cannot be tried, whose `transformed data` may have changed.
    pub fn forget_transformed(&mut self) {
        self.variables.retain(|(_, origin), _| *origin == Origin::Block(BlockKind::Data));
    }

    pub fn has_hints_of(&self, other: &DataFacts) -> bool {
        let is_same = |(key, &id): (_, &VariableId)| {
            other
                .variables
                .get(key)
                .is_some_and(|&theirs| other.values.integer(theirs) == self.values.integer(id))
        };
        self.variables.len() == other.variables.len()
            && self.variables.iter().all(is_same)
            && self.hinted_levels().eq(other.hinted_levels())
    }

    fn hinted_levels(&self) -> impl Iterator<Item = &String> {
        self.values.levels().values().flat_map(|levels| levels.iter().take(MOST_IN_HINT))
    }

    fn id(&self, variable: &Variable) -> Option<VariableId> {
        self.variables.get(&(variable.name.clone(), variable.origin)).copied()
    }

    pub(crate) fn integer(&self, variable: &Variable) -> Option<i32> {
        self.values.integer(self.id(variable)?)
    }

    pub(crate) fn levels(&self, variable: &Variable) -> Option<&[String]> {
        let levels = self.id(variable).and_then(|_| self.values.levels().get(&*variable.name));
        levels.map(Vec::as_slice)
    }

    pub(crate) fn range(&self, variable: &Variable) -> Option<(f64, f64)> {
        self.values.range(self.id(variable)?)
    }
}

impl AnalysedProgram<'_> {
    /// As `matrix[N=919, K=3]`, or without the numbers where the data does not give them.
    pub(crate) fn numbered(&self, shape: Shape) -> String {
        shape.with_values(&|variable| self.value(variable))
    }

    pub(crate) fn value(&self, variable: VariableId) -> Option<i64> {
        self.facts.integer(&self.program[variable]).map(i64::from)
    }
}
