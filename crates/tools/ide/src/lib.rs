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

use stan_diagnostics::{Diagnostic, FileId, Sources};
use stan_program::Program;
use stan_project::Analysis;
use stan_syntax::Parse;
use stan_typecheck::Occurrence;

pub use actions::{Action, ActionKind, Command, Effect, RUN_MODEL};
pub use completion::{Completion, CompletionKind, Completions, has_letters};
pub use facts::DataFacts;
pub use hints::Hint;
pub use hover::Hover;
pub use names::{Colouring, NameKind, Reference};
pub use posterior::{Estimate, Posterior};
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
    posterior: Option<&'a Posterior>,
}

impl<'a> AnalysedProgram<'a> {
    /// `diagnostics` are the analysis's own, or those of its trial with data.
    pub fn new(
        analysis: &'a Analysis,
        diagnostics: &'a [Diagnostic],
        facts: &'a DataFacts,
        posterior: Option<&'a Posterior>,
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
            posterior,
        }
    }
}
