//! Requests that need only one file's syntax.

use std::sync::Arc;

use stan_diagnostics::{FileId, Source};
use stan_ide::{Outline, OutlineKind};
use stan_syntax::{Parse, parse_alone};
use tower_lsp_server::ls_types::*;

use crate::choices::file_name;
use crate::positions::Lines;
use crate::server::Server;

const MOST_WORKSPACE_SYMBOLS: usize = 1000;

fn symbol_kind(kind: OutlineKind) -> SymbolKind {
    match kind {
        OutlineKind::Block => SymbolKind::NAMESPACE,
        OutlineKind::Function => SymbolKind::FUNCTION,
        OutlineKind::Variable => SymbolKind::VARIABLE,
    }
}

#[expect(deprecated, reason = "the field `deprecated` must be given")]
fn nested_symbol(item: Outline, lines: &Lines) -> DocumentSymbol {
    DocumentSymbol {
        name: item.name,
        detail: item.detail,
        kind: symbol_kind(item.kind),
        tags: None,
        deprecated: None,
        range: lines.range(item.range),
        selection_range: lines.range(item.name_range),
        children: Some(
            item.children.into_iter().map(|child| nested_symbol(child, lines)).collect(),
        ),
    }
}

/// The functions and variables, without their blocks.
#[expect(deprecated, reason = "the field `deprecated` must be given")]
fn flat_symbols(outline: &[Outline], uri: &Uri, lines: &Lines) -> Vec<SymbolInformation> {
    let symbol = |item: &Outline, block: Option<&Outline>| SymbolInformation {
        name: item.name.clone(),
        kind: symbol_kind(item.kind),
        tags: None,
        deprecated: None,
        location: Location::new(uri.clone(), lines.range(item.name_range)),
        container_name: block.map(|block| block.name.clone()),
    };
    let symbols = |item: &Outline| match item.kind {
        OutlineKind::Block => item.children.iter().map(|child| symbol(child, Some(item))).collect(),
        _ => vec![symbol(item, None)],
    };
    outline.iter().flat_map(symbols).collect()
}

impl Server {
    fn stan_text(&self, uri: &Uri) -> Option<Arc<Lines>> {
        let path = Some(self.path(uri)).filter(|path| !stan_project::is_bugs(path))?;
        let open = self.documents.get(&path).filter(|open| open.is_stan)?;
        Some(Arc::clone(&open.lines))
    }

    fn parsed(&self, uri: &Uri) -> Option<(Parse, Arc<Lines>)> {
        self.stan_text(uri).map(|lines| (parse_alone(FileId::default(), &lines.text), lines))
    }

    pub fn document_symbol(&self, params: DocumentSymbolParams) -> Option<DocumentSymbolResponse> {
        let (parse, lines) = self.parsed(&params.text_document.uri)?;
        let outline = stan_ide::outline(&parse);
        Some(match self.client.takes_nested_symbols {
            true => DocumentSymbolResponse::Nested(
                outline.into_iter().map(|item| nested_symbol(item, &lines)).collect(),
            ),
            false => flat_symbols(&outline, &params.text_document.uri, &lines).into(),
        })
    }

    pub fn symbol(&mut self, params: WorkspaceSymbolParams) -> Option<WorkspaceSymbolResponse> {
        self.ensure_searched();
        let in_file = |path: &std::path::PathBuf| {
            let text = match self.documents.get(path) {
                Some(open) => Arc::clone(&open.lines.text),
                None => stan_project::read_source(path).ok()?.text,
            };
            let outline = stan_ide::outline(&parse_alone(FileId::default(), &text));
            Some(flat_symbols(
                &outline,
                &self.uri(path)?,
                &self.lines(&Source { path: path.clone(), text }),
            ))
        };
        let symbols = self.includers.files().filter_map(in_file).flatten();
        let found = symbols.filter(|symbol| stan_ide::has_letters(&symbol.name, &params.query));
        Some(WorkspaceSymbolResponse::Flat(found.take(MOST_WORKSPACE_SYMBOLS).collect()))
    }

    pub fn folding_range(&self, params: FoldingRangeParams) -> Option<Vec<FoldingRange>> {
        let (parse, lines) = self.parsed(&params.text_document.uri)?;
        let fold = |fold: stan_ide::Fold| {
            let Range { start, end } = lines.range(fold.range);
            // The line of a closing brace stays in view, as it may hold an `else`.
            let end_line = end.line.saturating_sub(u32::from(!fold.is_comment));
            let kind = fold.is_comment.then_some(FoldingRangeKind::Comment);
            (start.line < end_line).then(|| FoldingRange {
                start_line: start.line,
                end_line,
                kind,
                ..Default::default()
            })
        };
        Some(stan_ide::folds(&parse).into_iter().filter_map(fold).collect())
    }

    pub fn selection_range(&self, params: SelectionRangeParams) -> Option<Vec<SelectionRange>> {
        let (parse, lines) = self.parsed(&params.text_document.uri)?;
        let nested = |position| {
            let ranges = stan_ide::selections(&parse, lines.offset(position));
            ranges.into_iter().fold(None, |parent: Option<SelectionRange>, range| {
                Some(SelectionRange { range: lines.range(range), parent: parent.map(Box::new) })
            })
        };
        params.positions.into_iter().map(nested).collect()
    }

    pub fn formatting(&mut self, params: DocumentFormattingParams) -> Option<Vec<TextEdit>> {
        let (uri, file) = (&params.text_document.uri, FileId::default());
        let lines = self.stan_text(uri)?;
        let width = (self.workspace.format_width(&self.path(uri)))
            .or(self.settings.format.line_width.map(|width| width.get().into()))
            .unwrap_or(stan_fmt::DEFAULT_LINE_WIDTH);
        // A failed request would look like a fault of the server's.
        let explain = |errors: Vec<stan_diagnostics::Diagnostic>| {
            let line = lines.position(errors[0].span.range.start()).line + 1;
            let (name, reason) = (file_name(&self.path(uri)), &errors[0].message);
            let message = format!("{name} was not formatted, because of line {line}: {reason}");
            self.outbox.show(MessageType::WARNING, message);
        };
        let formatted = stan_fmt::format(file, &lines.text, width).map_err(explain).ok()?;
        let edits = stan_fmt::edits(file, &lines.text, &formatted).into_iter();
        Some(edits.map(|edit| TextEdit::new(lines.range(edit.span.range), edit.text)).collect())
    }
}
