//! Places in files.

use text_size::TextRange;

/// A program, an included fragment or a data file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FileId(pub u32);

/// A range of bytes in one file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span {
    pub file: FileId,
    pub range: TextRange,
}

impl Span {
    pub fn new(file: FileId, range: TextRange) -> Self {
        Self { file, range }
    }

    /// The smallest span over both, or `self` where an include separates them.
    pub fn cover(self, other: Span) -> Span {
        if self.file == other.file {
            Span::new(self.file, self.range.cover(other.range))
        } else {
            self
        }
    }
}
