//! Parsing again only the token, or else the statements or functions, that an edit touches.
//!
//! Where nothing is reported, how an item of a block is read depends on no other item, but for an
//! `else`, which cannot start one. Recovery from a mistake looks further, and so starts afresh.

use std::sync::Arc;

use rowan::{GreenNode, GreenToken, NodeOrToken};
use stan_diagnostics::{FileId, TextRange, TextSize};

use crate::lexer::{Lexeme, first_lexeme};
use crate::parse::Recovery;
use crate::splice::{SpanMap, Spliced};
use crate::view::{Node, Token};
use crate::{Entry, MAX_SOURCE_BYTES, Parse, SyntaxKind, is_reserved};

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
    /// and differs only inside one token or block.
    pub fn reparse(&self, file: FileId, text: &Arc<str>) -> Option<Parse> {
        if !self.is_reusable() || text.len() > MAX_SOURCE_BYTES {
            return None;
        }
        let changed = changed_range(self.text.as_bytes(), text.as_bytes());
        let green = (self.replace_token(self.root(), changed, text))
            .or_else(|| self.replace_block(changed, file, text))?;
        Some(Parse {
            entry: self.entry,
            diagnostics: Vec::new(),
            includes: Vec::new(),
            green,
            text: Arc::clone(text),
            map: SpanMap::of_one_file(file, text),
            recovery: Recovery::default(),
        })
    }

    /// Where an offset after the change is in the new text.
    fn moved(&self, offset: TextSize, text: &str) -> TextSize {
        TextSize::of(text) - (TextSize::of(&*self.text) - offset)
    }

    /// The node, where the change leaves one token in it that the parser would read as before.
    /// That token keeps its first character, which is all that the one before it depends on.
    fn replace_token(&self, node: Node, changed: TextRange, text: &str) -> Option<GreenNode> {
        let (index, child) = node.elements().enumerate().find(|(_, child)| {
            let range = kind_and_range(child).1;
            range.start() < changed.start() && changed.end() <= range.end()
        })?;
        let replacement = match child {
            NodeOrToken::Node(inner) => self.replace_token(inner, changed, text)?.into(),
            NodeOrToken::Token(old) => {
                let new =
                    &text[TextRange::new(old.range.start(), self.moved(old.range.end(), text))];
                let Lexeme { kind, length, flaw } =
                    first_lexeme(&text[old.range.start().into()..])?;
                if length != new.len() || flaw.is_some() || !is_read_alike(old, kind, new) {
                    return None;
                }
                GreenToken::new(kind.into(), new).into()
            }
        };
        Some(node.green().replace_child(index, replacement))
    }

    fn replace_block(&self, changed: TextRange, file: FileId, text: &str) -> Option<GreenNode> {
        let (index, block) = self.root().elements().enumerate().find_map(|(index, child)| {
            Some((index, child.into_node().filter(|it| it.range().contains_range(changed))?))
        })?;
        Some(
            self.green.replace_child(index, self.reparse_block(block, changed, file, text)?.into()),
        )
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
            let (kind, range) = kind_and_range(&child);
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
        let new_end = self.moved(end.1, text);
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

fn kind_and_range(element: &NodeOrToken<Node, Token>) -> (SyntaxKind, TextRange) {
    match element {
        NodeOrToken::Node(node) => (node.kind(), node.range()),
        NodeOrToken::Token(token) => (token.kind, token.range),
    }
}

/// Whether the parser makes no difference between a token and another of this kind and text.
fn is_read_alike(old: Token, kind: SyntaxKind, text: &str) -> bool {
    use SyntaxKind::{Ident, Int, LineComment, Real};
    match (old.kind, kind) {
        (Int | Real, Int | Real) | (LineComment, LineComment) => true,
        (Ident, Ident) => !is_reserved(old.text) && !is_reserved(text),
        _ => false,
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
