//! Stan's customary style: the gaps and groups of each kind of node.

use rowan::NodeOrToken;
use stan_syntax::SyntaxKind::{self, *};
use stan_syntax::view::Node;

use crate::layout::{Gap, Group};
use crate::stream::Stream;

pub fn node<'a>(stream: &mut Stream<'a>, node: Node<'a>) {
    let parent = node.kind();
    let whole = whole_group(parent);
    whole.into_iter().for_each(|group| stream.open(group));
    let (mut previous, mut in_brackets) = (None, false);
    for element in node.elements() {
        let kind = match element {
            NodeOrToken::Token(token) if token.kind.is_trivia() => {
                stream.trivia(token);
                continue;
            }
            NodeOrToken::Token(token) => token.kind,
            // An omitted index leaves only the space between its commas.
            NodeOrToken::Node(child) if child.range().is_empty() => continue,
            NodeOrToken::Node(child) => child.kind(),
        };
        if let Some(previous) = previous {
            // Rows that the author put on lines of their own stay there.
            let is_row = matches!(parent, RowLiteral | ArrayLiteral)
                && matches!(kind, RowLiteral | ArrayLiteral | Transpose)
                && previous == Comma;
            let keeps_line = is_row && stream.starts_line();
            stream.gap(if keeps_line { Gap::Line } else { gap(parent, previous, kind) });
        }
        match element {
            NodeOrToken::Node(child) => inner_node(stream, parent, previous, child),
            // A range's `:` has a space on each side, even where a bound is omitted.
            NodeOrToken::Token(token) if (parent, kind) == (Index, Colon) => {
                stream.gap(Gap::Space);
                stream.token(token);
                stream.gap(Gap::Space);
            }
            NodeOrToken::Token(token) => {
                if kind == RightBrace && has_body(parent) {
                    stream.outdent();
                } else if is_closer(kind) && std::mem::take(&mut in_brackets) {
                    stream.close();
                }
                stream.token(token);
                if kind == LeftBrace && has_body(parent) {
                    stream.indent();
                } else if let (true, Some(group)) = (is_opener(kind), bracket_group(parent)) {
                    stream.open(group);
                    in_brackets = true;
                }
            }
        }
        previous = Some(kind);
    }
    whole.into_iter().for_each(|_| stream.close());
}

fn inner_node<'a>(
    stream: &mut Stream<'a>,
    parent: SyntaxKind,
    previous: Option<SyntaxKind>,
    child: Node<'a>,
) {
    let is_value = parent != Bound && previous.is_some_and(SyntaxKind::is_assignment_operator);
    let is_body = is_bare_body(parent, previous, child.kind());
    if is_value {
        stream.open(Group::Movable);
    } else if is_body {
        stream.indent();
    }
    node(stream, child);
    if is_value || is_body {
        stream.close();
    }
}

fn has_body(kind: SyntaxKind) -> bool {
    kind == BlockStatement || kind.is_program_block()
}

/// Whether this is the statement, without braces, of an `if`, an `else` or a loop.
fn is_bare_body(parent: SyntaxKind, previous: Option<SyntaxKind>, child: SyntaxKind) -> bool {
    matches!(parent, IfStatement | WhileStatement | ForStatement)
        && child.is_statement()
        && child != BlockStatement
        && (previous, child) != (Some(Else), IfStatement)
}

fn is_opener(kind: SyntaxKind) -> bool {
    matches!(kind, LeftParen | LeftBracket | LeftBrace | Less)
}

fn is_closer(kind: SyntaxKind) -> bool {
    matches!(kind, RightParen | RightBracket | RightBrace | Greater)
}

fn whole_group(kind: SyntaxKind) -> Option<Group> {
    match kind {
        Binary => Some(Group::Aligned),
        Conditional => Some(Group::Stacked),
        Declaration | Assignment | Increment | CallStatement | TildeStatement
        | MessageStatement | ReturnStatement => Some(Group::Indented),
        _ => None,
    }
}

/// The group of what stands between a node's brackets.
fn bracket_group(kind: SyntaxKind) -> Option<Group> {
    match kind {
        Arguments | ParameterList => Some(Group::Movable),
        Sizes | Indexed | Constraints | Truncation | TupleType | Parenthesized | ArrayLiteral
        | RowLiteral | TupleLiteral | IfStatement | WhileStatement | ForStatement => {
            Some(Group::Aligned)
        }
        _ => None,
    }
}

/// The gap between two neighbouring children.
fn gap(parent: SyntaxKind, left: SyntaxKind, right: SyntaxKind) -> Gap {
    match (parent, left, right) {
        (Root, ..) => Gap::Line,
        _ if has_body(parent) && left != Keyword => Gap::Line,
        _ if is_bare_body(parent, Some(left), right) => Gap::Line,
        (IfStatement, _, Else) if left != BlockStatement => Gap::Line,
        (IfStatement | WhileStatement | ForStatement, _, LeftParen) => Gap::Space,

        (Binary, ..) if right < Root => Gap::Wrap,
        (Binary, ..) => Gap::Space,
        (Conditional, _, Question | Colon) => Gap::Wrap,
        // `1 .2` must not become one number.
        (Member, Literal, _) => Gap::Space,
        (Prefix | Transpose | Member | Call | Bound | BasicType | OldArrayType, ..) => Gap::Nothing,

        (Sizes, Comma, Comma | RightBracket) => Gap::Nothing,
        (Indexed | Truncation, LeftBracket | Comma, Comma) => Gap::Space,
        (Indexed | Truncation, Comma, RightBracket) | (_, Bar, RightParen) => Gap::Space,

        (_, _, Comma | Semicolon | LeftParen | LeftBracket | Arguments | ParameterList | Sizes) => {
            Gap::Nothing
        }
        _ if is_opener(left) || is_closer(right) => Gap::Nothing,
        (_, Comma | Bar, _) => Gap::Wrap,
        _ => Gap::Space,
    }
}
