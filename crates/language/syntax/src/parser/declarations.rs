//! Declarations of variables and functions.

use stan_diagnostics::{Diagnostic, Fix, TextRange};

use super::{Parser, Place};
use crate::SyntaxKind::*;
use crate::codes::{INVALID_DECLARATION, OLD_ARRAY};

impl Parser<'_> {
    pub(super) fn at_declaration(&self) -> bool {
        match self.kind() {
            TypeName | Array | Tuple | Void => {
                let follower = self.token(self.after_brackets(self.position + 1)).kind;
                !self.keyword_names.contains(self.text())
                    || !(follower == Tilde || follower.is_assignment_operator())
            }
            Ident => self.at_unknown_type(),
            _ => false,
        }
    }

    /// Whether a word that is no type stands where a type would, as in `double x;`.
    fn at_unknown_type(&self) -> bool {
        match self.nth(1).kind {
            Less => self.nth(3).kind == Equal,
            Ident | LeftBracket => {
                let index = self.after_brackets(self.position + 1);
                let name = self.token(index);
                let ends =
                    matches!(self.token(index + 1).kind, Semicolon | Equal | Comma | LeftBracket);
                !name.starts_line && (name.kind == TypeName || name.kind == Ident && ends)
            }
            _ => false,
        }
    }

    pub(super) fn declaration(&mut self, place: Place) {
        let (mark, first) = (self.start(), self.position);
        self.any_type(place);
        self.declarator(place, Some(first));
        while self.eat(Comma) {
            if self.kind().is_keyword() && self.nth(1).kind != Semicolon {
                let message = "the variables of one declaration share its type";
                self.fail(
                    self.invalid(self.current().range, message).with_help("end it with `;` here"),
                );
                self.skip_to(self.position + 1);
            }
            self.declarator(place, None);
        }
        if self.at(LeftParen) {
            let message = "a function can only be defined in the `functions` block";
            self.fail(self.invalid(self.previous().range, message));
        } else if self.at(Tilde) {
            self.fail(
                self.unexpected("a declaration cannot have a distribution")
                    .with_help("end it with `;`, and put the `~` statement in `model`"),
            );
        } else if self.at(Less) && self.nth(2).kind == Equal {
            self.fail(
                self.unexpected("bounds go after the type, not after the name")
                    .with_help("as in `real<lower=0> sigma;`"),
            );
        }
        self.end_statement();
        self.finish(mark, Declaration);
    }

    pub(super) fn invalid(&self, range: TextRange, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(&INVALID_DECLARATION, self.span(range), message)
    }

    /// Whether there is a word here that is meant as a new name. A reserved one is reported along
    /// with other unfit names, when it is declared.
    fn at_new_name(&self) -> bool {
        let next = self.nth(1).kind;
        let ends_name = matches!(next, Semicolon | Comma | Equal | RightParen | In)
            || next == LeftParen && !self.current().starts_line;
        self.at(Ident) || self.kind().is_keyword() && ends_name
    }

    pub(super) fn new_name(&mut self, wanted: &str) -> bool {
        let found = self.at_new_name();
        if found {
            if !self.at(Ident) {
                self.keyword_names.insert(self.text());
            }
            self.bump_as(Ident);
        } else {
            self.expected(wanted);
        }
        found
    }

    /// `type_start` is the index of the type's first token, for the first variable only.
    fn declarator(&mut self, place: Place, type_start: Option<usize>) {
        let starts_next_statement = self.current().starts_line && self.nth(1).kind == Tilde;
        if starts_next_statement || !self.at_new_name() {
            self.recovery.nameless_declarations += 1;
            return self.expected("a name for the variable");
        }
        let mark = self.start();
        self.new_name("a name");
        let (name, first) = (self.previous().range, self.position);
        let old_sizes = self.at(LeftBracket).then(|| {
            self.sizes();
            self.range_since(first)
        });
        if self.at(Equal) || self.at_left_arrow() {
            if place == Place::Input {
                let message = "a variable in `data` or `parameters` cannot be given a value";
                self.report(self.invalid(self.current().range, message).with_help(
                    "constants go in `transformed data`, and values computed from parameters in \
                     `transformed parameters`",
                ));
            }
            self.assignment_operator();
            self.expression();
        }
        if let Some(sizes) = old_sizes {
            self.old_array_sizes(type_start, name, sizes);
        }
        self.finish(mark, Declarator);
    }

    /// Called after any initial value, since `array` would also apply to a variable that follows.
    fn old_array_sizes(&mut self, type_start: Option<usize>, name: TextRange, sizes: TextRange) {
        let prefix = format!("array{} ", self.slice(sizes));
        let element =
            type_start.filter(|&start| self.token(start).kind == TypeName && !self.at(Comma));
        let Some(element) = element else {
            let help = format!("declare it by itself, starting with `{}`", prefix.trim_end());
            return self
                .report(self.invalid(sizes, "sizes cannot follow the name").with_help(help));
        };
        let start = self.token(element).range.start();
        let declared = self.slice(TextRange::new(start, name.end()));
        let touches_name = self.slice(TextRange::new(name.end(), sizes.start())).trim().is_empty();
        let removed = if touches_name { sizes.cover_offset(name.end()) } else { sizes };
        let message = "Stan has rejected array sizes after the name since 2.33";
        self.report(
            Diagnostic::warning(&OLD_ARRAY, self.span(name.cover(sizes)), message)
                .with_help(format!("write `{prefix}{declared}`"))
                .with_fix(Fix {
                    title: "Use the `array` keyword".to_owned(),
                    edits: vec![self.edit(TextRange::empty(start), prefix), self.edit(removed, "")],
                    keeps_meaning: true,
                }),
        );
    }

    /// Whether a line here starts a function, which shows that the one before was left open.
    pub(super) fn at_function(&self) -> bool {
        let mut index = self.position;
        if self.at(Array) {
            index = self.after_brackets(index + 1);
        }
        self.current().starts_line && matches!(self.token(index).kind, TypeName | Void) && {
            let name = self.after_brackets(index + 1);
            self.token(name).kind == Ident && self.token(name + 1).kind == LeftParen
        }
    }

    pub(super) fn function(&mut self) {
        self.check_error_count();
        let (mark, first) = (self.start(), self.position);
        let mut lacks_brace = false;
        self.independently(|parser| {
            parser.signature();
            if matches!(parser.kind(), LeftBrace | Semicolon) {
                return;
            }
            lacks_brace =
                !parser.failed && parser.current().starts_line && !parser.at_end_of_statements();
            parser.expected("`{` and the function's body");
            if !lacks_brace {
                parser.skip_until(|parser| {
                    matches!(parser.kind(), LeftBrace | Semicolon | RightBrace)
                        || parser.position > first && parser.at_function()
                        || parser.block_header().is_some()
                });
            }
        });
        if self.at(LeftBrace) || lacks_brace {
            self.braces();
        } else {
            self.eat(Semicolon);
        }
        self.finish(mark, Function);
    }

    fn signature(&mut self) {
        if self.at(Ident) && self.nth(1).kind == LeftParen {
            self.fail(
                self.unexpected(format!(
                    "`{}` needs the type of its result before it",
                    self.text()
                ))
                .with_help("as in `real f(real x)`, or `void` where it returns nothing"),
            );
            self.empty_node(Missing);
        } else if self.at(Void) {
            let mark = self.start();
            self.bump();
            self.finish(mark, BasicType);
        } else if self.kind().is_keyword() || self.at(Ident) && self.nth(1).kind == Ident {
            self.any_type(Place::Signature);
        } else {
            self.fail(
                self.unexpected(format!("expected a function, but found `{}`", self.text()))
                    .with_help("a function starts like `real f(real x) {`"),
            );
            return self.empty_node(Missing);
        }
        self.new_name("the function's name");
        if !self.at(LeftParen) {
            return self.expected("`(` and the function's arguments");
        }
        let (mark, opener) = (self.start(), self.position);
        self.bump();
        if !self.at(RightParen) {
            self.parameter();
            while self.eat(Comma) {
                self.parameter();
            }
        }
        self.end_header(opener, "`,` or `)`");
        self.finish(mark, ParameterList);
    }

    fn parameter(&mut self) {
        if !self.at(Ident) && !self.kind().is_keyword() {
            return self.expected("an argument's type and name");
        }
        let mark = self.start();
        if self.text() == "data" {
            self.bump_as(Keyword);
        }
        if self.at(Ident) && matches!(self.nth(1).kind, Comma | RightParen) {
            self.fail(
                self.unexpected(format!("`{0}` needs a type, as in `real {0}`", self.text())),
            );
            self.empty_node(Missing);
        } else {
            self.any_type(Place::Signature);
        }
        self.recovery.nameless_declarations += usize::from(!self.new_name("the argument's name"));
        if self.at(LeftBracket) {
            self.fail(
                self.unexpected("brackets cannot follow an argument's name")
                    .with_help("an array argument is written `array[] real x`"),
            );
        }
        self.finish(mark, Parameter);
    }
}
