//! A file's outline, folds and nested selections, from its syntax alone.

use stan_diagnostics::{TextRange, TextSize};
use stan_syntax::view::Node;
use stan_syntax::{BLOCKS, Parse, SyntaxKind};

use crate::cursor::{covering, for_each_token, has_body, one_line};
use crate::scope::bindings;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Outline {
    pub name: String,
    pub kind: OutlineKind,
    /// A variable's type or a function's signature.
    pub detail: Option<String>,
    pub range: TextRange,
    pub name_range: TextRange,
    pub children: Vec<Outline>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OutlineKind {
    Block,
    Function,
    Variable,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fold {
    /// From `{` to `}`, or over a run of comments.
    pub range: TextRange,
    pub is_comment: bool,
}

/// The blocks, with their functions and top-level variables. `parse` is of one file alone.
pub fn outline(parse: &Parse) -> Vec<Outline> {
    items(parse.root())
}

fn items(parent: Node) -> Vec<Outline> {
    let mut found = Vec::new();
    for node in parent.nodes() {
        let item = |name: &str, kind, detail, name_range| {
            let (name, range) = (name.to_owned(), node.range());
            Outline { name, kind, detail, range, name_range, children: Vec::new() }
        };
        if let Some((name, _)) = BLOCKS.iter().find(|(_, kind)| *kind == node.kind()) {
            let block = item(name, OutlineKind::Block, None, block_header(node));
            found.push(Outline { children: items(node), ..block });
        } else if node.kind() == SyntaxKind::Declaration {
            found.extend(bindings(node).map(|variable| {
                let name = variable.name;
                item(name.text, OutlineKind::Variable, variable.type_text(), name.range)
            }));
        } else if let (SyntaxKind::Function, Some(function)) = (node.kind(), node.function()) {
            let parameters = function.parameters.map(one_line).unwrap_or_default();
            let detail = format!("{parameters} → {}", one_line(function.result));
            let name = function.name;
            found.push(item(name.text, OutlineKind::Function, Some(detail), name.range));
        }
    }
    found
}

/// The words of a block's name.
pub(crate) fn block_header(block: Node) -> TextRange {
    let words = block.tokens().take_while(|token| token.kind == SyntaxKind::Keyword);
    words.fold(TextRange::empty(block.range().start()), |range, word| range.cover(word.range))
}

/// Those on one line are included. `parse` is of one file alone.
pub fn folds(parse: &Parse) -> Vec<Fold> {
    let mut folds = Vec::new();
    let mut pending = vec![parse.root()];
    while let Some(node) = pending.pop() {
        if has_body(node.kind()) {
            let start = node.token(SyntaxKind::LeftBrace).map_or(node.range(), |brace| brace.range);
            folds.push(Fold { range: start.cover_offset(node.range().end()), is_comment: false });
        }
        pending.extend(node.nodes());
    }
    let (mut starts_line, mut continues_run) = (true, false);
    for_each_token(parse.root(), parse.root().range(), &mut |token| {
        if token.kind == SyntaxKind::Whitespace {
            let line_breaks = token.text.matches('\n').count();
            starts_line |= line_breaks > 0;
            continues_run &= line_breaks < 2;
            return;
        }
        let is_in_run = std::mem::take(&mut starts_line) && token.kind.is_comment();
        match folds.last_mut() {
            Some(run) if is_in_run && continues_run => run.range = run.range.cover(token.range),
            _ if is_in_run => folds.push(Fold { range: token.range, is_comment: true }),
            _ => {}
        }
        continues_run = is_in_run;
    });
    folds.sort_by_key(|fold| fold.range.start());
    folds
}

/// Ever smaller ranges around an offset, from the whole file to a token.
pub fn selections(parse: &Parse, offset: TextSize) -> Vec<TextRange> {
    let nodes = covering(parse.root(), offset);
    let token =
        nodes.last().and_then(|node| node.tokens().find(|token| token.range.contains(offset)));
    let mut ranges: Vec<TextRange> = nodes.iter().map(|node| node.range()).collect();
    ranges.extend(token.map(|token| token.range));
    ranges.dedup();
    ranges
}
