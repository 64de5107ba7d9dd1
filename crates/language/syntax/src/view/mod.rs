//! Typed views of the tree. They borrow it and allocate nothing.

mod expression;
mod statement;

pub use expression::{Call, Chain, Expression, Subscript};
use rowan::{Children, GreenNodeData, NodeOrToken};
use stan_diagnostics::{TextRange, TextSize};
pub use statement::{Declarator, Function, Parameter, Statement, TypeView};

use crate::SyntaxKind;

#[derive(Clone, Copy)]
pub struct Node<'a> {
    green: &'a GreenNodeData,
    start: TextSize,
}

#[derive(Clone, Copy)]
pub struct Token<'a> {
    pub kind: SyntaxKind,
    pub text: &'a str,
    pub range: TextRange,
}

/// A node's children, trivia included.
#[derive(Clone)]
pub struct Elements<'a> {
    children: Children<'a>,
    offset: TextSize,
}

/// A node's child nodes, without `Skipped` ones.
#[derive(Clone)]
pub struct Nodes<'a>(Elements<'a>);

impl<'a> Node<'a> {
    pub(crate) fn root(green: &'a GreenNodeData) -> Self {
        Self { green, start: TextSize::default() }
    }

    pub(crate) fn green(self) -> &'a GreenNodeData {
        self.green
    }

    #[inline]
    pub fn kind(self) -> SyntaxKind {
        self.green.kind().into()
    }

    #[inline]
    pub fn range(self) -> TextRange {
        TextRange::at(self.start, self.green.text_len())
    }

    #[inline]
    pub fn elements(self) -> Elements<'a> {
        Elements { children: self.green.children(), offset: self.start }
    }

    #[inline]
    pub fn nodes(self) -> Nodes<'a> {
        Nodes(self.elements())
    }

    /// The node's own tokens, without trivia.
    pub fn tokens(self) -> impl Iterator<Item = Token<'a>> + Clone {
        self.elements().filter_map(NodeOrToken::into_token).filter(|token| !token.kind.is_trivia())
    }

    pub fn node(self, kind: SyntaxKind) -> Option<Node<'a>> {
        self.nodes().find(|node| node.kind() == kind)
    }

    pub fn token(self, kind: SyntaxKind) -> Option<Token<'a>> {
        self.tokens().find(|token| token.kind == kind)
    }

    /// The child nodes before and after a separator.
    fn around(self, separator: Token) -> (Option<Node<'a>>, Option<Node<'a>>) {
        let is_before = |node: &Node| node.start <= separator.range.start();
        (self.nodes().find(is_before), self.nodes().find(|node| !is_before(node)))
    }
}

impl<'a> Iterator for Elements<'a> {
    type Item = NodeOrToken<Node<'a>, Token<'a>>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let child = self.children.next()?;
        let range = TextRange::at(self.offset, child.text_len());
        self.offset = range.end();
        Some(match child {
            NodeOrToken::Node(green) => NodeOrToken::Node(Node { green, start: range.start() }),
            NodeOrToken::Token(green) => {
                NodeOrToken::Token(Token { kind: green.kind().into(), text: green.text(), range })
            }
        })
    }
}

impl<'a> Iterator for Nodes<'a> {
    type Item = Node<'a>;

    #[inline]
    fn next(&mut self) -> Option<Node<'a>> {
        // The hottest loop of the checker, so it makes no `Token` only to drop it.
        loop {
            let (child, start) = (self.0.children.next()?, self.0.offset);
            self.0.offset += child.text_len();
            match child {
                NodeOrToken::Node(green) if green.kind() != SyntaxKind::Skipped.into() => {
                    return Some(Node { green, start });
                }
                _ => {}
            }
        }
    }
}
