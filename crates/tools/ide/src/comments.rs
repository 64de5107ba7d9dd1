//! The comments that describe a declaration or a function.

use stan_diagnostics::TextRange;
use stan_syntax::SyntaxKind;
use stan_syntax::view::{Node, Token};

use crate::cursor::for_each_token;
use crate::markdown::escape;

/// As Markdown: the comments on the lines just above `item`, and the one after it on its line.
pub(crate) fn description(parent: Node, item: Node) -> Option<String> {
    let range = item.range();
    let before = parent.nodes().take_while(|node| node.range().end() <= range.start()).last();
    let after = parent.nodes().find(|node| node.range().start() >= range.end());
    let start = before.map_or(parent.range().start(), |node| node.range().end());
    let end = after.map_or(parent.range().end(), |node| node.range().start());
    let tokens = |start, end| {
        let mut tokens = Vec::new();
        for_each_token(parent, TextRange::new(start, end), &mut |token| tokens.push(token));
        tokens
    };
    let line_breaks = |token: &Token| match token.kind {
        SyntaxKind::Whitespace => token.text.matches('\n').count(),
        _ => 0,
    };

    let leading = tokens(start, range.start());
    // What ends the line before belongs to that line's code.
    let skipped = match start == 0.into() && parent.kind() == SyntaxKind::Root {
        true => 0,
        false => leading.iter().take_while(|token| line_breaks(token) == 0).count(),
    };
    let is_attached = |token: &&Token| {
        token.kind.is_comment() || line_breaks(token) < 2 && token.kind == SyntaxKind::Whitespace
    };
    let above =
        &leading[leading.len() - leading[skipped..].iter().rev().take_while(is_attached).count()..];
    let trailing = tokens(range.end(), end);
    let beside = trailing.iter().take_while(|token| line_breaks(token) == 0);

    let comments = above.iter().chain(beside).filter(|token| token.kind.is_comment());
    let mut text = String::new();
    for line in comments.flat_map(|comment| comment.text.trim_end_matches("*/").lines()) {
        let line = line.trim().trim_start_matches(['/', '*', '#']).trim();
        // Each `@param` and `@return` is a paragraph.
        text += if line.starts_with('@') { "\n\n" } else { "\n" };
        text += &escape(line);
    }
    Some(text.trim().to_owned()).filter(|text| !text.is_empty())
}
