//! What the server and a run's process say to each other: one JSON value a line.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use stan_diagnostics::{Diagnostic, Edit, Fix, Severity, Sources, Span, TextRange};
use stan_ide::Posterior;
use stan_run_options::RunOptions;

pub use super::task::{RunKind, Task};
use crate::places::file_of;

/// The one line on the process's standard input.
#[derive(Deserialize, Serialize)]
pub struct RunRequest {
    pub model: PathBuf,
    /// The editor's text of files, to be used in place of that on disk.
    pub buffers: Vec<(PathBuf, String)>,
    pub include_paths: Vec<PathBuf>,
    pub data: Vec<PathBuf>,
    /// From the command; these come before `stan-ls.toml`.
    pub chosen: RunOptions,
    /// From the editor's settings; these come after it.
    pub usual: RunOptions,
    pub report: Option<PathBuf>,
    pub html: bool,
    pub task: Task,
    /// Such a run writes and prints nothing, and gives way to other processes.
    pub is_live: bool,
}

#[derive(Deserialize, Serialize)]
pub enum RunEvent {
    Progress {
        percentage: u32,
        is_warming_up: bool,
    },
    Printed(String),
    /// A live run sends this ahead of its result, so that hints do not wait for the report.
    Estimated(Posterior),
    Finished(Box<RunResult>),
    /// Follows a result that [`is_assessing`].
    Assessed(Box<RunResult>),
    /// Why there is no result, in words for the user.
    Failed(String),
}

#[derive(Deserialize, Serialize)]
pub struct RunResult {
    /// For the client.
    pub reply: Value,
    pub findings: Vec<Finding>,
    pub posterior: Posterior,
}

pub fn is_assessing(reply: &Value) -> bool {
    reply["isAssessing"] == true
}

/// A diagnostic with paths in place of one process's numbers for files.
#[derive(Clone, Deserialize, Serialize)]
pub struct Finding {
    code: String,
    severity: String,
    place: Place,
    message: String,
    help: Option<String>,
    related: Vec<(Place, String)>,
    fixes: Vec<Repair>,
}

/// A [`Fix`], which is passed on whole or not at all.
#[derive(Clone, Deserialize, Serialize)]
struct Repair {
    title: String,
    edits: Vec<(Place, String)>,
    keeps_meaning: bool,
}

impl Repair {
    fn new(fix: &Fix, sources: &Sources) -> Option<Repair> {
        let edit = |edit: &Edit| Some((Place::new(edit.span, sources)?, edit.text.clone()));
        let edits = fix.edits.iter().map(edit).collect::<Option<_>>()?;
        Some(Repair { title: fix.title.clone(), edits, keeps_meaning: fix.keeps_meaning })
    }

    fn fix(self, sources: &Sources) -> Option<Fix> {
        let edit = |(place, text): (Place, String)| Some(Edit { span: place.span(sources)?, text });
        let edits = self.edits.into_iter().map(edit).collect::<Option<_>>()?;
        Some(Fix { title: self.title, edits, keeps_meaning: self.keeps_meaning })
    }
}

#[derive(Clone, Deserialize, Serialize)]
struct Place(PathBuf, u32, u32);

impl Place {
    fn new(span: Span, sources: &Sources) -> Option<Place> {
        let path = sources.get(span.file)?.path.clone();
        Some(Place(path, span.range.start().into(), span.range.end().into()))
    }

    fn span(&self, sources: &Sources) -> Option<Span> {
        Some(Span::new(file_of(sources, &self.0)?, TextRange::new(self.1.into(), self.2.into())))
    }
}

impl Finding {
    pub fn new(found: &Diagnostic, sources: &Sources) -> Option<Finding> {
        let related = (found.related.iter())
            .filter_map(|each| Some((Place::new(each.span, sources)?, each.message.clone())));
        Some(Finding {
            code: found.code.name.to_owned(),
            severity: found.severity.name().to_owned(),
            place: Place::new(found.span, sources)?,
            message: found.message.clone(),
            help: found.help.clone(),
            related: related.collect(),
            fixes: found.fixes.iter().filter_map(|fix| Repair::new(fix, sources)).collect(),
        })
    }

    pub(crate) fn diagnostic(self, sources: &Sources) -> Option<Diagnostic> {
        let severities = [Severity::Error, Severity::Warning, Severity::Hint];
        let severity = severities.into_iter().find(|each| each.name() == self.severity)?;
        let code = stan_project::catalogue::codes().find(|code| code.name == self.code)?;
        let mut found = Diagnostic::new(code, severity, self.place.span(sources)?, self.message);
        found.help = self.help;
        found.fixes = self.fixes.into_iter().filter_map(|repair| repair.fix(sources)).collect();
        for (place, message) in self.related {
            if let Some(span) = place.span(sources) {
                found = found.with_related(span, message);
            }
        }
        Some(found)
    }
}

#[cfg(test)]
mod tests {
    use stan_diagnostics::{FileId, Source};

    use super::*;

    #[test]
    fn a_finding_arrives_whole_among_files_with_other_numbers() {
        let [(sent, theirs), (expected, ours)] = [FileId(0), FileId(7)].map(|file| {
            let mut sources = Sources::default();
            sources.insert(file, Source { path: "model.stan".into(), text: "a <- b".into() });
            let span = Span::new(file, TextRange::new(2.into(), 4.into()));
            let edits = vec![Edit { span, text: "=".to_owned() }];
            let found = Diagnostic::warning(stan_syntax::CODES[0], span, "what")
                .with_help("how")
                .with_related(span, "where")
                .with_fix(Fix { title: "Mend".to_owned(), edits, keeps_meaning: true });
            (found, sources)
        });
        let line = serde_json::to_string(&Finding::new(&sent, &theirs)).unwrap();
        let received = serde_json::from_str::<Finding>(&line).unwrap().diagnostic(&ours);
        assert_eq!(received, Some(expected));
    }
}
