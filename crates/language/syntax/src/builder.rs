//! Builds rowan's immutable ("green") tree from the bottom up.
//!
//! rowan's own builder rehashes whole subtrees as its cache grows. Sharing only the leaves is
//! linear and saves nearly as much memory.

use rowan::{GreenNode, GreenToken, NodeOrToken};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::SyntaxKind;

/// The place where a node will start.
#[derive(Clone, Copy)]
pub(crate) struct Mark(usize);

pub(crate) struct Builder<'a> {
    /// Each element, with the height of the typed tree that it stands for.
    stack: Vec<(NodeOrToken<GreenNode, GreenToken>, u32)>,
    tokens: FxHashMap<(SyntaxKind, &'a str), GreenToken>,
    /// The latest token of each kind, which spares most look-ups.
    latest: [Option<GreenToken>; SyntaxKind::End as usize],
    leaves: FxHashMap<&'a str, GreenNode>,
}

impl<'a> Builder<'a> {
    /// With room for a few statements.
    pub fn new() -> Self {
        Builder {
            stack: Vec::with_capacity(64),
            tokens: FxHashMap::with_capacity_and_hasher(48, FxBuildHasher),
            latest: [const { None }; _],
            leaves: FxHashMap::with_capacity_and_hasher(24, FxBuildHasher),
        }
    }

    pub fn mark(&self) -> Mark {
        Mark(self.stack.len())
    }

    pub fn token(&mut self, kind: SyntaxKind, text: &'a str) {
        let token = match &mut self.latest[kind as usize] {
            Some(latest) if latest.text() == text => latest,
            slot => {
                let shared = self.tokens.entry((kind, text));
                slot.insert(shared.or_insert_with(|| GreenToken::new(kind.into(), text)).clone())
            }
        };
        self.stack.push((token.clone().into(), 0));
    }

    /// Adds a node with one token, whose text decides both kinds.
    pub fn leaf(&mut self, node: SyntaxKind, token: SyntaxKind, text: &'a str) {
        let leaf = self.leaves.entry(text).or_insert_with(|| {
            GreenNode::new(node.into(), [GreenToken::new(token.into(), text).into()])
        });
        self.stack.push((leaf.clone().into(), 0));
    }

    /// Wraps everything since the mark in a node that stands for `levels` levels of the typed
    /// tree, and returns its height.
    pub fn node(&mut self, Mark(start): Mark, kind: SyntaxKind, levels: u32) -> usize {
        let height = levels + self.stack[start..].iter().map(|child| child.1).max().unwrap_or(0);
        let node = GreenNode::new(kind.into(), self.stack.drain(start..).map(|child| child.0));
        self.stack.push((node.into(), height));
        height as usize
    }

    pub fn finish(self) -> GreenNode {
        GreenNode::new(SyntaxKind::Root.into(), self.stack.into_iter().map(|child| child.0))
    }
}
