//! Definitions, references, links and renaming, across includes and the programs that share them.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

use stan_diagnostics::{Span, TextSize};
use tower_lsp_server::jsonrpc::Result;
use tower_lsp_server::ls_types::*;

use crate::backend::failure;
use crate::choices::file_name;
use crate::places::workspace_edit;
use crate::roots::View;
use crate::server::Server;

impl Server {
    pub fn goto_definition(
        &mut self,
        params: GotoDefinitionParams,
    ) -> Option<GotoDefinitionResponse> {
        let place = params.text_document_position_params;
        let view = self.view(&place.text_document.uri)?;
        view.places
            .location(view.model.definition(view.file, view.lines.offset(place.position))?)
            .map(Into::into)
    }

    pub fn document_highlight(
        &mut self,
        params: DocumentHighlightParams,
    ) -> Option<Vec<DocumentHighlight>> {
        let place = params.text_document_position_params;
        let view = self.view(&place.text_document.uri)?;
        let references = view.model.references(view.file, view.lines.offset(place.position));
        let own = references.into_iter().filter(|found| found.span.file == view.file);
        let highlight = |found: stan_ide::Reference| DocumentHighlight {
            range: view.lines.range(found.span.range),
            kind: Some(if found.is_write {
                DocumentHighlightKind::WRITE
            } else {
                DocumentHighlightKind::READ
            }),
        };
        Some(own.map(highlight).collect())
    }

    pub fn document_link(&mut self, params: DocumentLinkParams) -> Option<Vec<DocumentLink>> {
        let view = self.view(&params.text_document.uri)?;
        let link = |(range, target)| DocumentLink {
            range: view.lines.range(range),
            target: view.places.location(target).map(|location| location.uri),
            tooltip: None,
            data: None,
        };
        Some(view.model.include_links(view.file).into_iter().map(link).collect())
    }

    pub fn references(&mut self, params: ReferenceParams) -> Option<Vec<Location>> {
        self.ensure_searched();
        let mut locations = BTreeMap::new();
        self.in_every_program(params.text_document_position, |view, offset| {
            let all = view.model.references(view.file, offset);
            let wanted = all
                .iter()
                .filter(|found| params.context.include_declaration || !found.is_declaration);
            for location in wanted.filter_map(|found| view.places.location(found.span)) {
                locations.insert((location.uri.clone(), location.range.start), location);
            }
            all.iter().map(|found| found.span).collect()
        });
        Some(locations.into_values().collect())
    }

    pub fn prepare_rename(
        &mut self,
        place: TextDocumentPositionParams,
    ) -> Result<Option<PrepareRenameResponse>> {
        let Some(view) = self.view(&place.text_document.uri) else { return Ok(None) };
        let range = view.model.renamable(view.file, view.lines.offset(place.position));
        Ok(Some(PrepareRenameResponse::Range(view.lines.range(range.map_err(failure)?))))
    }

    pub fn rename(&mut self, params: RenameParams) -> Result<Option<WorkspaceEdit>> {
        self.search_now();
        let path = self.path(&params.text_document_position.text_document.uri);
        let (mut edits, mut refusal) = (BTreeMap::new(), None);
        self.in_every_program(params.text_document_position, |view, offset| {
            let own =
                view.model.rename(view.file, offset, &params.new_name).unwrap_or_else(|reason| {
                    let program = &view.root.analysis.path;
                    refusal.get_or_insert(match *program == path {
                        true => reason,
                        false => format!("In {}: {reason}", file_name(program)),
                    });
                    Vec::new()
                });
            let spans = own.iter().map(|edit| edit.span).collect();
            edits.extend(view.places.edits(own).map(|(uri, edit)| ((uri, edit.range.start), edit)));
            spans
        });
        match refusal {
            Some(reason) => Err(failure(reason)),
            None => Ok(Some(workspace_edit(edits.into_iter().map(|((uri, _), edit)| (uri, edit))))),
        }
    }

    /// Visits the name at a place in each program that has it, and then in each further program
    /// that shares a file with one of the spans that `visit` returns.
    fn in_every_program(
        &mut self,
        place: TextDocumentPositionParams,
        mut visit: impl FnMut(&View, TextSize) -> Vec<Span>,
    ) {
        let path = self.path(&place.text_document.uri);
        let Some(open) = self.documents.get(&path) else { return };
        let mut pending = vec![(path, vec![open.lines.offset(place.position)])];
        let mut seen: HashSet<(PathBuf, PathBuf, TextSize)> = HashSet::new();
        while let Some((path, offsets)) = pending.pop() {
            for root in self.roots_of(&path) {
                self.analyse(&root);
                let Some(view) = self.view_in(&root, &path) else { continue };
                for &offset in &offsets {
                    if !seen.insert((root.clone(), path.clone(), offset)) {
                        continue;
                    }
                    let mut by_file = BTreeMap::<PathBuf, Vec<TextSize>>::new();
                    for span in visit(&view, offset) {
                        let Some(source) = view.root.sources().get(span.file) else { continue };
                        seen.insert((root.clone(), source.path.clone(), span.range.start()));
                        by_file.entry(source.path.clone()).or_default().push(span.range.start());
                    }
                    pending.extend(by_file);
                }
            }
        }
    }
}
