//! The actions that rewrite a model: marginalising, non-centring and the refactorings.

use stan_diagnostics::{Diagnostic, Span};
use stan_rewrite::{Refactoring, Rewrite};
use stan_typecheck::INTEGER_PARAMETER;

use crate::AnalysedProgram;
use crate::actions::{Action, ActionKind, Effect, touches};

impl<'a> AnalysedProgram<'a> {
    /// `from_run` are the warnings of the program's last run.
    pub(crate) fn rewrites(&self, selection: Span, from_run: &'a [Diagnostic]) -> Vec<Action<'a>> {
        if self.has_mistakes() {
            return Vec::new();
        }
        let here = |all: &'a [Diagnostic], code| {
            all.iter().find(|found| found.code == code && touches(found.span, selection))
        };
        let marginalise = here(self.diagnostics, &INTEGER_PARAMETER).map(|error| {
            self.action(
                stan_rewrite::marginalize(self.program, self.sources, self.root),
                Some(error),
            )
        });
        let non_centre = stan_rewrite::non_centre(self.program, self.sources, selection)
            .map(|rewrite| self.action(rewrite, here(from_run, &stan_run_options::codes::FUNNEL)));
        marginalise.into_iter().chain(non_centre).collect()
    }

    pub(crate) fn refactorings(&self, selection: Span) -> Vec<Action<'a>> {
        if !self.analysis.is_valid {
            return Vec::new();
        }
        let listed = |(menu, rewrite)| {
            let kind = match menu {
                Refactoring::Extract => ActionKind::Extract,
                Refactoring::Inline => ActionKind::Inline,
                Refactoring::Rewrite => ActionKind::Rewrite,
            };
            Action { kind, ..self.action(rewrite, None) }
        };
        let (front, sizes) = (&self.analysis.front, self.analysis.sizes());
        stan_rewrite::refactorings(front, sizes, selection).into_iter().map(listed).collect()
    }

    fn action(&self, rewrite: Rewrite, fixes: Option<&'a Diagnostic>) -> Action<'a> {
        let is_preferred = fixes.is_some() && rewrite.edits.is_ok();
        let effect = rewrite
            .edits
            .map_or_else(|refusal| Effect::Refusal(self.reason(&refusal)), Effect::Edit);
        let kind = if fixes.is_some() { ActionKind::Fix } else { ActionKind::Rewrite };
        Action { title: rewrite.title, kind, effect, fixes, is_preferred }
    }

    fn reason(&self, refusal: &Diagnostic) -> String {
        let help = refusal.help.as_ref().map_or(String::new(), |help| format!("; {help}"));
        format!("{}: {}{help}", self.place(refusal.span), refusal.message)
    }
}
