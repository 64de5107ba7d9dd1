//! Between byte offsets and the protocol's lines and columns.

use std::sync::Arc;

use line_index::{LineCol, LineIndex, TextRange, TextSize, WideEncoding, WideLineCol};
use tower_lsp_server::ls_types::{Position, PositionEncodingKind, Range};

/// What a column counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Encoding {
    Utf8,
    #[default]
    Utf16,
    Utf32,
}

impl Encoding {
    /// The cheapest of those that a client offers. Every client knows UTF-16.
    pub fn negotiate(offered: &[PositionEncodingKind]) -> Encoding {
        [Encoding::Utf8, Encoding::Utf16, Encoding::Utf32]
            .into_iter()
            .find(|encoding| offered.contains(&encoding.kind()))
            .unwrap_or_default()
    }

    pub fn kind(self) -> PositionEncodingKind {
        match self {
            Encoding::Utf8 => PositionEncodingKind::UTF8,
            Encoding::Utf16 => PositionEncodingKind::UTF16,
            Encoding::Utf32 => PositionEncodingKind::UTF32,
        }
    }

    fn wide(self) -> Option<WideEncoding> {
        match self {
            Encoding::Utf8 => None,
            Encoding::Utf16 => Some(WideEncoding::Utf16),
            Encoding::Utf32 => Some(WideEncoding::Utf32),
        }
    }
}

/// A text and where its lines start.
pub struct Lines {
    pub text: Arc<str>,
    index: LineIndex,
    encoding: Encoding,
}

impl Lines {
    pub fn new(text: Arc<str>, encoding: Encoding) -> Lines {
        // The protocol also ends a line at a lone `\r`, and the index does not.
        let index = match text.contains('\r') {
            true => LineIndex::new(&text.replace("\r\n", " \n").replace('\r', "\n")),
            false => LineIndex::new(&text),
        };
        Lines { text, index, encoding }
    }

    /// A position past the end of its line or of the text means that end.
    pub fn offset(&self, position: Position) -> TextSize {
        let Some(range) = self.index.line(position.line) else { return TextSize::of(&*self.text) };
        let line = self.text[range].trim_end_matches(['\r', '\n']);
        let column = position.character.min(line.len() as u32);
        let wide = WideLineCol { line: position.line, col: column };
        let narrow = self.encoding.wide().and_then(|encoding| self.index.to_utf8(encoding, wide));
        let bytes = line.floor_char_boundary(narrow.map_or(column, |place| place.col) as usize);
        range.start() + TextSize::new(bytes as u32)
    }

    pub fn position(&self, offset: TextSize) -> Position {
        let offset = TextSize::new(self.text.floor_char_boundary(offset.into()) as u32);
        let place @ LineCol { line, col } = self.index.line_col(offset);
        let wide = self.encoding.wide().and_then(|encoding| self.index.to_wide(encoding, place));
        Position::new(line, wide.map_or(col, |place| place.col))
    }

    pub fn range(&self, range: TextRange) -> Range {
        Range::new(self.position(range.start()), self.position(range.end()))
    }

    pub fn offsets(&self, range: Range) -> TextRange {
        TextRange::empty(self.offset(range.start)).cover_offset(self.offset(range.end))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str = "a\r\né😀x\rb\n";

    #[test]
    fn columns_count_the_negotiated_units_and_every_line_ending_counts() {
        let at = |character| TextSize::new(TEXT.find(character).unwrap() as u32);
        for (encoding, column) in [(Encoding::Utf8, 6), (Encoding::Utf16, 3), (Encoding::Utf32, 2)]
        {
            let lines = Lines::new(TEXT.into(), encoding);
            assert_eq!(lines.position(at('x')), Position::new(1, column));
            assert_eq!(lines.offset(Position::new(1, column)), at('x'));
            assert_eq!(lines.position(at('b')), Position::new(2, 0));
        }
    }

    #[test]
    fn positions_outside_the_text_or_inside_a_character_are_moved_back() {
        let lines = Lines::new(TEXT.into(), Encoding::Utf8);
        assert_eq!(lines.offset(Position::new(0, u32::MAX)), TextSize::new(1));
        assert_eq!(lines.offset(Position::new(1, 1)), TextSize::new(3));
        assert_eq!(lines.offset(Position::new(u32::MAX, 0)), TextSize::of(TEXT));
    }
}
