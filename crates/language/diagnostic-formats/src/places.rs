//! Lines and columns for spans.

use std::collections::BTreeMap;

use line_index::{LineIndex, WideEncoding};
use stan_diagnostics::{FileId, Sources, Span, TextSize};

/// Indexes a file's lines when a span first points into it.
pub struct Places<'a> {
    pub sources: &'a Sources,
    lines: BTreeMap<FileId, LineIndex>,
}

pub struct Place {
    pub file: String,
    pub start: Position,
    pub end: Position,
}

/// Both count from 1, and columns count characters.
#[derive(Clone, Copy)]
pub struct Position {
    pub line: u32,
    pub column: u32,
}

impl<'a> Places<'a> {
    pub fn new(sources: &'a Sources) -> Self {
        Self { sources, lines: BTreeMap::new() }
    }

    pub fn of(&mut self, span: Span) -> Place {
        let file = self.sources.shown(span.file).map(|source| source.path.display().to_string());
        let range = self.sources.shown_range(span);
        Place {
            file: file.unwrap_or_default(),
            start: self.position(span.file, range.start()),
            end: self.position(span.file, range.end()),
        }
    }

    /// The offset is in the file that is shown.
    pub fn position(&mut self, file: FileId, offset: TextSize) -> Position {
        let text = self.sources.shown(file).map_or("", |source| &source.text);
        let lines = self.lines.entry(file).or_insert_with(|| LineIndex::new(text));
        let offset = TextSize::new(text.floor_char_boundary(offset.into()) as u32);
        let narrow = lines.line_col(offset);
        let column = lines.to_wide(WideEncoding::Utf32, narrow).map_or(0, |wide| wide.col);
        let byte_order_mark = u32::from(narrow.line == 0 && text.starts_with('\u{feff}'));
        Position { line: narrow.line + 1, column: column.saturating_sub(byte_order_mark) + 1 }
    }
}

impl Place {
    /// `file:line:column`.
    pub fn reference(&self) -> String {
        format!("{}:{}:{}", self.file, self.start.line, self.start.column)
    }
}
