//! The block, the statements and the expression that a selection means.

use stan_diagnostics::{Span, TextRange, TextSize};
use stan_program::{BlockKind, Expr, ExprKind, Stmt, StmtKind};
use stan_syntax::tokenize;
use stan_typecheck::Checked;

use super::{Request, bytes};
use crate::sites::Site;
use crate::tree::{bodies, expressions, guarded_arms};

/// Each level of an expression is weighed with all that is under it.
const DEEPEST_EXPRESSION: usize = 200;

/// A block or a function.
pub struct Region<'a> {
    /// Absent in a function.
    pub block: Option<BlockKind>,
    pub span: Span,
    pub body: &'a [Stmt],
}

pub fn holds(outer: Span, inner: Span) -> bool {
    outer.file == inner.file && outer.range.contains_range(inner.range)
}

/// Whether all of a block or a function is written in the program's own file.
pub fn is_own_text(checked: &Checked, span: Span) -> bool {
    span.file == checked.root
        && checked.sources.text(span).ends_with('}')
        && !checked.parse.includes.iter().any(|include| holds(span, include.span))
}

impl<'a> Region<'a> {
    pub fn around(checked: &'a Checked, selection: Span) -> Option<Self> {
        let blocks = checked.program.blocks.iter().map(|block| Region {
            block: Some(block.kind),
            span: block.span,
            body: &block.body,
        });
        let functions = checked.program.functions.iter().filter_map(|function| {
            let StmtKind::Block(body) = &function.body.as_ref()?.kind else { return None };
            Some(Region { block: None, span: function.span, body })
        });
        let found = blocks.chain(functions).find(|region| holds(region.span, selection));
        found.filter(|region| is_own_text(checked, region.span))
    }
}

pub fn trimmed(text: &str, selection: Span) -> Option<Span> {
    let tokens = tokenize(text.get(bytes(selection))?).filter(|(kind, _)| !kind.is_trivia());
    let range = tokens.map(|(_, range)| range).reduce(TextRange::cover).unwrap_or_default();
    Some(Span::new(selection.file, range + selection.range.start()))
}

/// Whether other statements can stand beside it.
pub fn has_braces(site: &Site) -> bool {
    site.path.last().is_none_or(|outer| match &outer.stmt.kind {
        StmtKind::If { then, otherwise, .. } => {
            std::iter::once(then).chain(otherwise).all(|arm| !std::ptr::eq(&**arm, site.stmt))
        }
        StmtKind::While { body, .. }
        | StmtKind::For { body, .. }
        | StmtKind::ForEach { body, .. } => !std::ptr::eq(&**body, site.stmt),
        _ => true,
    })
}

/// The statement's expressions that hold a place, from the outermost inwards, without promotions.
pub fn nesting_at(stmt: &Stmt, place: Span) -> Vec<&Expr> {
    let (mut nesting, mut parts) = (Vec::new(), expressions(stmt));
    // The call behind `~` is not in the text.
    if let StmtKind::Tilde(tilde) = &stmt.kind
        && let ExprKind::Call(_, arguments) = &tilde.density.kind
    {
        parts.splice(..1, arguments);
    }
    while let Some(part) = parts.iter().find(|part| holds(part.span, place)) {
        let part = part.unpromoted();
        nesting.push(part);
        parts.clear();
        part.for_each_child(&mut |child| parts.push(child));
    }
    nesting
}

/// Whether `? :`, `&&` or `||` may pass over the innermost of these expressions.
pub fn may_be_skipped(nesting: &[&Expr]) -> bool {
    let skips =
        |pair: &[&Expr]| guarded_arms(pair[0]).is_some_and(|(first, _)| first.span != pair[1].span);
    nesting.windows(2).any(skips)
}

impl<'a> Request<'a> {
    /// The statements around the selection, from the innermost outwards.
    pub(super) fn enclosing(&self) -> impl Iterator<Item = &Site<'a>> {
        self.sites.all.iter().rev().filter(|site| holds(site.stmt.span, self.selection))
    }

    /// The statement, and the expressions in it that hold the selection.
    pub(super) fn nesting(&self) -> Option<(&Site<'a>, Vec<&'a Expr>)> {
        let mut inner = self.selection;
        loop {
            let mut all = self.enclosing().map(|site| (site, nesting_at(site.stmt, inner)));
            let found = all.find(|(_, nesting)| !nesting.is_empty());
            let within =
                self.written(inner).strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
            let is_exact =
                found.iter().any(|(_, nesting)| nesting.iter().any(|part| part.span == inner));
            match within.filter(|within| !is_exact && is_balanced(within)) {
                Some(within) => {
                    let range = TextRange::at(
                        inner.range.start() + TextSize::of('('),
                        TextSize::of(within),
                    );
                    inner = trimmed(self.text, Span::new(inner.file, range))?;
                }
                None => return found.filter(|(_, nesting)| nesting.len() <= DEEPEST_EXPRESSION),
            }
        }
    }

    /// The same, where all of the innermost expression is selected, and it is a value that is read.
    pub(super) fn selected_value(&self) -> Option<(&Site<'a>, Vec<&'a Expr>)> {
        let (site, nesting) = self.nesting()?;
        let is_place = |part: &&Expr| match &site.stmt.kind {
            StmtKind::Assign { place, .. } => {
                let mut is_written = false;
                if holds(place.span, part.span) {
                    let written = crate::tree::written_by(site.stmt);
                    part.for_each_written(&mut |id| is_written |= written.contains(&id));
                }
                is_written
            }
            StmtKind::Call(call) => call.span == part.span,
            _ => false,
        };
        let value =
            nesting.last().filter(|value| holds(self.selection, value.span) && !is_place(value))?;
        let is_name = matches!(value.kind, ExprKind::Variable(_) | ExprKind::Function(..));
        (!is_name).then_some((site, nesting))
    }

    /// The first site and all the statements of a selection that is whole statements.
    pub(super) fn selected_statements(&self) -> Option<(&Site<'a>, &'a [Stmt])> {
        let first = self.sites.all.iter().find(|site| holds(self.selection, site.stmt.span))?;
        let list = self.list_of(first);
        let start = list.iter().position(|stmt| std::ptr::eq(stmt, first.stmt))?;
        let count =
            list[start..].iter().take_while(|stmt| holds(self.selection, stmt.span)).count();
        let statements = &list[start..start + count];
        (first.stmt.span.cover(statements.last()?.span) == self.selection)
            .then_some((first, statements))
    }

    /// The statement and those beside it.
    pub(super) fn list_of(&self, site: &Site<'a>) -> &'a [Stmt] {
        site.path.last().map_or(self.region.body, |outer| bodies(outer.stmt)[outer.arm])
    }

    /// An expression's place, with any parentheses that only group it.
    pub(super) fn with_parentheses(&self, span: Span) -> Span {
        let before = self.text[..bytes(span).start].trim_end().strip_suffix('(');
        let after = self.text[bytes(span).end..].trim_start().strip_prefix(')');
        let follows_operator = |before: &&str| {
            before.trim_end().ends_with(|last| "+-*/\\%^=<>!&|?:,([{".contains(last))
        };
        let Some((before, after)) = before.filter(follows_operator).zip(after) else { return span };
        let end = TextSize::of(self.text) - TextSize::of(after);
        Span::new(span.file, TextRange::new(TextSize::of(before), end))
    }
}

fn is_balanced(text: &str) -> bool {
    let mut depth = 0;
    text.chars().all(|each| {
        depth += i32::from(each == '(') - i32::from(each == ')');
        depth >= 0
    })
}
