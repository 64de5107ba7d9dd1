//! Finding where parsing can resume after a mistake, and guessing what was meant.

use stan_diagnostics::{Diagnostic, Fix, TextRange};

use super::Parser;
use crate::SyntaxKind::{self, *};
use crate::codes::MISSING_SEMICOLON;

/// How far a guess looks ahead, in tokens, so that guessing stays linear.
const LOOKAHEAD: usize = 256;

impl Parser<'_> {
    /// Runs the parser of a statement or a header, which gets one error of its own.
    pub(super) fn independently(&mut self, parse: impl FnOnce(&mut Self)) {
        let first = self.position;
        (self.failed, self.open_literals) = (false, 0);
        parse(self);
        // Whatever went wrong, the parser must move on.
        self.skip_to(first + 1);
        if std::mem::take(&mut self.failed) {
            self.mark_damaged(first);
        }
    }

    /// Marks the statement that began at a token as misread, so that later checks report nothing
    /// that follows from it or from the names in it.
    pub(super) fn mark_damaged(&mut self, first: usize) {
        self.recovery.damaged.insert(self.token(first).range.start());
        if !self.recovery.past_limit {
            (first..self.position).for_each(|index| self.lose_name(index));
        }
    }

    fn lose_name(&mut self, index: usize) {
        let token = self.token(index);
        if token.kind == Ident {
            self.recovery.lost_names.insert(self.slice(token.range).to_owned());
        }
    }

    pub(super) fn skip_until(&mut self, mut stop: impl FnMut(&mut Self) -> bool) {
        let mut mark = None;
        while !self.at(End) && !stop(self) {
            if mark.is_none() {
                mark = Some(self.start());
            }
            self.lose_name(self.position);
            self.bump();
        }
        if let Some(mark) = mark {
            self.finish(mark, Skipped);
        }
    }

    pub(super) fn skip_to(&mut self, end: usize) {
        self.skip_until(|parser| parser.position >= end);
    }

    /// Takes a statement's `;`, or whatever is left of the statement.
    pub(super) fn end_statement(&mut self) {
        if self.eat(Semicolon) {
            return;
        }
        let next_has_begun = self.at(RightBrace)
            || self.at_statement_keyword()
            || self.current().starts_line && (self.at(End) || self.at_expression());
        if next_has_begun && !self.failed {
            let last = self.previous().range;
            let message = format!("a `;` is missing after `{}`", self.slice(last));
            let edits = vec![self.edit(TextRange::empty(last.end()), ";")];
            self.report(
                Diagnostic::error(&MISSING_SEMICOLON, self.span(last), message)
                    .with_help("every declaration and statement ends with `;`")
                    .with_fix(Fix { title: "Add `;`".to_owned(), edits, keeps_meaning: false }),
            );
            return;
        }
        self.expected("`;`");
        self.skip_rest_of_statement();
    }

    pub(super) fn skip_rest_of_statement(&mut self) {
        self.skip_until(|parser| match parser.kind() {
            Semicolon => true,
            LeftBrace if parser.nth(1).starts_line => true,
            LeftBrace => {
                parser.open_literals += 1;
                false
            }
            RightBrace if parser.open_literals == 0 => true,
            RightBrace => {
                parser.open_literals -= 1;
                false
            }
            _ => parser.current().starts_line && parser.line_starts_statement(),
        });
        self.eat(Semicolon);
    }

    fn at_statement_keyword(&self) -> bool {
        self.kind().is_keyword() && !self.at(In)
    }

    /// Whether this line starts afresh, rather than going on with the line before.
    pub(super) fn line_starts_statement(&self) -> bool {
        let after_name = self.position + 1;
        let end = match self.token(after_name).kind {
            LeftParen => {
                self.closer(after_name, RightParen).map_or(after_name, |closer| closer + 1)
            }
            _ => self.after_brackets(after_name),
        };
        let next = self.token(end).kind;
        self.at_statement_keyword()
            || self.block_header().is_some()
            || self.at(Ident) && (next == Tilde || next.is_assignment_operator())
    }

    /// The index of the token that closes the bracket at an index, if it is near.
    pub(super) fn closer(&self, opener: usize, close: SyntaxKind) -> Option<usize> {
        let open = self.token(opener).kind;
        let mut depth = 0;
        for (index, token) in self.tokens.iter().enumerate().skip(opener).take(LOOKAHEAD) {
            depth += i32::from(token.kind == open) - i32::from(token.kind == close);
            if depth == 0 {
                return Some(index);
            }
        }
        None
    }

    /// The index after any `[…]` at an index.
    pub(super) fn after_brackets(&self, index: usize) -> usize {
        match self.token(index).kind {
            LeftBracket => self.closer(index, RightBracket).map_or(index, |closer| closer + 1),
            _ => index,
        }
    }

    /// Takes the `)` of a header whose `(` is at an index, or whatever is left of the header.
    pub(super) fn end_header(&mut self, opener: usize, wanted: &str) {
        let was_opened = self.token(opener).kind == LeftParen;
        if !self.failed && self.expect(RightParen, wanted) {
            return;
        }
        let has_no_brace = |&closer: &usize| {
            self.tokens[opener..closer]
                .iter()
                .all(|token| !matches!(token.kind, LeftBrace | RightBrace))
        };
        match self.closer(opener, RightParen).filter(has_no_brace) {
            Some(closer) if was_opened => self.skip_to(closer + 1),
            _ => self.skip_until(|parser| {
                parser.current().starts_line
                    || matches!(parser.kind(), LeftBrace | RightBrace | Semicolon)
            }),
        }
    }

    /// Advice where the unexpected token shows a habit from another language.
    pub(super) fn habit(&self) -> Option<&'static str> {
        let (before, next) = (self.previous().kind, self.nth(1).kind);
        let two_before = self.token(self.position.saturating_sub(2)).kind;
        Some(match self.kind() {
            Equal if matches!(before, Percent | Caret) => "write it out in full, as in `x = x ^ 2`",
            Equal if before == Ident || before == RightBracket => {
                "compare with `==`; `=` only assigns, in a statement of its own"
            }
            Colon => "a range such as `1:N` can only stand in an index or a `for` loop",
            Bar => "`||` means \"or\"; `|` only follows the first argument of a density",
            Apostrophe if before == LeftParen || before == Comma => "text goes in double quotes",
            Ident if matches!(self.text(), "T" | "I") && next == LeftParen => {
                "truncate with square brackets, as in `T[0, ]`"
            }
            Ident if matches!(self.text(), "and" | "or") => {
                "write `&&` for \"and\", `||` for \"or\""
            }
            Ident if self.text() == "L" && before == Int => "an integer needs no `L` after it",
            Ident | LeftParen if matches!(before, Int | Real) && !self.current().starts_line => {
                "to multiply, write `*`"
            }
            Semicolon | RightParen if before == two_before && matches!(before, Plus | Minus) => {
                "Stan has no `++` or `--`: write `n += 1`"
            }
            RightParen | RightBrace | RightBracket if before == Comma => "remove the last comma",
            If => "to choose between two values, write `condition ? a : b`",
            _ => return None,
        })
    }
}
