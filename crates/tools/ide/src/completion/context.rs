//! What kind of thing can be typed at a cursor.

use stan_diagnostics::TextSize;
use stan_syntax::SyntaxKind::{self, *};
use stan_syntax::view::{Node, Token};
use stan_syntax::{Entry, Parse};

use crate::cursor::{around, has_body, tokens_before};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Expected {
    Block,
    Function,
    /// The start of a declaration where nothing else can stand.
    Declaration,
    Statement,
    /// Of an array's elements or a function's argument.
    Type,
    /// A new name, after its type.
    Name,
    Constraint,
    Distribution,
    Value,
}

pub(super) struct Context<'a> {
    pub expected: Expected,
    pub block: Option<SyntaxKind>,
    /// The name of the function that the cursor is in.
    pub function: Option<&'a str>,
    /// Whether a declaration here is a local one, which has no constraints.
    pub is_local: bool,
}

/// `offset` is the start of the word being typed. `None` in a comment, in text or at a loop's variable.
pub(super) fn context(parse: &Parse, offset: TextSize) -> Option<Context<'_>> {
    let mut tokens = tokens_before(parse.root(), offset);
    let holds_cursor = |token: &Token| match token.kind {
        LineComment | HashComment => true,
        BlockComment | Text => offset < token.range.end(),
        _ => false,
    };
    if tokens.last().is_some_and(holds_cursor) {
        return None;
    }
    tokens.retain(|token| !token.kind.is_trivia());

    let path = around(parse.root(), offset);
    let innermost = |is: fn(SyntaxKind) -> bool| path.iter().rev().find(|node| is(node.kind()));
    let block = match parse.entry {
        // The parser takes stray words after a block's `}` for a part of the block.
        Entry::Program => innermost(SyntaxKind::is_program_block)
            .filter(|block| block.token(RightBrace).is_none_or(|brace| offset < brace.range.end()))
            .map(|block| block.kind()),
        Entry::Functions => Some(FunctionsBlock),
        Entry::Statements => Some(TransformedDataBlock),
    };
    let function = innermost(|kind| kind == Function).and_then(|node| node.function());
    let in_braces = innermost(has_body).is_some_and(|node| node.kind() == BlockStatement);
    let item = match block {
        _ if in_braces => Expected::Statement,
        None => Expected::Block,
        Some(FunctionsBlock) => Expected::Function,
        Some(DataBlock | ParametersBlock) => Expected::Declaration,
        Some(_) => Expected::Statement,
    };
    Some(Context {
        expected: if item == Expected::Block { item } else { expected(item, &tokens, &path)? },
        block,
        function: function.map(|function| function.name.text),
        is_local: in_braces || block == Some(ModelBlock),
    })
}

/// `item` is what can start here, where a statement has ended.
fn expected(item: Expected, tokens: &[Token], path: &[Node]) -> Option<Expected> {
    let is_in = |kind| path.iter().any(|node| node.kind() == kind);
    let kinds: Vec<SyntaxKind> = tokens.iter().map(|token| token.kind).collect();
    let opener = |open, close| {
        let mut depth = 0;
        kinds.iter().rposition(|&kind| {
            depth += i32::from(kind == close) - i32::from(kind == open);
            depth == 0
        })
    };
    let follows = |kind, open, close| {
        opener(open, close).is_some_and(|opener| kinds[..opener].last() == Some(&kind))
    };
    Some(match kinds[..] {
        [.., LeftBrace] if is_in(ArrayLiteral) => Expected::Value,
        [] | [.., Semicolon | LeftBrace | RightBrace | Else] => item,
        [.., Tilde] => Expected::Distribution,
        [.., TypeName, Less] => Expected::Constraint,
        [.., Comma] if is_in(Constraints) && !is_in(Arguments) => Expected::Constraint,
        [.., RightBracket] if follows(Array, LeftBracket, RightBracket) => Expected::Type,
        [.., RightParen]
            if [If, While, For].iter().any(|&word| follows(word, LeftParen, RightParen)) =>
        {
            item
        }
        [.., LeftParen | Comma | Keyword] if is_in(ParameterList) => Expected::Type,
        [.., LeftParen | Comma] if is_in(TupleType) && !is_in(Sizes) => Expected::Type,
        [.., For, LeftParen] | [.., Void | Ident] => return None,
        [.., TypeName | RightBracket | RightParen] => Expected::Name,
        [.., Greater] if tokens_end_a_type(&kinds) => Expected::Name,
        _ if item == Expected::Function => return None,
        _ => Expected::Value,
    })
}

/// Whether the last token, a `>`, closes a type's constraints.
fn tokens_end_a_type(kinds: &[SyntaxKind]) -> bool {
    let before = &kinds[..kinds.len() - 1];
    let opener = before.iter().rposition(|&kind| matches!(kind, Less | Greater));
    opener.is_some_and(|opener| before[..=opener].ends_with(&[TypeName, Less]))
}
