//! What the server and a run's process say to each other: one JSON value a line.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use stan_diagnostics::{Diagnostic, Severity, Sources, Span, TextRange};
use stan_ide::Posterior;

use crate::places::file_of;

/// The one line on the process's standard input.
#[derive(Deserialize, Serialize)]
pub struct RunRequest {
    pub model: PathBuf,
    /// The editor's text of files, to be used in place of that on disk.
    pub buffers: Vec<(PathBuf, String)>,
    pub include_paths: Vec<PathBuf>,
    pub data: Option<PathBuf>,
    /// From the command; these come before `stan-ls.toml`.
    pub chosen: Sampling,
    /// From the editor's settings; these come after it.
    pub usual: Sampling,
    pub output_dir: Option<PathBuf>,
    pub report: Option<PathBuf>,
    pub html: bool,
}

#[derive(Clone, Copy, Default, Deserialize, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Sampling {
    pub chains: Option<NonZeroUsize>,
    pub warmup: Option<usize>,
    pub draws: Option<NonZeroUsize>,
    pub seed: Option<u64>,
    pub adapt_delta: Option<f64>,
    pub max_treedepth: Option<usize>,
}

#[derive(Deserialize, Serialize)]
pub enum RunEvent {
    Progress {
        percentage: u32,
        is_warming_up: bool,
    },
    Printed(String),
    Finished(Box<RunResult>),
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

/// A diagnostic with paths in place of one process's numbers for files.
#[derive(Deserialize, Serialize)]
pub struct Finding {
    code: String,
    severity: String,
    place: Place,
    message: String,
    help: Option<String>,
    related: Vec<(Place, String)>,
}

#[derive(Deserialize, Serialize)]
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
        })
    }

    pub(crate) fn diagnostic(self, sources: &Sources) -> Option<Diagnostic> {
        let severities = [Severity::Error, Severity::Warning, Severity::Hint];
        let severity = severities.into_iter().find(|each| each.name() == self.severity)?;
        let code = stan_project::catalogue::codes().find(|code| code.name == self.code)?;
        let mut found = Diagnostic::new(code, severity, self.place.span(sources)?, self.message);
        found.help = self.help;
        for (place, message) in self.related {
            if let Some(span) = place.span(sources) {
                found = found.with_related(span, message);
            }
        }
        Some(found)
    }
}
