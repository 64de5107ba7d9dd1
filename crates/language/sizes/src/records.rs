//! The shapes that the walk found, kept for hover and hints.

use std::sync::OnceLock;

use rustc_hash::FxHashMap;
use stan_diagnostics::Span;
use stan_program::{Type, VariableId};

use crate::value::{Run, Value};

#[derive(Clone, Debug)]
pub struct Record {
    pub ty: Type,
    dimensions: Run,
    members: Run,
}

#[derive(Debug)]
pub struct Records {
    variables: Vec<Option<Record>>,
    expressions: Vec<(Span, Record)>,
    /// Made on first use, since most analyses are only asked for their findings.
    positions: OnceLock<FxHashMap<Span, usize>>,
}

impl Record {
    fn new(ty: &Type, value: Value) -> Record {
        Record { ty: ty.clone(), dimensions: value.dimensions, members: value.members }
    }

    pub fn value(&self) -> Value {
        Value { dimensions: self.dimensions, integer: None, members: self.members }
    }
}

impl Records {
    pub fn new(variables: usize) -> Records {
        Records {
            variables: vec![None; variables],
            expressions: Vec::new(),
            positions: OnceLock::new(),
        }
    }

    pub fn note_variable(&mut self, variable: VariableId, ty: &Type, value: Value) {
        self.variables[variable.0 as usize] = Some(Record::new(ty, value));
    }

    pub fn note_expression(&mut self, span: Span, ty: &Type, value: Value) {
        self.expressions.push((span, Record::new(ty, value)));
    }

    pub fn variable(&self, variable: VariableId) -> Option<&Record> {
        self.variables.get(variable.0 as usize)?.as_ref()
    }

    /// Of several with one span it gives the first, which is the expression before any promotion.
    pub fn expression(&self, span: Span) -> Option<&Record> {
        let positions = self.positions.get_or_init(|| {
            self.expressions.iter().enumerate().rev().map(|(at, (span, _))| (*span, at)).collect()
        });
        Some(&self.expressions[*positions.get(&span)?].1)
    }
}
