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

    pub fn kind(self) -> SyntaxKind {
        self.green.kind().into()
    }

    pub fn range(self) -> TextRange {
        TextRange::at(self.start, self.green.text_len())
    }

    pub fn elements(self) -> Elements<'a> {
        Elements { children: self.green.children(), offset: self.start }
    }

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

    fn next(&mut self) -> Option<Node<'a>> {
        self.0.find_map(|child| child.into_node().filter(|node| node.kind() != SyntaxKind::Skipped))
    }
}
