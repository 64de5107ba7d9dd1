//! The text behind spans.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use crate::{Embedding, FileId, Span, TextRange};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Source {
    pub path: PathBuf,
    pub text: Arc<str>,
}

/// A snapshot of the files that one program's spans point into. Cheap to clone.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Sources {
    files: BTreeMap<FileId, Source>,
    embeddings: BTreeMap<FileId, Arc<Embedding>>,
}

impl Sources {
    pub fn insert(&mut self, file: FileId, source: Source) {
        self.files.insert(file, source);
    }

    pub fn remove(&mut self, file: FileId) {
        self.files.remove(&file);
    }

    pub fn retain(&mut self, is_kept: impl Fn(FileId) -> bool) {
        self.files.retain(|&file, _| is_kept(file));
        self.embeddings.retain(|&file, _| is_kept(file));
    }

    /// Notes that a program lies inside another file. Its spans stay in its own text.
    pub fn embed(&mut self, file: FileId, embedding: Embedding) {
        self.embeddings.insert(file, Arc::new(embedding));
    }

    /// The file that the user has: for a program inside another, that other.
    pub fn shown(&self, file: FileId) -> Option<&Source> {
        self.embeddings.get(&file).map(|embedding| &embedding.host).or(self.get(file))
    }

    /// A span's range in the file that is [shown](Self::shown).
    pub fn shown_range(&self, Span { file, range }: Span) -> TextRange {
        self.embeddings.get(&file).map_or(range, |embedding| embedding.in_host(range))
    }

    pub fn get(&self, file: FileId) -> Option<&Source> {
        self.files.get(&file)
    }

    pub fn iter(&self) -> impl Iterator<Item = (FileId, &Source)> {
        self.files.iter().map(|(&file, source)| (file, source))
    }

    /// The text under a span; empty where the file is not in the snapshot.
    pub fn text(&self, span: Span) -> &str {
        let range = std::ops::Range::<usize>::from(span.range);
        self.get(span.file).and_then(|source| source.text.get(range)).unwrap_or("")
    }

    /// The text under a span on one line, cut with an ellipsis after so many characters.
    pub fn excerpt(&self, span: Span, most_characters: usize) -> String {
        let words = self.text(span).split_whitespace();
        let mut characters =
            words.flat_map(|word| std::iter::once(' ').chain(word.chars())).skip(1);
        let shown: String = characters.by_ref().take(most_characters).collect();
        if characters.next().is_some() { shown + "…" } else { shown }
    }
}

/// Whether a text that was read as UTF-8 is really UTF-16: after a byte-order mark, which reads as
/// two replacement characters, every other byte is 0.
pub fn is_utf16(text: &str) -> bool {
    let bytes = text.strip_prefix("\u{fffd}\u{fffd}").unwrap_or(text).as_bytes();
    matches!(bytes, [1..=255, 0, 1..=255, 0, ..] | [0, 1..=255, 0, 1..=255, ..])
}
