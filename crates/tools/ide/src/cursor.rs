//! What surrounds a place in the syntax tree, in code that may be half typed.

use rowan::NodeOrToken;
use stan_diagnostics::{TextRange, TextSize};
use stan_syntax::SyntaxKind::{self, *};
use stan_syntax::view::{Node, Token};

pub(crate) fn has_body(kind: SyntaxKind) -> bool {
    kind == BlockStatement || kind.is_program_block()
}

fn is_finished(node: Node) -> bool {
    match node.elements().last() {
        Some(NodeOrToken::Token(last)) => match node.kind() {
            Arguments | ParameterList => last.kind == RightParen,
            Sizes => last.kind == RightBracket,
            Constraints => last.kind == Greater,
            kind if has_body(kind) => last.kind == RightBrace,
            _ => matches!(last.kind, Semicolon | RightBrace),
        },
        Some(NodeOrToken::Node(last)) => !has_body(node.kind()) && is_finished(last),
        None => false,
    }
}

fn last_starting_before(node: Node, offset: TextSize) -> Option<Node> {
    let started = node.nodes().take_while(|child| child.range().start() < offset);
    started.filter(|child| !child.range().is_empty()).last()
}

/// The nodes around a cursor, from the root inwards. One that lacks its end reaches the cursor.
pub(crate) fn around(root: Node, offset: TextSize) -> Vec<Node> {
    let inner = |&node: &_| {
        last_starting_before(node, offset)
            .filter(|&child| offset < child.range().end() || !is_finished(child))
    };
    std::iter::successors(Some(root), inner).collect()
}

/// The nodes that hold the character at an offset, from the root inwards.
pub(crate) fn covering<'a>(root: Node<'a>, offset: TextSize) -> Vec<Node<'a>> {
    let inner = |node: &Node<'a>| node.nodes().find(|child| child.range().contains(offset));
    std::iter::successors(Some(root), inner).collect()
}

/// Visits the tokens that overlap a range, trivia included.
pub(crate) fn for_each_token<'a>(
    node: Node<'a>,
    range: TextRange,
    visit: &mut impl FnMut(Token<'a>),
) {
    let overlaps = |other: TextRange| other.start() < range.end() && range.start() < other.end();
    for element in node.elements() {
        match element {
            NodeOrToken::Node(child) if overlaps(child.range()) => {
                for_each_token(child, range, visit)
            }
            NodeOrToken::Token(token) if overlaps(token.range) => visit(token),
            _ => {}
        }
    }
}

/// The tokens, trivia included, from the start of the latest statement up to a cursor.
pub(crate) fn tokens_before(root: Node, offset: TextSize) -> Vec<Token> {
    let latest = std::iter::successors(Some(root), |&node| last_starting_before(node, offset));
    let is_item = |kind: SyntaxKind| kind.is_statement() || kind == Function || has_body(kind);
    let item = latest.filter(|node| is_item(node.kind())).last().unwrap_or(root);
    let mut tokens = Vec::new();
    let range = TextRange::new(item.range().start(), offset);
    for_each_token(root, range, &mut |token| tokens.push(token));
    tokens
}

/// A node's text on one line, without comments.
pub(crate) fn one_line(node: Node) -> String {
    let mut text = String::new();
    for_each_token(node, node.range(), &mut |token| {
        if !token.kind.is_trivia() {
            text += token.text;
        } else if !text.ends_with([' ', '(']) {
            text.push(' ');
        }
    });
    text
}
