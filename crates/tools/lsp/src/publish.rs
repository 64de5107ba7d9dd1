//! Sending diagnostics.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use stan_diagnostics::{Group, Related, Severity};
use stan_project::is_data_file;
use tower_lsp_server::ls_types::notification::PublishDiagnostics;
use tower_lsp_server::ls_types::*;

use crate::places::{Places, is_workbook};
use crate::server::Server;

/// For each open document, the diagnostics that its program has in other files.
pub type Elsewhere = BTreeMap<PathBuf, ByFile>;
type ByFile = BTreeMap<PathBuf, Vec<Diagnostic>>;

pub fn diagnostic(places: &Places, found: &stan_diagnostics::Diagnostic) -> Option<Diagnostic> {
    let related = found.related.iter().filter_map(|related| {
        let (location, message) = (places.location(related.span)?, related.message.clone());
        Some(DiagnosticRelatedInformation { location, message })
    });
    Some(Diagnostic {
        range: places.location(found.span)?.range,
        severity: Some(match found.severity {
            Severity::Error => DiagnosticSeverity::ERROR,
            Severity::Warning => DiagnosticSeverity::WARNING,
            Severity::Hint => DiagnosticSeverity::HINT,
        }),
        code: Some(NumberOrString::String(found.code.name.to_owned())),
        source: Some("stan-ls".to_owned()),
        message: match &found.help {
            Some(help) => format!("{}\nhelp: {help}", found.message),
            None => found.message.clone(),
        },
        related_information: Some(related.collect::<Vec<_>>()).filter(|all| !all.is_empty()),
        tags: (found.code.group == Group::Removed).then(|| vec![DiagnosticTag::DEPRECATED]),
        ..Default::default()
    })
}

/// An error or a warning again at each of its places in a data file, pointing back at the program.
fn in_data_files(
    found: &stan_diagnostics::Diagnostic,
) -> impl Iterator<Item = stan_diagnostics::Diagnostic> {
    let is_marked =
        |place: &&Related| found.severity != Severity::Hint && is_data_file(place.span.file);
    found.related.iter().filter(is_marked).map(|place| {
        let mut moved = stan_diagnostics::Diagnostic { span: place.span, ..found.clone() };
        moved.related.retain(|other| other.span != place.span);
        moved.with_related(found.span, "in the model")
    })
}

impl Server {
    pub fn review_first(&mut self, path: &Path) {
        self.unreviewed.retain(|other| other != path);
        self.unreviewed.push(path.to_owned());
    }

    pub fn review_all(&mut self) {
        self.unreviewed = self.documents.keys().cloned().collect();
    }

    /// Marks the open documents that are shown as parts of a program.
    pub fn review_parts(&mut self, root: &Path) {
        for (path, open) in &self.documents {
            if open.root.as_deref() == Some(root) && !self.unreviewed.contains(path) {
                self.unreviewed.push(path.clone());
            }
        }
    }

    /// Publishes what is known about a document now, and starts its check with data.
    pub fn review(&mut self, path: &Path) {
        let Some(root) = self.root_of(path) else { return self.publish_other(path) };
        let (own, by_file) = self.gather(&root, path).unwrap_or_default();
        if let Some(open) = self.documents.get_mut(path)
            && open.published.as_ref() != Some(&own)
        {
            let params = PublishDiagnosticsParams::new(open.uri.clone(), own, Some(open.version));
            self.outbox.notify::<PublishDiagnostics>(&params);
            open.published = Some(params.diagnostics);
        }
        self.replace_elsewhere(path, by_file);
        self.tell_data(path, &root);
        self.start_data_check(&root);
    }

    /// The diagnostics in a document, and those in the other files of its program.
    fn gather(&self, root: &Path, path: &Path) -> Option<(Vec<Diagnostic>, ByFile)> {
        let view = self.view_in(root, path)?;
        let on_includes = view.model.errors_behind_includes(view.file);
        let in_data: Vec<_> = view.root.diagnostics().flat_map(in_data_files).collect();
        let (mut own, mut by_file) = (Vec::new(), ByFile::new());
        for found in view.root.diagnostics().chain(&on_includes).chain(&in_data) {
            if found.span.file == view.file {
                own.extend(diagnostic(&view.places, found));
            } else if let Some(source) = view.root.sources().get(found.span.file)
                && !is_workbook(&source.path)
            {
                by_file
                    .entry(source.path.clone())
                    .or_default()
                    .extend(diagnostic(&view.places, found));
            }
        }
        Some((own, by_file))
    }

    /// Takes back what was published for a document that has been closed.
    pub fn withdraw(&mut self, path: &Path, uri: Uri) {
        self.replace_elsewhere(path, ByFile::new());
        self.outbox.notify::<PublishDiagnostics>(&PublishDiagnosticsParams::new(
            uri,
            Vec::new(),
            None,
        ));
    }

    fn replace_elsewhere(&mut self, document: &Path, now: ByFile) {
        let before = self.elsewhere.remove(document).unwrap_or_default();
        let gone = before.keys().filter(|path| !now.contains_key(*path));
        let changed = now.keys().filter(|path| before.get(*path) != now.get(*path));
        let paths: Vec<PathBuf> = gone.chain(changed).cloned().collect();
        if !now.is_empty() {
            self.elsewhere.insert(document.to_owned(), now);
        }
        paths.iter().for_each(|path| self.publish_other(path));
    }

    /// Publishes for a closed file, a data file or settings all that open programs have found in it.
    fn publish_other(&self, path: &Path) {
        if self.documents.get(path).is_some_and(|open| open.is_stan) {
            return;
        }
        let mut all: Vec<Diagnostic> = Vec::new();
        for found in self.elsewhere.values().filter_map(|by_file| by_file.get(path)) {
            let new: Vec<_> = found.iter().filter(|each| !all.contains(each)).cloned().collect();
            all.extend(new);
        }
        if let Some(uri) = self.uri(path) {
            self.outbox
                .notify::<PublishDiagnostics>(&PublishDiagnosticsParams::new(uri, all, None));
        }
    }
}
