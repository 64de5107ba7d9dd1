//! Removed names, whose repair changes every place that has them, and so waits for the end.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use stan_diagnostics::{Diagnostic, Edit, Fix, Span};
use stan_program::{BlockKind, Callee, Expr, ExprKind, FunctionId, Origin, Type, VariableId};
use stan_syntax::view::Call;
use stan_syntax::{SyntaxKind, reserved_since};

use super::Checker;
use super::removed::removal;
use super::types::is_discrete;
use crate::Target;
use crate::codes::{OLD_FUNCTION, OLD_NAME};

/// Where each name stands.
#[derive(Default)]
struct Places {
    variables: FxHashMap<VariableId, Vec<Span>>,
    functions: FxHashMap<FunctionId, Vec<Span>>,
}

type Bars = FxHashMap<FunctionId, Vec<Edit>>;

#[derive(Default)]
pub(super) struct Renames {
    newly_reserved: Vec<(Target, Span)>,
    /// Each `_log` function that serves as a distribution, and where it first does.
    distributions: BTreeMap<Arc<str>, Span>,
    /// For each direct call of a `_log` function, the edit that gives it its `|`.
    bars: Bars,
}

impl Checker<'_> {
    pub(super) fn note_newly_reserved(&mut self, target: Target, span: Span) {
        if !self.muted {
            self.renames.newly_reserved.push((target, span));
        }
    }

    /// Whether the program has this `_log` function, which `~` could once use.
    pub(super) fn is_old_distribution(&mut self, name: &str, span: Span) -> bool {
        let returns_real = |id: &FunctionId| self.program[*id].result == Type::Real;
        let exists = self.user_functions.get(name).is_some_and(|ids| ids.iter().all(returns_real));
        if exists {
            self.renames.distributions.entry(name.into()).or_insert(span);
        }
        exists
    }

    pub(super) fn note_log_call(&mut self, call: Call, value: &Expr) {
        if let ExprKind::Call(Callee::User { function, .. }, _) = value.kind
            && call.name.text.ends_with("_log")
            && let Some(comma) = call.first_separator().filter(|it| it.kind == SyntaxKind::Comma)
        {
            let edit = self.bar_edit(comma);
            self.renames.bars.entry(function).or_default().push(edit);
        }
    }

    pub(super) fn report_renames(&mut self) {
        let Renames { newly_reserved, distributions, bars } = std::mem::take(&mut self.renames);
        if newly_reserved.is_empty() && distributions.is_empty() {
            return;
        }
        let mut places = Places::default();
        for occurrence in &self.occurrences {
            match occurrence.target {
                Target::Variable(id) => {
                    places.variables.entry(id).or_default().push(occurrence.span)
                }
                Target::Function(id) => {
                    places.functions.entry(id).or_default().push(occurrence.span)
                }
                Target::Builtin(_) => {}
            }
        }
        let variables = self.program.variables.iter().map(|variable| &*variable.name);
        let taken: FxHashSet<&str> = variables.chain(self.user_functions.keys().copied()).collect();
        let names = newly_reserved
            .iter()
            .filter_map(|&(target, span)| self.rename_reserved(target, span, &places, &taken));
        let functions = distributions
            .iter()
            .map(|(name, &span)| self.rename_distribution(name, span, &places, &bars, &taken));
        let warnings: Vec<Diagnostic> = names.chain(functions).collect();
        self.diagnostics.extend(warnings);
    }

    /// Whether the edits change only the file that makes this a model. Other programs may include
    /// any other file, or one of functions alone, and would still use the old name.
    fn stays_in_own_file(&self, edits: &[Edit]) -> bool {
        let last = self.program.blocks.last();
        last.is_some_and(|block| edits.iter().all(|edit| edit.span.file == block.span.file))
    }

    fn rename_distribution(
        &self,
        name: &str,
        span: Span,
        places: &Places,
        bars: &Bars,
        taken: &FxHashSet<&str>,
    ) -> Diagnostic {
        let (mut edits, mut current) = (Vec::new(), String::new());
        let mut is_free = true;
        let stem = name.strip_suffix("_log").unwrap_or(name);

        for &id in &self.user_functions[name] {
            let outcome = self.signatures[id.0 as usize].ty.arguments.first();
            current = match stem.rsplit_once('_') {
                Some((family, suffix @ ("cdf" | "ccdf"))) => format!("{family}_l{suffix}"),
                _ if outcome.is_some_and(|(ty, _)| is_discrete(ty)) => format!("{stem}_lpmf"),
                _ => format!("{stem}_lpdf"),
            };
            is_free &= !taken.contains(&*current);

            // After `~` the name has no suffix, and stays.
            let spelt_out = |span: &&Span| usize::from(span.range.len()) == name.len();
            let spans = places.functions[&id].iter().filter(spelt_out);
            edits.extend(spans.map(|&span| Edit { span, text: current.clone() }));
            edits.extend(bars.get(&id).into_iter().flatten().cloned());
        }
        let what = format!("a distribution defined as `{name}`");
        let keeps_meaning = is_free && self.stays_in_own_file(&edits);
        let fix = Fix { title: format!("Rename `{name}` to `{current}`"), edits, keeps_meaning };
        removal(&OLD_FUNCTION, span, &what, "2.33", &format!("the name `{current}`")).with_fix(fix)
    }

    fn rename_reserved(
        &self,
        target: Target,
        span: Span,
        places: &Places,
        taken: &FxHashSet<&str>,
    ) -> Option<Diagnostic> {
        let (name, origin, spans) = match target {
            Target::Variable(id) => {
                (&self.program[id].name, Some(self.program[id].origin), &places.variables[&id])
            }
            Target::Function(id) => (&self.program[id].name, None, &places.functions[&id]),
            Target::Builtin(_) => return None,
        };
        let numbered = (2..).map(|number| format!("{name}_{number}"));
        let mut candidates = std::iter::once(format!("{name}_value")).chain(numbered);
        let current = candidates.find(|candidate| !taken.contains(&**candidate))?;
        let edits: Vec<Edit> =
            spans.iter().map(|&span| Edit { span, text: current.clone() }).collect();
        // The data file and the output know a block's variables by name.
        let (keeps_meaning, instead) = match origin {
            Some(Origin::Block(BlockKind::Data)) => (false, "another name, in the data file too"),
            None | Some(Origin::Block(BlockKind::TransformedData)) => {
                (self.stays_in_own_file(&edits), "another name")
            }
            Some(Origin::Block(_)) => (false, "another name"),
            Some(_) => (edits.iter().all(|edit| edit.span.file == span.file), "another name"),
        };
        let fix = Fix { title: format!("Rename `{name}` to `{current}`"), edits, keeps_meaning };
        let what = format!("`{name}` as a name");
        Some(removal(&OLD_NAME, span, &what, reserved_since(name)?, instead).with_fix(fix))
    }
}
