//! `#include` lines: where they lead, and the errors behind them.

use std::collections::HashSet;
use std::path::Path;

use stan_diagnostics::{Diagnostic, FileId, Span, TextRange, TextSize};

use crate::AnalysedProgram;

impl AnalysedProgram<'_> {
    /// Whether an `#include` that finds nothing could mean this file.
    pub fn lacks_include(&self, path: &Path) -> bool {
        let mut missing = self.parse.includes.iter().filter(|include| include.target.is_none());
        missing.any(|include| Path::new(&include.name).file_name() == path.file_name())
    }

    /// The name in each of a file's directives, and the start of the file that it finds.
    pub fn include_links(&self, file: FileId) -> Vec<(TextRange, Span)> {
        let mut seen = HashSet::new();
        let own = self
            .parse
            .includes
            .iter()
            .filter(|each| each.span.file == file && seen.insert(each.span));
        own.filter_map(|include| {
            let start =
                TextSize::try_from(self.sources.text(include.span).rfind(&include.name)?).ok()?;
            let name =
                TextRange::at(include.span.range.start() + start, TextSize::of(&include.name));
            Some((name, Span::new(include.target?, TextRange::default())))
        })
        .collect()
    }

    pub(crate) fn included_at(&self, file: FileId, offset: TextSize) -> Option<(TextRange, Span)> {
        self.include_links(file).into_iter().find(|(name, _)| name.contains_inclusive(offset))
    }

    /// For each of a file's directives that brings in errors, the first of them, moved onto it.
    pub fn errors_behind_includes(&self, file: FileId) -> Vec<Diagnostic> {
        let errors: Vec<&Diagnostic> = self
            .diagnostics
            .iter()
            .filter(|found| found.is_error() && found.span.file != file)
            .collect();
        if errors.is_empty() {
            return Vec::new();
        }
        let moved = |(name, target): (TextRange, Span)| {
            let mut behind = HashSet::from([target.file]);
            // They are listed in the order met, so each file comes before those that it includes.
            for include in self.parse.includes.iter().filter(|include| include.span.file != file) {
                if behind.contains(&include.span.file) {
                    behind.extend(include.target);
                }
            }
            let first = errors.iter().find(|error| behind.contains(&error.span.file))?;
            let source = self.sources.get(first.span.file)?.path.file_name()?.display();
            let message = format!("in `{source}`: {}", first.message);
            let error = Diagnostic::error(first.code, Span::new(file, name), message);
            Some(error.with_related(first.span, "the error is here"))
        };
        self.include_links(file).into_iter().filter_map(moved).collect()
    }
}
