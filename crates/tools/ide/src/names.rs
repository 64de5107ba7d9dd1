//! Where names are declared and used.

use std::collections::HashSet;

use stan_diagnostics::{FileId, Span, TextRange, TextSize};
use stan_program::{Expr, ExprKind, FunctionId, Origin, StmtKind, VariableId};
use stan_typecheck::{Occurrence, Role, Target};

use crate::AnalysedProgram;

pub struct Reference {
    pub span: Span,
    pub is_declaration: bool,
    /// A declaration or an assignment.
    pub is_write: bool,
}

pub struct Colouring {
    pub range: TextRange,
    pub kind: NameKind,
    pub is_declaration: bool,
}

#[derive(Clone, Copy)]
pub enum NameKind {
    Variable(Origin),
    Function,
    Builtin,
}

/// What makes two occurrences the same name.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Identity<'a> {
    Variable(VariableId),
    Overload(FunctionId),
    /// Every function that has this name or stem.
    Functions(&'a str),
}

fn identity(occurrence: &Occurrence) -> Identity<'static> {
    match occurrence.target {
        Target::Variable(variable) => Identity::Variable(variable),
        Target::Function(function) => Identity::Overload(function),
        Target::Builtin(builtin) => Identity::Functions(builtin.name()),
    }
}

fn note_assigned(place: &Expr, starts: &mut HashSet<(FileId, TextSize)>) {
    match &place.kind {
        ExprKind::Tuple(places) => places.iter().for_each(|place| note_assigned(place, starts)),
        _ => _ = starts.insert((place.span.file, place.span.range.start())),
    }
}

impl<'a> AnalysedProgram<'a> {
    /// A cursor just after a name is on it too.
    pub(crate) fn occurrence(&self, file: FileId, offset: TextSize) -> Option<&'a Occurrence> {
        self.analysis.front.occurrence_at(file, offset)
    }

    /// The occurrences of the name at `start`, each place once. A fragment that is included twice
    /// may give one place two meanings, and then both are followed.
    pub(crate) fn linked(
        &self,
        start: Span,
        identity: impl Fn(&Occurrence) -> Option<Identity<'a>>,
    ) -> Vec<&'a Occurrence> {
        let mut spans = HashSet::from([start]);
        loop {
            let at_spans = self.occurrences.iter().filter(|each| spans.contains(&each.span));
            let meanings: HashSet<Identity> = at_spans.filter_map(&identity).collect();
            let is_meant =
                |each: &&Occurrence| identity(each).is_some_and(|it| meanings.contains(&it));
            let mut found: Vec<&Occurrence> = self.occurrences.iter().filter(is_meant).collect();
            let known = spans.len();
            spans.extend(found.iter().map(|each| each.span));
            if spans.len() == known {
                found.retain(|each| spans.remove(&each.span));
                return found;
            }
        }
    }

    /// Of a name, or the start of an included file.
    pub fn definition(&self, file: FileId, offset: TextSize) -> Option<Span> {
        match self.occurrence(file, offset).map(|found| &found.target) {
            Some(&Target::Variable(variable)) => Some(self.program[variable].span),
            Some(&Target::Function(function)) => Some(self.program[function].name_span),
            Some(Target::Builtin(_)) => None,
            None => self.included_at(file, offset).map(|(_, target)| target),
        }
    }

    pub fn references(&self, file: FileId, offset: TextSize) -> Vec<Reference> {
        let Some(start) = self.occurrence(file, offset) else { return Vec::new() };
        let mut assigned = HashSet::new();
        self.program.walk(&mut |statement| {
            if let StmtKind::Assign { place, .. } = &statement.kind {
                note_assigned(place, &mut assigned);
            }
        });
        let reference = |&Occurrence { span, role, .. }: &Occurrence| {
            let is_declaration = role != Role::Use;
            let is_write = is_declaration || assigned.contains(&(span.file, span.range.start()));
            Reference { span, is_declaration, is_write }
        };
        self.linked(start.span, |each| Some(identity(each))).into_iter().map(reference).collect()
    }

    /// The names in a file, in order.
    pub fn colourings(&self, file: FileId) -> Vec<Colouring> {
        let colouring = |found: &Occurrence| Colouring {
            range: found.span.range,
            kind: match found.target {
                Target::Variable(variable) => NameKind::Variable(self.program[variable].origin),
                Target::Function(_) => NameKind::Function,
                Target::Builtin(_) => NameKind::Builtin,
            },
            is_declaration: found.role != Role::Use,
        };
        let mut all: Vec<_> = self
            .occurrences
            .iter()
            .filter(|found| found.span.file == file)
            .map(colouring)
            .collect();
        all.sort_by_key(|each| each.range.start());
        all.dedup_by_key(|each| each.range.start());
        all
    }
}
