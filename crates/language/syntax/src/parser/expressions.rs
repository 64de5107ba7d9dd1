//! Expressions.

use super::{Parser, SPLIT_IT};
use crate::MAX_CHAINED_OPERATIONS;
use crate::SyntaxKind::{self, *};
use crate::builder::Mark;

const SUM: u8 = 5;

/// How tightly an operator that groups from the left binds; 0 for other tokens.
fn precedence(kind: SyntaxKind) -> u8 {
    match kind {
        OrOr => 1,
        AndAnd => 2,
        EqualEqual | BangEqual => 3,
        Less | LessEqual | Greater | GreaterEqual => 4,
        Plus | Minus => SUM,
        Star | Slash | Percent | DotStar | DotSlash => 6,
        Backslash | IntSlash => 7,
        _ => 0,
    }
}

impl Parser<'_> {
    pub(super) fn at_expression(&self) -> bool {
        match self.kind() {
            Ident | Int | Real | DotNumber | Imaginary | Text => true,
            LeftParen | LeftBracket | LeftBrace | Minus | Plus | Bang => true,
            kind => kind.is_keyword() && self.keyword_names.contains(self.text()),
        }
    }

    /// Starts a node at a value. Where there is none, or the line has been left unfinished and
    /// the next statement begins, it adds a `Missing` one.
    fn start_value(&mut self) -> Option<Mark> {
        if self.at_expression()
            && !(self.current().starts_line && self.at(Ident) && self.is_abandoned())
        {
            return Some(self.start());
        }
        self.missing("a value");
        None
    }

    fn is_abandoned(&self) -> bool {
        let previous = self.previous().kind;
        let wants_value = precedence(previous) > 0
            || previous.is_assignment_operator()
            || matches!(previous, Comma | LeftParen | LeftBracket | Bar);
        wants_value && !self.on_left_side && self.line_starts_statement()
    }

    pub(super) fn expression(&mut self) {
        if let Some(mark) = self.start_value() {
            self.operand();
            self.rest_of_expression(mark);
        }
    }

    /// An expression without comparisons, as a bound is.
    pub(super) fn arithmetic(&mut self) {
        self.binary(SUM);
    }

    /// Goes on from the first operand, which starts at the mark.
    pub(super) fn rest_of_expression(&mut self, mark: Mark) {
        self.operators(mark, 1);
        if self.eat(Question) {
            self.nested(Self::expression);
            self.expect(Colon, "`:` and the value for a false condition");
            self.nested(Self::expression);
            self.finish(mark, Conditional);
        }
    }

    fn binary(&mut self, weakest: u8) {
        if let Some(mark) = self.start_value() {
            self.operand();
            self.operators(mark, weakest);
        }
    }

    fn operators(&mut self, mark: Mark, weakest: u8) {
        while precedence(self.kind()) >= weakest {
            let level = precedence(self.kind());
            let mut count = 0;
            while precedence(self.kind()) == level {
                self.bump();
                self.binary(level + 1);
                count += 1;
            }
            if self.builder.node(mark, Binary, count) > MAX_CHAINED_OPERATIONS {
                self.give_up(
                    format!(
                        "this expression is over the limit of {MAX_CHAINED_OPERATIONS} operations \
                     in a row"
                    ),
                    SPLIT_IT,
                );
            }
        }
    }

    /// Everything that binds more tightly than `\`.
    pub(super) fn operand(&mut self) {
        self.nested(|parser| {
            let Some(mark) = parser.start_value() else { return };
            if matches!(parser.kind(), Minus | Plus | Bang) {
                parser.bump();
                parser.operand();
                return parser.finish(mark, Prefix);
            }
            parser.atom(mark);
            parser.postfixes(mark);
            if matches!(parser.kind(), Caret | DotCaret) {
                parser.bump();
                parser.operand();
                parser.finish(mark, Binary);
            }
        });
    }

    fn postfixes(&mut self, mark: Mark) {
        for count in 1.. {
            if self.previous().kind == Apostrophe && matches!(self.kind(), LeftBracket | DotNumber)
            {
                self.report(
                    self.unexpected("an index cannot follow `'`").with_help("write `(x')[i]`"),
                );
            }
            let kind = match self.kind() {
                LeftBracket => Indexed,
                DotNumber => Member,
                Apostrophe => Transpose,
                _ => return,
            };
            self.bump();
            if kind == Indexed {
                self.index();
                while self.eat(Comma) {
                    self.index();
                }
                self.close_list(RightBracket, "`,` or `]`");
            }
            self.finish(mark, kind);
            self.check_nesting(count);
        }
    }

    fn index(&mut self) {
        if !self.at_expression() && !self.at(Colon) {
            return self.empty_node(Index);
        }
        let mark = self.start();
        if !self.at(Colon) {
            self.expression();
        }
        if self.eat(Colon) && self.at_expression() {
            self.expression();
        }
        self.finish(mark, Index);
    }

    pub(super) fn leaf(&mut self, node: SyntaxKind, token: SyntaxKind) {
        self.emit_trivia();
        self.builder.leaf(node, token, self.text());
        self.advance();
    }

    fn atom(&mut self, mark: Mark) {
        let kind = match self.kind() {
            kind @ (Int | Real | DotNumber | Imaginary) => return self.leaf(Literal, kind),
            Text => {
                let message = "text can only be an argument of `print`, `reject` or `fatal_error`";
                self.fail(self.unexpected(message));
                return self.leaf(Literal, Text);
            }
            LeftParen => self.parentheses(),
            LeftBracket => {
                self.bump();
                if !self.at(RightBracket) {
                    self.expression_list();
                }
                self.close_list(RightBracket, "`,` or `]`");
                RowLiteral
            }
            LeftBrace => {
                self.bump();
                self.open_literals += 1;
                self.expression_list();
                self.open_literals -= usize::from(self.close_list(RightBrace, "`,` or `}`"));
                ArrayLiteral
            }
            _ if self.nth(1).kind == LeftParen => {
                self.bump_as(Ident);
                self.arguments(true);
                Call
            }
            _ => return self.leaf(Name, Ident),
        };
        self.finish(mark, kind);
    }

    fn parentheses(&mut self) -> SyntaxKind {
        self.bump();
        self.expression();
        let is_tuple = self.eat(Comma);
        if is_tuple && !self.at(RightParen) {
            self.expression_list();
        }
        self.close_list(RightParen, "`)`");
        if is_tuple { TupleLiteral } else { Parenthesized }
    }

    pub(super) fn arguments(&mut self, allows_bar: bool) {
        let mark = self.start();
        self.bump();
        if !self.at(RightParen) {
            self.expression();
            if self.at(Bar) && !allows_bar {
                self.fail(
                    self.unexpected("the arguments of a `~` statement are separated by commas")
                        .with_help("the value before `~` is not repeated among them"),
                );
            }
            if self.eat(Comma) || self.eat(Bar) && !self.at(RightParen) {
                self.expression_list();
            }
        }
        self.refuse_named_argument();
        self.close_list(RightParen, "`,` or `)`");
        self.finish(mark, Arguments);
    }

    /// Reports the `sd =` of `normal(0, sd = 1)`, once the name has been read as an argument.
    fn refuse_named_argument(&mut self) {
        let (name, before) = (self.previous(), self.token(self.position.saturating_sub(2)));
        if self.at(Equal) && name.kind == Ident && matches!(before.kind, LeftParen | Comma | Bar) {
            let help =
                format!("remove `{} =`, and give the values in order", self.slice(name.range));
            self.fail(
                self.unexpected("Stan takes arguments by position, not by name").with_help(help),
            );
        }
    }

    /// Parses one or more expressions and counts them.
    pub(super) fn expression_list(&mut self) -> usize {
        let mut count = 1;
        self.expression();
        while self.eat(Comma) {
            self.expression();
            count += 1;
        }
        count
    }

    /// Takes a closing bracket, after whatever stands in its way on this line.
    pub(super) fn close_list(&mut self, close: SyntaxKind, wanted: &str) -> bool {
        if self.expect(close, wanted) {
            return true;
        }
        let mut depth = 0;
        for (ahead, token) in self.tokens[self.position..].iter().take(64).enumerate() {
            match token.kind {
                _ if token.starts_line => break,
                kind if kind == close && depth == 0 => {
                    self.skip_to(self.position + ahead);
                    return self.eat(close);
                }
                LeftParen | LeftBracket => depth += 1,
                RightParen | RightBracket if depth > 0 => depth -= 1,
                RightParen | RightBracket | LeftBrace | RightBrace | Semicolon => break,
                _ => {}
            }
        }
        false
    }
}
