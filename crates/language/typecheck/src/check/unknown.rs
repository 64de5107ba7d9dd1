//! Names that mean nothing, and what may have been meant.

use rustc_hash::{FxHashMap, FxHashSet};
use stan_diagnostics::{Diagnostic, Edit, Fix, Span};
use stan_program::Origin;
use stan_signatures::{Suffix, distribution_of, normalized};
use stan_syntax::{MAX_ERRORS, too_many_errors};

use super::Checker;
use crate::advice;
use crate::codes::{UNKNOWN_FUNCTION, UNKNOWN_VARIABLE};

/// How many unknown names get a search for a similar one, which takes time for each.
const MOST_SUGGESTIONS: usize = 50;

/// Each name is reported at its first use only.
#[derive(Default)]
pub(super) struct Unknown<'a> {
    seen: FxHashSet<&'a str>,
    /// Each with a similar name then in scope, and the number of variables declared before it.
    variables: Vec<(&'a str, Span, Option<&'a str>, usize)>,
}

fn suggest(diagnostic: Diagnostic, name: &str) -> Diagnostic {
    let edits = vec![Edit { span: diagnostic.span, text: name.to_owned() }];
    let fix = Fix { title: format!("Change to `{name}`"), edits, keeps_meaning: false };
    diagnostic.with_help(format!("did you mean `{name}`?")).with_fix(fix)
}

impl<'a> Checker<'a> {
    fn is_news(&mut self, name: &'a str) -> bool {
        !self.muted && !self.parse.may_have_lost(name) && self.unknown.seen.insert(name)
    }

    fn similar<'n>(
        &self,
        name: &str,
        candidates: impl Iterator<Item = &'n str>,
    ) -> Option<&'n str> {
        (self.unknown.seen.len() <= MOST_SUGGESTIONS).then(|| advice::nearest(name, candidates))?
    }

    pub(super) fn unknown_variable(&mut self, name: &'a str, span: Span) {
        if self.is_news(name) {
            let similar = self.similar(name, self.scope.names());
            self.unknown.variables.push((name, span, similar, self.program.variables.len()));
        }
    }

    /// Comes last, so as to know of declarations further down.
    pub(super) fn report_unknown_variables(&mut self) {
        if self.unknown.variables.is_empty() {
            return;
        }
        let numbered = self.program.variables.iter().enumerate();
        let declared: FxHashMap<&str, _> =
            numbered.rev().map(|each| (&*each.1.name, each)).collect();
        let mut unexplained =
            self.unknown.variables.iter().skip(self.parse.nameless_declarations());
        for &(name, span, similar, known) in unexplained.by_ref().take(MAX_ERRORS) {
            let error = |message| Diagnostic::error(&UNKNOWN_VARIABLE, span, message);
            let undeclared = error(format!("`{name}` is not declared"));
            self.diagnostics.push(if let Some(help) = advice::foreign_variable(name) {
                undeclared.with_help(help)
            } else if let Some(&(position, variable)) = declared.get(name) {
                let help = match variable.origin {
                    Origin::Argument { .. } => "an argument exists only in its function",
                    Origin::Loop => "a loop's variable exists only in that loop",
                    Origin::Block(_) if self.is_in_a_function(span) => {
                        "a function sees only its arguments: pass the variable as one"
                    }
                    _ if position >= known => "a variable must be declared above its first use",
                    _ => {
                        "a local variable ends at the `}` of its block. To share one between \
                         `model` \
                         and `generated quantities`, declare it in `transformed parameters`"
                    }
                };
                error(format!("`{name}` is not known here"))
                    .with_related(variable.span, "it is declared here")
                    .with_help(help)
            } else if let Some(similar) = similar {
                suggest(undeclared, similar)
            } else if matches!(name, "pi" | "e" | "positive_infinity" | "negative_infinity") {
                suggest(undeclared, &format!("{name}()"))
            } else {
                undeclared.with_help(format!(
                    "declare it with its type above, as in `real \
                    {name};`"
                ))
            });
        }
        self.diagnostics.extend(unexplained.next().map(|&(_, span, ..)| too_many_errors(span)));
    }

    fn is_in_a_function(&self, span: Span) -> bool {
        let first_block = self.program.blocks.first().map(|block| block.span);
        first_block
            .is_some_and(|block| block.file == span.file && span.range.end() <= block.range.start())
    }

    fn function_names(&self) -> impl Iterator<Item = &'a str> {
        let builtins = stan_signatures::functions().map(|function| function.name());
        self.user_functions.keys().copied().chain(builtins.map(|name| -> &'a str { name }))
    }

    pub(super) fn unknown_function(&mut self, name: &'a str, span: Span) {
        if !self.is_news(name) {
            return;
        }
        let error =
            Diagnostic::error(&UNKNOWN_FUNCTION, span, format!("there is no function `{name}`"));
        let (stem, suffix) = name.rsplit_once('_').unwrap_or((name, ""));
        let other_density = match suffix {
            "lpdf" | "lupdf" | "lpmf" | "lupmf" => self.density_of(stem),
            _ => None,
        };
        let diagnostic = if let Some(help) = advice::foreign_function(name) {
            error.with_help(help)
        } else if self.scope.get(name).is_some() {
            error.with_help(format!("`{name}` is a variable: index it with square brackets"))
        } else if let Some(density) = other_density {
            suggest(error, &density)
        } else if let Some(density) = self.density_of(name) {
            let can_draw =
                stan_signatures::distribution(name).is_some_and(|it| it.has(Suffix::Rng));
            let draws =
                if can_draw { format!(", and `{name}_rng` draws from it") } else { String::new() };
            error.with_help(format!(
                "`{name}` is a distribution, which follows `~`. `{density}` gives its log \
                 density{draws}"
            ))
        } else if self.density_of(stem).is_some()
            && matches!(suffix, "rng" | "cdf" | "lcdf" | "lccdf")
        {
            error.with_help(format!("the distribution `{stem}` has no `_{suffix}` function"))
        } else if let Some(similar) = self.similar(&normalized(name), self.function_names()) {
            suggest(error, similar)
        } else {
            error.with_help("your own functions go in the `functions` block")
        };
        self.report(diagnostic);
    }

    pub(super) fn unknown_distribution(&mut self, name: &'a str, span: Span) {
        if !self.is_news(name) {
            return;
        }
        let error = Diagnostic::error(
            &UNKNOWN_FUNCTION,
            span,
            format!("there is no distribution `{name}`"),
        );
        let (stem, suffix) = name.rsplit_once('_').unwrap_or((name, ""));
        let diagnostic = if let Some(help) = advice::foreign_distribution(name) {
            error.with_help(help)
        } else if matches!(suffix, "cdf" | "ccdf" | "lcdf" | "lccdf") {
            let function = if suffix.ends_with("ccdf") { "lccdf" } else { "lcdf" };
            error.with_help(format!("write `target += {stem}_{function}(y | …);`"))
        } else if suffix == "rng" {
            error.with_help(format!("assign a random draw with `=`, or write `~ {stem}(…)`"))
        } else if let Some(stem) = distribution_of(name) {
            suggest(error, stem)
        } else if let Some(similar) =
            self.similar(name, self.function_names().filter_map(distribution_of))
        {
            suggest(error, similar)
        } else {
            error
                .with_help(format!("to define it, write a function `{name}_lpdf` or `{name}_lpmf`"))
        };
        self.report(diagnostic);
    }
}
