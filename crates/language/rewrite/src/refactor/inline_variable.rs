//! Replacing a variable that is set once by its value.

use stan_dataflow::Flow;
use stan_diagnostics::Span;
use stan_program::{
    BinaryOp, BlockKind, Constraint, Expr, ExprKind, Origin, Stmt, StmtKind, Type, VariableId,
};
use stan_typecheck::Target;

use super::safety::Risk;
use super::selection::{holds, is_own_text, may_be_skipped, nesting_at};
use super::{Request, bytes};
use crate::Rewrite;
use crate::print::needs_parentheses;
use crate::sites::Site;
use crate::tree::*;

/// A place where the variable is read.
struct Use<'a> {
    stmt: &'a Stmt,
    span: Span,
    /// From the statement's own expression down to the variable.
    nesting: Vec<&'a Expr>,
}

impl Use<'_> {
    /// As `mu[n]` does, where all of an inlined vector would be computed for each of its elements.
    fn takes_element_of_pass(&self, flow: &Flow) -> bool {
        let Some(outer) = self.nesting.iter().rev().nth(1) else { return false };
        matches!(&outer.kind, ExprKind::Index(base, _) if base.span == self.span)
            && variables_in(outer).into_iter().any(|id| flow[id].range.is_some())
    }
}

impl<'a> Request<'a> {
    pub(super) fn inline_variable(&self) -> Option<Rewrite> {
        let found =
            self.checked.occurrence_at(self.selection.file, self.selection.range.start())?;
        let Target::Variable(variable) = found.target else { return None };
        let declaration =
            self.sole_declaration(variable).filter(|_| holds(found.span, self.selection))?;
        let (definition, value) = self.definition(variable, declaration)?;
        let uses = self.uses(variable, definition.stmt)?;
        if !self.is_pure(value)
            || !self.may_be_named(value)
            || !self.keeps_its_value(value, definition.stmt, uses.last()?)
            || value.root_variable().is_none()
                && uses.iter().any(|each| each.takes_element_of_pass(&self.draft.flow))
            || self.risk(value) == Risk::Rejection && !self.is_always_read(definition, &uses)
        {
            return None;
        }
        let (text, shape) = self.spelled(value)?;
        let mut edits = self.edits();
        for Use { stmt, span, nesting } in &uses {
            let outer = nesting.iter().rev().nth(1).copied();
            let is_end = match &stmt.kind {
                StmtKind::Declare(declared) => holds(declared.type_span, *span),
                other => matches!(other, StmtKind::For { .. }),
            };
            // A comparison would end a bound early, however deep in it.
            let is_needed = outer.is_some() && needs_parentheses(&shape, *span, outer)
                || is_end && needs_parentheses(&shape, *span, None);
            let is_needed = is_needed && self.with_parentheses(*span) == *span;
            edits.replace(bytes(*span), if is_needed { format!("({text})") } else { text.clone() });
        }
        edits.remove(declaration.stmt.span);
        if definition.order != declaration.order {
            edits.remove(definition.stmt.span);
        }
        self.offer(format!("Inline `{}`", self.draft.name(variable)), edits)
    }

    /// The one statement that sets the whole variable, beside its declaration, and the value.
    fn definition(
        &self,
        variable: VariableId,
        declaration: &Site<'a>,
    ) -> Option<(&Site<'a>, &'a Expr)> {
        let flow = &self.draft.flow;
        let site =
            self.sites.writes(variable).last().filter(|site| site.path == declaration.path)?;
        let value = flow.definition(variable)?;
        let is_whole = flow[variable].assignments[0]
            .place
            .is_none_or(|place| place.kind == ExprKind::Variable(variable));
        // Stan checks a constraint, and the check would go with the declaration.
        let is_free = *flow.constraint(variable) == Constraint::None
            && !matches!(self.variable(variable).ty.without_arrays().1, Type::Tuple(_));
        (is_whole && is_free).then_some((site, value))
    }

    /// In the order of the text. All must follow the definition, in the program's own file.
    fn uses(&self, variable: VariableId, definition: &Stmt) -> Option<Vec<Use<'a>>> {
        let mut uses: Vec<Use> = Vec::new();
        let is_local = self.variable(variable).origin == Origin::Local;
        let own = std::iter::once((self.region.span, self.region.body));
        let later = self
            .checked
            .program
            .blocks
            .iter()
            .filter(|block| !is_local && Some(block.kind) > self.region.block);
        for (span, body) in own.chain(later.map(|block| (block.span, &block.body[..]))) {
            let before = uses.len();
            for stmt in body {
                for_each_part(stmt, &mut |stmt, part| {
                    let is_place = std::ptr::eq(stmt, definition)
                        && matches!(&stmt.kind, StmtKind::Assign { place, .. } if place.span == part.span);
                    if part.kind == ExprKind::Variable(variable) && !is_place {
                        uses.push(Use {
                            stmt,
                            span: part.span,
                            nesting: nesting_at(stmt, part.span),
                        });
                    }
                });
            }
            if uses.len() > before && !is_own_text(self.checked, span) {
                return None;
            }
        }
        uses.sort_by_key(|each| each.span.range.start());
        // A square type repeats its size, and `real a, b;` its bounds.
        uses.dedup_by_key(|each| each.span);
        (uses.first()?.span.range.start() >= definition.span.range.end()).then_some(uses)
    }

    /// Whether nothing that the value reads is set between its definition and its last use.
    fn keeps_its_value(&self, value: &Expr, definition: &Stmt, last: &Use) -> bool {
        let (start, read) = (definition.span.range.end(), variables_in(value));
        let repeats = |site: &&Site| {
            is_loop(site.stmt)
                && holds(site.stmt.span, last.span)
                && !holds(site.stmt.span, definition.span)
        };
        let outermost = self.sites.all.iter().find(repeats);
        let end = outermost.map_or(last.stmt.span.range.start(), |site| site.stmt.span.range.end());
        let is_between = |site: &Site| (start..end).contains(&site.stmt.span.range.start());
        read.into_iter().all(|id| !self.sites.writes(id).any(is_between))
    }

    /// Whether the value is still evaluated wherever it was, and so rules out the same points.
    fn is_always_read(&self, definition: &Site<'a>, uses: &[Use]) -> bool {
        let is_certain = |stmt: &Stmt| {
            uses.iter().any(|each| std::ptr::eq(each.stmt, stmt) && !may_be_skipped(&each.nesting))
        };
        let stays = |stmt: &&Stmt| {
            let mut returns = false;
            stmt.walk(&mut |inner| returns |= matches!(inner.kind, StmtKind::Return(_)));
            is_certain(stmt) || !returns && jump_out(std::slice::from_ref(stmt)).is_none()
        };
        let model = match self.region.block {
            // A failure here stops the program before it has any point.
            Some(BlockKind::TransformedData) => return true,
            Some(BlockKind::TransformedParameters) if definition.path.is_empty() => {
                self.checked.program.body(BlockKind::Model)
            }
            _ => &[],
        };
        let after = self
            .list_of(definition)
            .iter()
            .skip_while(|stmt| !std::ptr::eq(*stmt, definition.stmt));
        after.chain(model).take_while(stays).any(is_certain)
    }

    /// The value's text in the variable's type, and an expression with the precedence of that text.
    fn spelled(&self, value: &Expr) -> Option<(String, Expr)> {
        let (inner, text) = (value.unpromoted(), self.written(value.unpromoted().span));
        if inner.ty == value.ty {
            return Some((text.to_owned(), inner.clone()));
        } else if value.ty != Type::Real {
            return None;
        } else if let ExprKind::Int(number) = inner.kind {
            return Some((format!("{number}.0"), inner.clone()));
        }
        // As an integer it would divide in another way.
        let product = binary(BinaryOp::Multiply, integer(1), inner.clone(), Type::Real);
        let is_needed = needs_parentheses(inner, inner.span, Some(&product));
        Some((if is_needed { format!("1.0 * ({text})") } else { format!("1.0 * {text}") }, product))
    }
}
