//! Where the text of a program lies in the file that holds it.

use text_size::{TextRange, TextSize};

use crate::Source;

/// A program's place in a document or a script.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Embedding {
    pub host: Source,
    /// From the program outwards: a string may lie in a chunk, and that in a document.
    pub maps: Vec<OffsetMap>,
}

impl Embedding {
    pub fn in_host(&self, range: TextRange) -> TextRange {
        self.maps.iter().fold(range, |range, map| map.outer(range))
    }
}

/// Between an inner text and the outer one that spells it with margins or escapes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OffsetMap {
    /// In order. They cover the inner text, and leave gaps in the outer one.
    pieces: Vec<Piece>,
    /// All of the outer text that was read.
    pub extent: TextRange,
}

/// Copied text where the lengths agree, and otherwise one escaped character.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Piece {
    inner: TextRange,
    outer: TextRange,
}

impl Piece {
    fn is_copy(&self) -> bool {
        self.inner.len() == self.outer.len()
    }
}

impl OffsetMap {
    pub fn starting_at(start: TextSize) -> OffsetMap {
        OffsetMap { pieces: Vec::new(), extent: TextRange::empty(start) }
    }

    /// The next `length` bytes of the inner text are written at `outer`.
    pub fn push(&mut self, length: TextSize, outer: TextRange) {
        let piece = Piece { inner: TextRange::at(self.inner_length(), length), outer };
        self.extent = self.extent.cover(outer);
        match self.pieces.last_mut() {
            _ if piece.inner.is_empty() => {}
            Some(last)
                if last.is_copy() && piece.is_copy() && last.outer.end() == outer.start() =>
            {
                (last.inner, last.outer) = (last.inner.cover(piece.inner), last.outer.cover(outer));
            }
            _ => self.pieces.push(piece),
        }
    }

    fn inner_length(&self) -> TextSize {
        self.pieces.last().map_or(0.into(), |last| last.inner.end())
    }

    /// Where the character at an inner offset starts.
    pub fn outer_start(&self, offset: TextSize) -> TextSize {
        match self.pieces.get(self.pieces.partition_point(|piece| piece.inner.end() <= offset)) {
            Some(piece) if piece.is_copy() => piece.outer.start() + (offset - piece.inner.start()),
            Some(piece) => piece.outer.start(),
            None => self.extent.end(),
        }
    }

    /// It takes in no gap at either end.
    pub fn outer(&self, range: TextRange) -> TextRange {
        let (start, end) = (self.outer_start(range.start()), range.end());
        let last = self.pieces.get(self.pieces.partition_point(|piece| piece.inner.end() < end));
        let end = match last {
            _ if range.is_empty() => start,
            Some(piece) if piece.is_copy() => piece.outer.end() - (piece.inner.end() - end),
            Some(piece) => piece.outer.end(),
            None => self.extent.end(),
        };
        TextRange::new(start, end)
    }

    /// The nearest inner offset.
    pub fn inner(&self, offset: TextSize) -> TextSize {
        match self.pieces.get(self.pieces.partition_point(|piece| piece.outer.end() <= offset)) {
            Some(piece) if piece.is_copy() && offset > piece.outer.start() => {
                piece.inner.start() + (offset - piece.outer.start())
            }
            Some(piece) => piece.inner.start(),
            None => self.inner_length(),
        }
    }
}
