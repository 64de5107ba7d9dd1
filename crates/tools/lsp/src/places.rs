//! From spans in one program's files to the protocol's locations and edits.

use std::cell::RefCell;
use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use stan_diagnostics::{Edit, FileId, Source, Sources, Span};
use stan_project::TableFormat;
use tower_lsp_server::ls_types::{Location, TextEdit, Uri, WorkspaceEdit};

use crate::positions::Lines;
use crate::server::Server;

pub struct Places<'a> {
    server: &'a Server,
    sources: &'a Sources,
    files: RefCell<FxHashMap<FileId, Option<File>>>,
}

type File = (Uri, Arc<Lines>);

impl Server {
    pub fn lines(&self, source: &Source) -> Arc<Lines> {
        // The pointers are compared first, since a data file may be very long.
        let is_it = |lines: &Arc<Lines>| Arc::ptr_eq(&lines.text, &source.text);
        let open = self.documents.get(&source.path).map(|open| &open.lines);
        let of_data = || {
            let mut indexed = self.roots.values().map(|root| root.data_cache.lines.get());
            indexed.find_map(|all| all.iter().find(|lines| is_it(lines)).cloned())
        };
        let known = open.filter(|lines| is_it(lines) || lines.text == source.text).cloned();
        known.or_else(of_data).unwrap_or_else(|| {
            Arc::new(Lines::of_closed_file(Arc::clone(&source.text), self.client.encoding))
        })
    }
}

impl<'a> Places<'a> {
    pub fn new(server: &'a Server, sources: &'a Sources) -> Self {
        Places { server, sources, files: RefCell::default() }
    }

    pub fn location(&self, span: Span) -> Option<Location> {
        let mut files = self.files.borrow_mut();
        let file = files.entry(span.file).or_insert_with(|| {
            let source = self.sources.get(span.file).filter(|source| source.path.is_absolute())?;
            // No editor shows the text that a workbook is read as, so its places are all its start.
            let lines = match is_workbook(&source.path) {
                true => Arc::new(Lines::new("".into(), self.server.client.encoding)),
                false => self.server.lines(source),
            };
            Some((self.server.uri(&source.path)?, lines))
        });
        file.as_ref().map(|(uri, lines)| Location::new(uri.clone(), lines.range(span.range)))
    }

    pub fn edits(&self, edits: Vec<Edit>) -> impl Iterator<Item = (Uri, TextEdit)> {
        edits.into_iter().filter_map(|edit| {
            let Location { uri, range } = self.location(edit.span)?;
            Some((uri, TextEdit::new(range, edit.text)))
        })
    }
}

pub fn workspace_edit(edits: impl IntoIterator<Item = (Uri, TextEdit)>) -> WorkspaceEdit {
    let mut whole = WorkspaceEdit::default();
    for (uri, edit) in edits {
        whole.changes.get_or_insert_default().entry(uri).or_default().push(edit);
    }
    whole
}

pub fn is_workbook(path: &Path) -> bool {
    TableFormat::of(path) == Some(TableFormat::Workbook)
}

pub fn file_of(sources: &Sources, path: &Path) -> Option<FileId> {
    sources.iter().find(|(_, source)| source.path == path).map(|(file, _)| file)
}
