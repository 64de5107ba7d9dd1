//! Removed names, whose repair changes every place that has them, and so waits for the end.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashSet;
use stan_diagnostics::{Edit, Fix, Span};
use stan_program::{BlockKind, Callee, Expr, ExprKind, FunctionId, Origin, Type};
use stan_syntax::view::Call;
use stan_syntax::{SyntaxKind, reserved_since};

use super::Checker;
use super::removed::removal;
use super::types::is_discrete;
use crate::Target;
use crate::codes::{OLD_FUNCTION, OLD_NAME};

#[derive(Default)]
pub(super) struct Renames {
    newly_reserved: Vec<(Target, Span)>,
    /// Each `_log` function that serves as a distribution, and where it first does.
    distributions: BTreeMap<Arc<str>, Span>,
    /// For each direct call of a `_log` function, the edit that gives it its `|`.
    bars: Vec<(FunctionId, Edit)>,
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
            self.renames.bars.push((function, self.bar_edit(comma)));
        }
    }

    pub(super) fn report_renames(&mut self) {
        let Renames { newly_reserved, distributions, bars } = std::mem::take(&mut self.renames);
        if !newly_reserved.is_empty() {
            self.report_newly_reserved(newly_reserved);
        }
        for (name, span) in distributions {
            let (mut edits, mut current) = (Vec::new(), String::new());
            for &id in &self.user_functions[&*name] {
                let outcome = self.signatures[id.0 as usize].ty.arguments.first();
                let stem = name.trim_end_matches("log").trim_end_matches('_');
                current = match stem.rsplit_once('_') {
                    Some((family, suffix @ ("cdf" | "ccdf"))) => format!("{family}_l{suffix}"),
                    _ if outcome.is_some_and(|(ty, _)| is_discrete(ty)) => format!("{stem}_lpmf"),
                    _ => format!("{stem}_lpdf"),
                };
                // After `~` the name has no suffix, and stays.
                let spelt_out = |span: &Span| usize::from(span.range.len()) == name.len();
                let places = self.places_of(Target::Function(id)).filter(spelt_out);
                edits.extend(places.map(|span| Edit { span, text: current.clone() }));
                edits.extend(bars.iter().filter(|bar| bar.0 == id).map(|bar| bar.1.clone()));
            }
            let what = format!("a distribution defined as `{name}`");
            let fix = Fix {
                title: format!("Rename `{name}` to `{current}`"),
                edits,
                keeps_meaning: true,
            };
            self.report(
                removal(&OLD_FUNCTION, span, &what, "2.33", &format!("the name `{current}`"))
                    .with_fix(fix),
            );
        }
    }

    fn places_of(&self, target: Target) -> impl Iterator<Item = Span> {
        self.occurrences.iter().filter(move |each| each.target == target).map(|each| each.span)
    }

    fn report_newly_reserved(&mut self, declared: Vec<(Target, Span)>) {
        let variables = self.program.variables.iter().map(|variable| &*variable.name);
        let taken: FxHashSet<&str> = variables.chain(self.user_functions.keys().copied()).collect();
        let mut places: BTreeMap<(bool, u32), Vec<Span>> = BTreeMap::new();
        let key = |target| match target {
            Target::Variable(id) => Some((false, id.0)),
            Target::Function(id) => Some((true, id.0)),
            Target::Builtin(_) => None,
        };
        for occurrence in &self.occurrences {
            if let Some(key) = key(occurrence.target) {
                places.entry(key).or_default().push(occurrence.span);
            }
        }
        for (target, span) in declared {
            let (name, origin) = match target {
                Target::Variable(id) => (&self.program[id].name, Some(self.program[id].origin)),
                Target::Function(id) => (&self.program[id].name, None),
                Target::Builtin(_) => continue,
            };
            let numbered = (2..).map(|number| format!("{name}_{number}"));
            let mut candidates = std::iter::once(format!("{name}_value")).chain(numbered);
            let current =
                candidates.find(|candidate| !taken.contains(&**candidate)).unwrap_or_default();
            let spans = key(target).and_then(|key| places.remove(&key)).unwrap_or_default();
            let edits =
                spans.into_iter().map(|span| Edit { span, text: current.clone() }).collect();
            // The data file and the output know a block's variables by name.
            let is_seen_outside =
                matches!(origin, Some(Origin::Block(block)) if block != BlockKind::TransformedData);
            let also = if origin == Some(Origin::Block(BlockKind::Data)) {
                ", in the data file too"
            } else {
                ""
            };
            let version = reserved_since(name).unwrap_or_default();
            let fix = Fix {
                title: format!("Rename `{name}` to `{current}`"),
                edits,
                keeps_meaning: !is_seen_outside,
            };
            let diagnostic = removal(
                &OLD_NAME,
                span,
                &format!("`{name}` as a name"),
                version,
                &format!("another name{also}"),
            );
            self.diagnostics.push(diagnostic.with_fix(fix));
        }
    }
}
