//! Editor features as plain structs from a file and an offset.

mod actions;
mod comments;
mod completion;
mod cursor;
mod data_block;
mod facts;
mod hints;
mod hover;
mod includes;
mod levels;
mod markdown;
mod names;
mod posterior;
mod rename;
mod rewrites;
mod scope;
mod signatures;
mod structure;
mod suffixes;

use stan_diagnostics::{Diagnostic, FileId, Sources, Span};
use stan_program::Program;
use stan_project::Analysis;
use stan_syntax::Parse;
use stan_typecheck::{INTEGER_PARAMETER, Occurrence};

pub use actions::{Action, ActionKind, Command, Effect, RUN_MODEL};
pub use completion::{Completion, CompletionKind, Completions, has_letters};
pub use facts::DataFacts;
pub use hints::Hint;
pub use hover::Hover;
pub use markdown::plain_text;
pub use names::{Colouring, NameKind, Reference};
pub use posterior::{Estimate, Estimates, Posterior};
pub use signatures::{Signature, SignatureHelp};
pub use structure::{Fold, Outline, OutlineKind, folds, outline, selections};

/// All that is known about one program with its includes. It may have any number of mistakes.
#[derive(Clone, Copy)]
pub struct AnalysedProgram<'a> {
    analysis: &'a Analysis,
    root: FileId,
    parse: &'a Parse,
    program: &'a Program,
    sources: &'a Sources,
    occurrences: &'a [Occurrence],
    diagnostics: &'a [Diagnostic],
    facts: &'a DataFacts,
    estimates: Option<Estimates<'a>>,
}

impl<'a> AnalysedProgram<'a> {
    /// `diagnostics` are the analysis's own, or those of its trial with data.
    pub fn new(
        analysis: &'a Analysis,
        diagnostics: &'a [Diagnostic],
        facts: &'a DataFacts,
        estimates: Option<Estimates<'a>>,
    ) -> Self {
        AnalysedProgram {
            analysis,
            root: analysis.front.root,
            parse: &analysis.front.parse,
            program: analysis.program(),
            sources: &analysis.sources,
            occurrences: &analysis.front.occurrences,
            diagnostics,
            facts,
            estimates,
        }
    }

    /// Such as `model.stan:12`, for a message.
    pub fn place(&self, span: Span) -> String {
        self.sources.get(span.file).map_or(String::new(), |source| {
            let before = &source.text.as_bytes()[..span.range.start().into()];
            let line = before.iter().filter(|&&byte| byte == b'\n').count() + 1;
            format!("{}:{line}", source.path.file_name().unwrap_or_default().display())
        })
    }

    /// Whether it has syntax or type errors, other than integer parameters, which a run sums out.
    pub fn has_mistakes(&self) -> bool {
        let is_mistake = |found: &Diagnostic| found.is_error() && found.code != &INTEGER_PARAMETER;
        let is_unreadable =
            stan_project::is_bugs(&self.analysis.path) && self.analysis.bugs.is_none();
        is_unreadable || self.analysis.front.diagnostics.iter().any(is_mistake)
    }
}
