//! Refactorings: changes to a program's form that keep its log density.
//!
//! Each works out its edits only where it can show that. The edits are then offered if they lose
//! no comment, and the program still checks with them.

mod extract_function;
mod extract_variable;
mod hoist;
mod inline_variable;
mod lifting;
mod predictive;
mod safety;
mod selection;
mod vectorise;
mod verify;

use std::ops::Range;

use stan_diagnostics::Span;
use stan_program::{BlockKind, Expr, Stmt, StmtKind, Type, Variable, VariableId};
use stan_sizes::Sizes;
use stan_syntax::{SyntaxKind, is_reserved, tokenize};
use stan_typecheck::Checked;

use crate::Rewrite;
use crate::draft::Draft;
use crate::print::FileEdits;
use crate::sites::{Site, Sites};
use crate::tree::builtin_call;
use selection::{Region, has_braces};

/// Editors ask at each move of the cursor, and each offer checks the whole program again.
const MOST_PROGRAM_BYTES: usize = 100_000;

/// The menu in which an editor lists it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refactoring {
    Extract,
    Inline,
    Rewrite,
}

/// What can be done at a place in the program's own file. A program with errors has nothing.
pub fn refactorings(
    checked: &Checked,
    sizes: &Sizes,
    selection: Span,
) -> Vec<(Refactoring, Rewrite)> {
    let Some(request) = Request::new(checked, sizes, selection) else { return Vec::new() };
    let offers = [
        (Refactoring::Rewrite, request.vectorise()),
        (Refactoring::Rewrite, request.hoist_variable().or_else(|| request.hoist_expression())),
        (Refactoring::Extract, request.extract_variable()),
        (Refactoring::Extract, request.extract_function()),
        (Refactoring::Inline, request.inline_variable()),
        (Refactoring::Rewrite, request.write_predictions()),
    ];
    offers.into_iter().filter_map(|(kind, offer)| Some((kind, offer?))).collect()
}

/// A selection, and what is known of the program around it.
struct Request<'a> {
    checked: &'a Checked,
    sizes: &'a Sizes,
    draft: Draft<'a>,
    text: &'a str,
    /// Without the white space and the comments at its ends.
    selection: Span,
    region: Region<'a>,
    sites: Sites<'a>,
}

fn bytes(span: Span) -> Range<usize> {
    span.range.into()
}

impl<'a> Request<'a> {
    fn new(checked: &'a Checked, sizes: &'a Sizes, selection: Span) -> Option<Self> {
        if selection.file != checked.root
            || checked.parse.text().len() > MOST_PROGRAM_BYTES
            || checked.has_errors()
        {
            return None;
        }
        let text = &*checked.sources.get(checked.root)?.text;
        let selection = selection::trimmed(text, selection)?;
        let region = Region::around(checked, selection)?;
        let (draft, sites) =
            (Draft::new(&checked.program, &checked.sources), Sites::of(region.body));
        Some(Request { checked, sizes, draft, text, selection, region, sites })
    }

    fn edits(&self) -> FileEdits<'a> {
        FileEdits::in_place(self.checked.root, self.text)
    }

    fn written(&self, span: Span) -> &'a str {
        self.checked.sources.text(span)
    }

    /// Puts code in the place of the statements from `first` to the end of `span`.
    fn replace(&self, edits: &mut FileEdits, first: &Site, span: Span, code: &str) {
        // Any other body needs braces, or would take an `else` that is not its own.
        let is_simple = !code.contains(['{', '\n']) && code.matches(';').count() == 1;
        match first.path.last().filter(|_| !has_braces(first) && !is_simple) {
            Some(outer) => edits.replace_body(bytes(outer.stmt.span).start, bytes(span), code),
            None => edits.replace_statements(bytes(span), code),
        }
    }

    /// `wanted`, or the nearest name to it that nothing else has.
    fn free_name(&self, wanted: &str, suffix: &str) -> String {
        let is_free = |name: &String| {
            !self.draft.is_taken(name)
                && !is_reserved(name)
                && stan_signatures::function(name).is_none()
        };
        let numbered = (2..).map(|number| format!("{wanted}{number}{suffix}"));
        let mut names = std::iter::once(format!("{wanted}{suffix}")).chain(numbered);
        names.find(is_free).expect("the names have no end")
    }

    /// Such as `log_x` for `log(x[n])`.
    fn name_after_call(&self, expr: &Expr) -> Option<String> {
        let (function, [argument]) = builtin_call(expr)? else { return None };
        Some(format!("{function}_{}", self.draft.name(argument.root_variable()?)))
    }

    /// The type that declares a variable for the expression, in terms of variables that pass.
    fn sized_type(&self, expr: &Expr, passes: impl Fn(VariableId) -> bool) -> Option<String> {
        if expr.ty.is_scalar() {
            return Some(expr.ty.to_string());
        } else if matches!(expr.ty, Type::Function(_)) {
            return None;
        }
        let shape = self.sizes.of_expression(expr.span).filter(|shape| shape.is_known())?;
        let (text, flow) = (shape.to_string(), &self.draft.flow);
        // A size is worded by the variable that held it, which must still do so.
        let has_one_value = |id: VariableId| {
            flow[id].assignments.iter().all(|assignment| assignment.place.is_none())
                || flow.is_given(id)
                    && flow.definition(id).is_some()
                    && self.region.block > Some(BlockKind::TransformedData)
        };
        let is_sound = |name: &str| {
            let is_named = |&id: &VariableId| *self.draft.name(id) == *name;
            !matches!(stan_program::Effect::of(name), stan_program::Effect::Random)
                && flow.variables().filter(is_named).all(|id| has_one_value(id) && passes(id))
        };
        let mut names = tokenize(&text).filter(|(kind, _)| *kind == SyntaxKind::Ident);
        names.all(|(_, range)| is_sound(&text[range])).then(|| text.clone())
    }

    /// The site of a variable's declaration, if that declares no other.
    fn sole_declaration(&self, variable: VariableId) -> Option<&Site<'a>> {
        let site = self.sites.writes(variable).next()?;
        let shares_text =
            |other: &Site| other.order != site.order && other.stmt.span == site.stmt.span;
        let Stmt { kind: StmtKind::Declare(_), .. } = site.stmt else { return None };
        (!self.sites.all.iter().any(shares_text)).then_some(site)
    }

    fn variable(&self, id: VariableId) -> &'a Variable {
        &self.checked.program[id]
    }
}
