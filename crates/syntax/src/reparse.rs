//! Parsing again only the statements or functions that an edit touches.
//!
//! Where nothing is reported, how an item of a block is read depends on no other item, but for an
//! `else`, which cannot start one. Recovery from a mistake looks further, and so starts afresh.

use std::sync::Arc;

use rowan::{GreenNode, NodeOrToken};
use stan_diagnostics::{FileId, TextRange, TextSize};

use crate::parse::Recovery;
use crate::splice::{SpanMap, Spliced};
use crate::view::Node;
use crate::{Entry, MAX_SOURCE_BYTES, Parse, SyntaxKind};

/// Texts are compared this many bytes at a time, and then byte by byte.
const STRIDE: usize = 64;

impl Parse {
    /// Whether this is a program in one file with nothing to report, from which
    /// [`Parse::reparse`] can start.
    pub fn is_reusable(&self) -> bool {
        self.entry == Entry::Program
            && self.diagnostics.is_empty()
            && self.includes.is_empty()
            && self.recovery == Recovery::default()
    }

    /// What [`parse`](crate::parse) gives for another text of the program, if that is reusable too
    /// and differs only inside one block.
    pub fn reparse(&self, file: FileId, text: &Arc<str>) -> Option<Parse> {
        if !self.is_reusable() || text.len() > MAX_SOURCE_BYTES {
            return None;
        }
        let changed = changed_range(self.text.as_bytes(), text.as_bytes());
        let (position, block) =
            self.root().elements().enumerate().find_map(|(position, child)| {
                Some((position, child.into_node().filter(|it| it.range().contains_range(changed))?))
            })?;
        let block = self.reparse_block(block, changed, file, text)?;
        Some(Parse {
            entry: self.entry,
            diagnostics: Vec::new(),
            includes: Vec::new(),
            green: self.green.replace_child(position, block.into()),
            text: Arc::clone(text),
            map: SpanMap::of_one_file(file, text),
            recovery: Recovery::default(),
        })
    }

    /// Parses a block that holds only the touched items, and puts them among the others.
    fn reparse_block(
        &self,
        block: Node,
        changed: TextRange,
        file: FileId,
        text: &str,
    ) -> Option<GreenNode> {
        // The index and the offset where the header ends, and where the touched children do.
        let (mut header_end, mut start, mut end) = (None, None, None);
        for (index, child) in block.elements().enumerate() {
            let (kind, range) = match child {
                NodeOrToken::Node(node) => (node.kind(), node.range()),
                NodeOrToken::Token(token) => (token.kind, token.range),
            };
            if kind == SyntaxKind::LeftBrace {
                header_end = Some((index + 1, range.end()));
            }
            if kind.is_trivia() || header_end.is_none() {
                continue;
            }
            if range.end() <= changed.start() {
                start = Some((index + 1, range.end()));
            } else if range.start() >= changed.end() {
                end = Some((index, range.start()));
                break;
            }
        }
        let (header_end, start, end) = (header_end?, start?, end?);
        let header = &self.text[TextRange::new(block.range().start(), header_end.1)];
        let new_end = TextSize::of(text) - (TextSize::of(&*self.text) - end.1);
        let excerpt = [header, &text[TextRange::new(start.1, new_end)], "}"].concat();
        let excerpt = Parse::new(Spliced::new(file, &excerpt, None), Entry::Program);
        if !excerpt.is_reusable() || excerpt.green.children().len() != 1 {
            return None;
        }
        let mut items = excerpt.green.children().next()?.into_node()?.children();
        items.next_back();
        let items = items.skip(header_end.0).map(|item| item.to_owned());
        Some(block.green().splice_children(start.0..end.0, items))
    }
}

/// What of `old` lies between the start and the end that it shares with `new`.
fn changed_range(old: &[u8], new: &[u8]) -> TextRange {
    fn alike<'a>(pairs: impl Iterator<Item = (&'a [u8], &'a [u8])>) -> usize {
        pairs.take_while(|(old, new)| old == new).map(|(old, _)| old.len()).sum()
    }
    let (mut start, mut old, mut new) = (0, old, new);
    for stride in [STRIDE, 1] {
        let shared = alike(old.chunks(stride).zip(new.chunks(stride)));
        (start, old, new) = (start + shared, &old[shared..], &new[shared..]);
    }
    for stride in [STRIDE, 1] {
        let shared = alike(old.rchunks(stride).zip(new.rchunks(stride)));
        (old, new) = (&old[..old.len() - shared], &new[..new.len() - shared]);
    }
    TextRange::at(TextSize::new(start as u32), TextSize::new(old.len() as u32))
}
