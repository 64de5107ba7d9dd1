//! Views of expressions.

use super::{Elements, Node, Nodes, Token};
use crate::SyntaxKind;

pub enum Expression<'a> {
    Name(Token<'a>),
    Literal(Token<'a>),
    Parenthesized(Node<'a>),
    Prefix(Token<'a>, Node<'a>),
    Transpose(Node<'a>),
    /// The first operand, and each operator with the operand after it.
    Binary(Node<'a>, Chain<'a>),
    Conditional(Node<'a>, Node<'a>, Node<'a>),
    Call(Call<'a>),
    /// What is indexed, and its `Index` nodes.
    Indexed(Node<'a>, Nodes<'a>),
    Member(Node<'a>, Token<'a>),
    Array(Nodes<'a>),
    Row(Nodes<'a>),
    Tuple(Nodes<'a>),
}

#[derive(Clone)]
pub struct Chain<'a>(Elements<'a>);

#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub node: Node<'a>,
    pub name: Token<'a>,
    /// Absent only after a `~` that is still being typed.
    pub parentheses: Option<Node<'a>>,
}

pub enum Subscript<'a> {
    At(Node<'a>),
    Range(Option<Node<'a>>, Option<Node<'a>>),
}

impl<'a> Node<'a> {
    /// None where the expression is missing.
    pub fn expression(self) -> Option<Expression<'a>> {
        let mut nodes = self.nodes();
        Some(match self.kind() {
            SyntaxKind::Name => Expression::Name(self.tokens().next()?),
            SyntaxKind::Literal => Expression::Literal(self.tokens().next()?),
            SyntaxKind::Parenthesized => Expression::Parenthesized(nodes.next()?),
            SyntaxKind::Prefix => Expression::Prefix(self.tokens().next()?, nodes.next()?),
            SyntaxKind::Transpose => Expression::Transpose(nodes.next()?),
            SyntaxKind::Binary => Expression::Binary(nodes.next()?, Chain(nodes.0)),
            SyntaxKind::Conditional => {
                Expression::Conditional(nodes.next()?, nodes.next()?, nodes.next()?)
            }
            SyntaxKind::Call => Expression::Call(self.call()?),
            SyntaxKind::Indexed => Expression::Indexed(nodes.next()?, nodes),
            SyntaxKind::Member => Expression::Member(nodes.next()?, self.tokens().next()?),
            SyntaxKind::ArrayLiteral => Expression::Array(nodes),
            SyntaxKind::RowLiteral => Expression::Row(nodes),
            SyntaxKind::TupleLiteral => Expression::Tuple(nodes),
            _ => return None,
        })
    }

    pub fn call(self) -> Option<Call<'a>> {
        let name = self.tokens().next().filter(|_| self.kind() == SyntaxKind::Call)?;
        Some(Call { node: self, name, parentheses: self.nodes().next() })
    }

    /// Views an `Index` node.
    pub fn subscript(self) -> Subscript<'a> {
        match (self.token(SyntaxKind::Colon), self.nodes().next()) {
            (Some(colon), _) => {
                let (from, to) = self.around(colon);
                Subscript::Range(from, to)
            }
            (None, Some(index)) => Subscript::At(index),
            (None, None) => Subscript::Range(None, None),
        }
    }
}

impl<'a> Call<'a> {
    pub fn arguments(self) -> impl Iterator<Item = Node<'a>> + Clone {
        self.parentheses.into_iter().flat_map(Node::nodes)
    }

    /// The `,` or `|` after the first argument.
    pub fn first_separator(self) -> Option<Token<'a>> {
        let is_separator =
            |token: &Token| matches!(token.kind, SyntaxKind::Comma | SyntaxKind::Bar);
        self.parentheses?.tokens().nth(1).filter(is_separator)
    }
}

impl<'a> Iterator for Chain<'a> {
    type Item = (Token<'a>, Node<'a>);

    fn next(&mut self) -> Option<Self::Item> {
        let operator =
            self.0.find_map(|child| child.into_token().filter(|token| !token.kind.is_trivia()))?;
        Some((operator, self.0.find_map(|child| child.into_node())?))
    }
}
