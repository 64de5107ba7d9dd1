//! Between byte offsets and the protocol's lines and columns.

use std::sync::Arc;

use line_index::{LineCol, LineIndex, TextRange, TextSize, WideEncoding, WideLineCol};
use tower_lsp_server::ls_types::{
    Position, PositionEncodingKind, Range, TextDocumentContentChangeEvent,
};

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
    /// The columns at the start of the text that the client does not count.
    hidden: u32,
}

impl Lines {
    pub fn new(text: Arc<str>, encoding: Encoding) -> Lines {
        // The protocol also ends a line at a lone `\r`, and the index does not.
        let index = match text.contains('\r') {
            true => LineIndex::new(&text.replace("\r\n", " \n").replace('\r', "\n")),
            false => LineIndex::new(&text),
        };
        Lines { text, index, encoding, hidden: 0 }
    }

    /// An editor that opens a file leaves its byte-order mark out of the text.
    pub fn of_closed_file(text: Arc<str>, encoding: Encoding) -> Lines {
        let lines = Lines::new(text, encoding);
        let mark =
            lines.text.len() - lines.text.strip_prefix('\u{feff}').unwrap_or(&lines.text).len();
        Lines { hidden: lines.position(TextSize::new(mark as u32)).character, ..lines }
    }

    /// The text after changes that each apply to the result of the one before.
    pub fn edited(self: &Arc<Self>, mut changes: &[TextDocumentContentChangeEvent]) -> Arc<Lines> {
        let mut lines = Arc::clone(self);
        while !changes.is_empty() {
            // Editors send many changes from the bottom up, and those can share one index.
            let (mut pieces, mut kept) = (Vec::new(), &*lines.text);
            while let [change, later @ ..] = changes {
                let whole = TextRange::up_to(TextSize::of(&*lines.text));
                let range = change.range.map_or(whole, |range| lines.offsets(range));
                if !pieces.is_empty() && range.end() >= TextSize::of(kept) {
                    break;
                }
                pieces.extend([&kept[range.end().into()..], &change.text]);
                (kept, changes) = (&kept[..range.start().into()], later);
            }
            pieces.push(kept);
            pieces.reverse();
            lines = Arc::new(Lines::new(pieces.concat().into(), lines.encoding));
        }
        lines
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
        let hidden = if line == 0 { self.hidden } else { 0 };
        Position::new(line, wide.map_or(col, |place| place.col).saturating_sub(hidden))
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
    fn each_of_several_changes_applies_to_the_result_of_the_one_before() {
        let change =
            |(line, start, end, text): (u32, u32, u32, &str)| TextDocumentContentChangeEvent {
                range: Some(Range::new(Position::new(line, start), Position::new(line, end))),
                range_length: None,
                text: text.to_owned(),
            };
        let upwards = [(2, 0, 1, "B"), (1, 3, 4, "X\n"), (1, 0, 1, ""), (0, 1, 1, "bc")];
        let downwards = [(0, 9, 9, "d"), (2, 0, 0, "y"), (2, 0, 1, "z")];
        let changes = Vec::from_iter(upwards.into_iter().chain(downwards).map(change));
        let lines = Arc::new(Lines::new(TEXT.into(), Encoding::Utf16));
        assert_eq!(&*lines.edited(&changes).text, "abcd\r\n😀X\nz\rB\n");
    }

    #[test]
    fn the_byte_order_mark_of_a_closed_file_takes_no_column() {
        for encoding in [Encoding::Utf8, Encoding::Utf16] {
            let lines = Lines::of_closed_file("\u{feff}ab\ncd".into(), encoding);
            let places = [0, 4, 7].map(|offset| lines.position(TextSize::new(offset)));
            assert_eq!(places, [Position::new(0, 0), Position::new(0, 1), Position::new(1, 1)]);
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
