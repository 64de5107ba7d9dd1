//! Views of statements, types and functions.

use super::{Call, Node, Nodes, Token};
use crate::SyntaxKind;

pub enum Statement<'a> {
    /// The type, and the `Declarator` nodes.
    Declaration(Node<'a>, Nodes<'a>),
    Assignment {
        place: Node<'a>,
        operator: Token<'a>,
        value: Node<'a>,
    },
    /// `target` or `jacobian`, and what is added to it.
    Increment(Token<'a>, Node<'a>),
    Call(Node<'a>),
    Tilde {
        outcome: Node<'a>,
        distribution: Option<Call<'a>>,
        truncation: Option<Node<'a>>,
    },
    /// `print`, `reject` or `fatal_error`, and its arguments.
    Message(Token<'a>, Nodes<'a>),
    If {
        condition: Node<'a>,
        then: Node<'a>,
        otherwise: Option<Node<'a>>,
    },
    While {
        condition: Node<'a>,
        body: Node<'a>,
    },
    /// Without `to`, the loop is over the elements of `from`.
    For {
        variable: Option<Token<'a>>,
        from: Node<'a>,
        to: Option<Node<'a>>,
        body: Node<'a>,
    },
    Block(Nodes<'a>),
    Profile {
        name: Option<Token<'a>>,
        body: Node<'a>,
    },
    Return(Option<Node<'a>>),
    /// `break` or `continue`.
    Jump(Token<'a>),
    Empty,
}

pub struct Declarator<'a> {
    pub name: Token<'a>,
    /// The removed syntax's `Sizes`.
    pub array_sizes: Option<Node<'a>>,
    pub value: Option<Node<'a>>,
}

pub enum TypeView<'a> {
    Basic {
        name: Token<'a>,
        constraints: Option<Node<'a>>,
        sizes: Option<Node<'a>>,
    },
    /// In today's syntax or the removed one.
    Array {
        sizes: Node<'a>,
        element: Node<'a>,
    },
    Tuple(Nodes<'a>),
}

#[derive(Clone, Copy)]
pub struct Function<'a> {
    pub result: Node<'a>,
    pub name: Token<'a>,
    /// The `ParameterList`.
    pub parameters: Option<Node<'a>>,
    pub body: Option<Node<'a>>,
}

pub struct Parameter<'a> {
    pub is_data: bool,
    pub ty: Node<'a>,
    pub name: Option<Token<'a>>,
}

impl<'a> Node<'a> {
    /// None where the statement is missing.
    pub fn statement(self) -> Option<Statement<'a>> {
        let mut nodes = self.nodes();
        let first_token = || self.tokens().next();
        Some(match self.kind() {
            SyntaxKind::Declaration => Statement::Declaration(nodes.next()?, nodes),
            SyntaxKind::Assignment => Statement::Assignment {
                place: nodes.next()?,
                operator: first_token()?,
                value: nodes.next()?,
            },
            SyntaxKind::Increment => Statement::Increment(first_token()?, nodes.next()?),
            SyntaxKind::CallStatement => Statement::Call(nodes.next()?),
            SyntaxKind::TildeStatement => Statement::Tilde {
                outcome: nodes.next()?,
                distribution: nodes.next()?.call(),
                truncation: nodes.next(),
            },
            SyntaxKind::MessageStatement => {
                Statement::Message(first_token()?, nodes.next()?.nodes())
            }
            SyntaxKind::IfStatement => Statement::If {
                condition: nodes.next()?,
                then: nodes.next()?,
                otherwise: nodes.next(),
            },
            SyntaxKind::WhileStatement => {
                Statement::While { condition: nodes.next()?, body: nodes.next()? }
            }
            SyntaxKind::ForStatement => Statement::For {
                variable: self.token(SyntaxKind::Ident),
                from: nodes.next()?,
                to: self.token(SyntaxKind::Colon).and_then(|_| nodes.next()),
                body: nodes.next()?,
            },
            SyntaxKind::BlockStatement => Statement::Block(nodes),
            SyntaxKind::ProfileStatement => {
                Statement::Profile { name: self.token(SyntaxKind::Text), body: nodes.next()? }
            }
            SyntaxKind::ReturnStatement => Statement::Return(nodes.next()),
            SyntaxKind::JumpStatement => Statement::Jump(first_token()?),
            SyntaxKind::EmptyStatement => Statement::Empty,
            _ => return None,
        })
    }

    pub fn declarator(self) -> Option<Declarator<'a>> {
        Some(Declarator {
            name: self.token(SyntaxKind::Ident)?,
            array_sizes: self.node(SyntaxKind::Sizes),
            value: self.nodes().find(|node| node.kind() != SyntaxKind::Sizes),
        })
    }

    /// None where the type is missing.
    pub fn type_view(self) -> Option<TypeView<'a>> {
        let mut nodes = self.nodes();
        Some(match self.kind() {
            SyntaxKind::BasicType => TypeView::Basic {
                name: self.tokens().next()?,
                constraints: self.node(SyntaxKind::Constraints),
                sizes: self.node(SyntaxKind::Sizes),
            },
            SyntaxKind::ArrayType => {
                TypeView::Array { sizes: nodes.next()?, element: nodes.next()? }
            }
            SyntaxKind::OldArrayType => {
                TypeView::Array { element: nodes.next()?, sizes: nodes.next()? }
            }
            SyntaxKind::TupleType => TypeView::Tuple(nodes),
            _ => return None,
        })
    }

    /// The number of dimensions in a `Sizes` node.
    pub fn dimensions(self) -> usize {
        1 + self.tokens().filter(|token| token.kind == SyntaxKind::Comma).count()
    }

    /// The keywords and values of a `Constraints` node.
    pub fn bounds(self) -> impl Iterator<Item = (Token<'a>, Node<'a>)> {
        self.nodes().filter_map(|bound| Some((bound.tokens().next()?, bound.nodes().next()?)))
    }

    /// The lower and upper bounds of a `Truncation` node.
    pub fn truncation(self) -> (Option<Node<'a>>, Option<Node<'a>>) {
        self.token(SyntaxKind::Comma)
            .map_or((self.nodes().next(), None), |comma| self.around(comma))
    }

    /// None where the function has no name.
    pub fn function(self) -> Option<Function<'a>> {
        Some(Function {
            result: self.nodes().next()?,
            name: self.token(SyntaxKind::Ident)?,
            parameters: self.node(SyntaxKind::ParameterList),
            body: self.node(SyntaxKind::BlockStatement),
        })
    }
}

impl<'a> Function<'a> {
    pub fn parameters(&self) -> impl Iterator<Item = Parameter<'a>> + use<'a> {
        self.parameters.into_iter().flat_map(Node::nodes).filter_map(|node| {
            Some(Parameter {
                is_data: node.token(SyntaxKind::Keyword).is_some(),
                ty: node.nodes().next()?,
                name: node.token(SyntaxKind::Ident),
            })
        })
    }
}
