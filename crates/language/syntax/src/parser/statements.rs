//! Statements.

use stan_diagnostics::{Diagnostic, Fix};

use super::{Parser, Place};
use crate::SyntaxKind::{self, *};
use crate::codes::{OLD_ASSIGNMENT, UNEXPECTED_TOKEN};

impl Parser<'_> {
    /// Takes at least one token, unless the source has ended.
    pub(super) fn statement(&mut self, place: Place) {
        self.nested(|parser| match parser.kind() {
            _ if parser.keyword_names.contains(parser.text()) && parser.nth(1).kind == Equal => {
                parser.independently(Self::expression_statement)
            }
            If => parser.if_statement(),
            While => parser.while_statement(),
            For => parser.for_statement(),
            LeftBrace if !parser.at_array_outcome() => parser.braces(),
            Ident if parser.text() == "profile" && parser.nth(1).kind == LeftParen => {
                parser.profile()
            }
            Else => {
                parser.report(parser.unexpected("this `else` has no `if`").with_help(
                    "an `if` covers one statement: put braces around several, and no `;` after `}`",
                ));
                parser.skip_to(parser.position + 1);
            }
            _ => parser.independently(|parser| parser.simple_statement(place)),
        });
    }

    /// Whether a `{` starts `{a, b} ~ …` rather than a block.
    fn at_array_outcome(&self) -> bool {
        let mut depth = 0;
        for (ahead, token) in self.tokens[self.position..].iter().enumerate() {
            match token.kind {
                LeftBrace if depth > 16 || self.nth(ahead + 1).kind == RightBrace => return false,
                LeftBrace => depth += 1,
                RightBrace if depth == 1 => {
                    let follower = self.after_brackets(self.position + ahead + 1);
                    return self.token(follower).kind == Tilde;
                }
                RightBrace => depth -= 1,
                kind if kind == Semicolon || kind.is_keyword() || kind.is_assignment_operator() => {
                    break;
                }
                _ => {}
            }
        }
        false
    }

    pub(super) fn at_end_of_statements(&self) -> bool {
        matches!(self.kind(), RightBrace | End)
            || self.block_header().is_some()
            || self.in_functions && self.at_function()
    }

    pub(super) fn braces(&mut self) {
        let (mark, opener) = (self.start(), self.position);
        self.eat(LeftBrace);
        while !self.at_end_of_statements() {
            self.statement(Place::Local);
        }
        self.close_brace(opener);
        self.finish(mark, BlockStatement);
    }

    /// Parses a header such as `if (…)`, and notes whether a statement follows.
    fn header(&mut self, inside: impl FnOnce(&mut Self)) {
        self.independently(|parser| {
            parser.bump_as(if parser.at(Ident) { Keyword } else { parser.kind() });
            let opener = parser.position;
            parser.expect(LeftParen, "`(`");
            inside(parser);
            parser.end_header(opener, "`)`");
            if parser.at_end_of_statements() || parser.at(Else) {
                parser.expected("a statement");
            }
        });
    }

    fn body(&mut self) {
        if self.at_end_of_statements() || self.at(Else) {
            self.empty_node(Missing);
        } else {
            self.statement(Place::Local);
        }
    }

    fn if_statement(&mut self) {
        let mark = self.start();
        self.header(Self::expression);
        self.body();
        if self.eat(Else) {
            if self.at_end_of_statements() || self.at(Else) {
                self.expected("a statement");
                self.failed = false;
            }
            self.body();
        } else if self.at_elif() {
            let edits = vec![self.edit(self.current().range, "else if")];
            let fix = Fix { title: "Write `else if`".to_owned(), edits, keeps_meaning: false };
            let error = self.unexpected(format!("Stan has no `{}`", self.text()));
            self.report(error.with_help("write `else if`").with_fix(fix));
            self.nested(Self::if_statement);
        }
        self.finish(mark, IfStatement);
    }

    /// Whether this is another language's `else if`, and not the call of a function of that name.
    fn at_elif(&self) -> bool {
        let starts_body = |kind: SyntaxKind| matches!(kind, LeftBrace | Ident) || kind.is_keyword();
        self.at(Ident)
            && matches!(self.text(), "elif" | "elseif" | "elsif")
            && self.nth(1).kind == LeftParen
            && (self.closer(self.position + 1, RightParen))
                .is_some_and(|closer| starts_body(self.token(closer + 1).kind))
    }

    fn while_statement(&mut self) {
        let mark = self.start();
        self.header(Self::expression);
        self.body();
        self.finish(mark, WhileStatement);
    }

    fn for_statement(&mut self) {
        let mark = self.start();
        self.header(|parser| {
            if parser.at(TypeName) && parser.nth(1).kind == Ident {
                parser.fail(
                    parser.unexpected("a loop's variable has no type: write `for (i in 1:N)`"),
                );
                parser.skip_to(parser.position + 1);
            }
            let is_named = parser.new_name("a name for the loop's variable");
            parser.recovery.nameless_declarations += usize::from(!is_named);
            if !parser.eat(In) {
                parser.fail(parser.unexpected("a loop is written `for (i in 1:N)`"));
                parser.eat(Equal);
            }
            parser.expression();
            if parser.eat(Colon) {
                parser.expression();
            }
        });
        self.body();
        self.finish(mark, ForStatement);
    }

    fn profile(&mut self) {
        let mark = self.start();
        self.header(|parser| {
            parser.expect(Text, "a name in quotes");
            if parser.at(RightParen) && parser.nth(1).kind != LeftBrace {
                let message = "the statements of a `profile` go in braces";
                parser.fail(Diagnostic::error(
                    &UNEXPECTED_TOKEN,
                    parser.span(parser.nth(1).range),
                    message,
                ));
            }
        });
        self.body();
        self.finish(mark, ProfileStatement);
    }

    fn simple_statement(&mut self, place: Place) {
        if self.at_declaration() {
            return self.declaration(place);
        }
        let mark = self.start();
        let kind = match (self.kind(), self.nth(1).kind) {
            (Semicolon, _) => EmptyStatement,
            (Break | Continue, _) => {
                self.bump();
                JumpStatement
            }
            (Return, _) => {
                self.bump();
                if !self.at(Semicolon) {
                    self.expression();
                }
                ReturnStatement
            }
            (Ident, PlusEqual) if matches!(self.text(), "target" | "jacobian") => {
                self.bump_as(Keyword);
                self.bump();
                self.expression();
                Increment
            }
            (Ident, LeftParen) if matches!(self.text(), "print" | "reject" | "fatal_error") => {
                self.bump_as(Keyword);
                self.message_arguments();
                MessageStatement
            }
            _ if self.at_expression() => return self.expression_statement(),
            (End, _) => return,
            _ => {
                if self.at(Unknown) {
                    self.expected("a statement");
                }
                self.fail(
                    self.unexpected(format!("a statement cannot start with `{}`", self.text())),
                );
                self.skip_to(self.position + 1);
                return self.skip_rest_of_statement();
            }
        };
        self.end_statement();
        self.finish(mark, kind);
    }

    fn expression_statement(&mut self) {
        let (mark, first) = (self.start(), self.position);
        self.on_left_side = true;
        self.operand();
        if !self.at_left_arrow() {
            self.rest_of_expression(mark);
        }
        self.on_left_side = false;
        let is_call = self.token(first + 1).kind == LeftParen && self.previous().kind == RightParen;
        let kind = if self.kind().is_assignment_operator() || self.at_left_arrow() {
            self.assignment_operator();
            self.expression();
            Assignment
        } else if self.eat(Tilde) {
            self.distribution();
            TildeStatement
        } else {
            if !is_call {
                self.expected("`=` or `~`");
            }
            CallStatement
        };
        self.end_statement();
        self.finish(mark, kind);
    }

    /// Whether `<-` assigns here. In `a<-b ~ …` it compares.
    pub(super) fn at_left_arrow(&self) -> bool {
        let rest = self.tokens[self.position..].iter().skip(1);
        self.at(Less)
            && self.slice(self.nth(1).range) == "-"
            && self.nth(1).raw == self.current().raw + 1
            && rest
                .take_while(|token| token.kind != Semicolon && !token.starts_line)
                .take(256)
                .all(|token| token.kind != Tilde)
    }

    pub(super) fn assignment_operator(&mut self) {
        if !self.at(Less) {
            return self.bump();
        }
        let range = self.current().range.cover(self.nth(1).range);
        // `lp__ <- lp__ + …` is reported as a whole, with another repair.
        if self.slice(self.previous().range) != "lp__" {
            let message = "Stan has rejected assignment with `<-` since 2.33";
            let edits = vec![self.edit(range, "=")];
            self.report(
                Diagnostic::warning(&OLD_ASSIGNMENT, self.span(range), message)
                    .with_help("write `=`")
                    .with_fix(Fix {
                        title: "Assign with `=`".to_owned(),
                        edits,
                        keeps_meaning: true,
                    }),
            );
        }
        self.emit_trivia();
        self.builder.token(LeftArrow, self.slice(range));
        self.advance();
        self.advance();
    }

    fn distribution(&mut self) {
        if !self.at(Ident) || self.current().starts_line && self.line_starts_statement() {
            return self.missing("a distribution, such as `normal(0, 1)`");
        }
        let mark = self.start();
        self.bump();
        if self.at(LeftParen) {
            self.arguments(false);
        } else {
            self.expected("`(` and the distribution's arguments");
        }
        self.finish(mark, Call);
        if self.text() == "T" && self.nth(1).kind == LeftBracket {
            let mark = self.start();
            self.bump_as(Keyword);
            self.bump();
            self.truncation_bound(Comma, "`,`, as in `T[0, ]`");
            self.truncation_bound(RightBracket, "`]`");
            self.finish(mark, Truncation);
        }
    }

    fn truncation_bound(&mut self, end: SyntaxKind, wanted: &str) {
        if self.at_expression() {
            self.expression();
        }
        self.expect(end, wanted);
    }

    fn message_arguments(&mut self) {
        let mark = self.start();
        loop {
            self.bump();
            if self.at(Text) {
                self.leaf(Literal, Text);
            } else {
                self.expression();
            }
            if !self.at(Comma) {
                break;
            }
        }
        self.close_list(RightParen, "`,` or `)`");
        self.finish(mark, Arguments);
    }
}
