//! Giving the typed program of a translation the user's spans and names.

use std::sync::Arc;

use stan_diagnostics::{Diagnostic, FileId, Sources, Span};
use stan_program::{BlockKind, Constraint, Expr, Origin, Program, SizedType, Stmt, StmtKind};

use super::Translation;
use crate::tree::{change_upwards, expressions_mut};

impl Translation {
    /// `program` was checked from [`Translation::text`] as `file`. Its spans in other files stay.
    pub fn relocate(&self, program: &Program, file: FileId) -> Program {
        let (mut program, mover) = (program.clone(), Mover { translation: self, file });
        for variable in &mut program.variables {
            mover.span(&mut variable.span);
            let is_renamed = match variable.origin {
                Origin::Block(BlockKind::Data) => false,
                Origin::Block(_) => self.renames_draws,
                _ => true,
            };
            if is_renamed {
                mover.name(&mut variable.name);
            }
        }
        for function in &mut program.functions {
            mover.span(&mut function.span);
            mover.span(&mut function.name_span);
            mover.name(&mut function.name);
            function.body.iter_mut().for_each(|body| mover.statement(body));
        }
        for block in &mut program.blocks {
            mover.span(&mut block.span);
            block.body.iter_mut().for_each(|stmt| mover.statement(stmt));
        }
        program
    }

    /// For what checking the text as `file` has found. A fix of that text is none of the user's.
    pub fn relocate_diagnostic(&self, found: &Diagnostic, file: FileId) -> Diagnostic {
        let mover = Mover { translation: self, file };
        let mut found = Diagnostic { fixes: Vec::new(), ..found.clone() };
        mover.span(&mut found.span);
        found.related.iter_mut().for_each(|related| mover.span(&mut related.span));
        found
    }
}

/// Drops the notes about loops and functions that the user never wrote: those that open with a name
/// which is not in the text that they point to.
pub fn drop_made_up_notes(found: &mut Diagnostic, sources: &Sources) {
    let is_in_name = |c: char| c.is_alphanumeric() || c == '_';
    found.related.retain(|note| {
        let quoted = note.message.strip_prefix('`').and_then(|rest| rest.split_once('`'));
        quoted.filter(|(name, _)| name.chars().all(is_in_name)).is_none_or(|(name, _)| {
            sources.text(note.span).split(|c| !is_in_name(c)).any(|word| word == name)
        })
    });
}

struct Mover<'a> {
    translation: &'a Translation,
    file: FileId,
}

impl Mover<'_> {
    fn span(&self, span: &mut Span) {
        if span.file == self.file {
            *span = self.translation.origin(span.range);
        }
    }

    fn name(&self, name: &mut Arc<str>) {
        if let Some(own) = self.translation.names.get(&**name) {
            *name = own.as_str().into();
        }
    }

    fn expression(&self, expr: &mut Expr) {
        change_upwards(expr, &mut |part| self.span(&mut part.span));
    }

    fn statement(&self, stmt: &mut Stmt) {
        self.span(&mut stmt.span);
        expressions_mut(stmt).into_iter().for_each(|expr| self.expression(expr));
        match &mut stmt.kind {
            StmtKind::Declare(declaration) => {
                self.span(&mut declaration.type_span);
                self.constraints(&mut declaration.ty);
            }
            StmtKind::Tilde(tilde) => {
                self.span(&mut tilde.name_span);
                if let Some(ends) = &mut tilde.truncation {
                    let tails = ends.lower.iter_mut().chain(&mut ends.upper).map(|(_, tail)| tail);
                    tails.chain(&mut ends.lcdf_at_lower).for_each(|tail| self.expression(tail));
                }
            }
            StmtKind::If { then, otherwise, .. } => {
                std::iter::once(then).chain(otherwise).for_each(|arm| self.statement(arm))
            }
            StmtKind::While { body, .. }
            | StmtKind::For { body, .. }
            | StmtKind::ForEach { body, .. } => self.statement(body),
            StmtKind::Block(body) | StmtKind::Profile { body, .. } => {
                body.iter_mut().for_each(|inner| self.statement(inner))
            }
            _ => {}
        }
    }

    fn constraints(&self, ty: &mut SizedType) {
        match ty {
            SizedType::Array { element, .. } => self.constraints(element),
            SizedType::Tuple(members) => members.iter_mut().for_each(|one| self.constraints(one)),
            SizedType::Int(constraint)
            | SizedType::Real(constraint)
            | SizedType::Complex(constraint)
            | SizedType::Vector { constraint, .. }
            | SizedType::RowVector { constraint, .. }
            | SizedType::Matrix { constraint, .. } => {
                if let Constraint::Bounds { lower: first, upper: second }
                | Constraint::Affine { offset: first, multiplier: second } = constraint
                {
                    first.iter_mut().chain(second).for_each(|bound| self.expression(bound));
                }
            }
        }
    }
}
