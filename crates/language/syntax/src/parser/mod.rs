//! The recovering parser: its cursor and its errors.
//!
//! A statement reports its first mistake only. A part that is required and absent becomes a
//! `Missing` node, so that a node's children can be told apart by position.

mod blocks;
mod declarations;
mod expressions;
mod recovery;
mod statements;
mod types;

use rowan::GreenNode;
use rustc_hash::FxHashSet;
use stan_diagnostics::{Diagnostic, Edit, Span, TextRange, TextSize};

use crate::SyntaxKind::{self, *};
use crate::builder::{Builder, Mark};
use crate::codes::{INVALID_CHARACTER, SOURCE_LIMIT, UNEXPECTED_TOKEN, too_many_errors};
use crate::parse::Recovery;
use crate::splice::Spliced;
use crate::{Entry, MAX_ERRORS, MAX_NESTING};

const SPLIT_IT: &str = "give parts of it names of their own";

/// Where a declaration stands, which decides what it may have.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    /// The top of `data` or `parameters`: constraints, and no value.
    Input,
    /// The top of another block but `model`: constraints and a value.
    Top,
    Local,
    /// A function's argument or result: neither sizes nor constraints.
    Signature,
}

#[derive(Clone, Copy)]
struct Token {
    kind: SyntaxKind,
    starts_line: bool,
    range: TextRange,
    /// The index among all tokens, trivia included.
    raw: u32,
}

pub(crate) struct Parser<'a> {
    source: &'a Spliced,
    /// Without trivia, and ending in `End`.
    tokens: Vec<Token>,
    position: usize,
    /// How many tokens, trivia included, are in the tree.
    emitted: usize,
    builder: Builder<'a>,
    diagnostics: Vec<Diagnostic>,
    errors: usize,
    recovery: Recovery,
    depth: usize,
    /// Whether this is a statement's first expression, which `=` or `~` may rightly follow.
    on_left_side: bool,
    /// Whether the current statement has had its error.
    failed: bool,
    /// The `{` of array expressions that the current statement has left open.
    open_literals: usize,
    in_functions: bool,
    /// Whether the current block's missing `}` has been reported.
    unclosed: bool,
    /// The current block's first `{` whose `}` is indented less than it is.
    suspect_brace: Option<usize>,
    /// Keywords that the program wrongly declares, and then presumably uses, as names.
    keyword_names: FxHashSet<&'a str>,
}

impl<'a> Parser<'a> {
    pub fn new(source: &'a Spliced) -> Self {
        let mut tokens = Vec::with_capacity(source.tokens.len() * 2 / 3);
        let mut starts_line = true;
        for (raw, token) in (0..).zip(&source.tokens) {
            if token.kind.is_trivia() {
                starts_line |= source.text[token.range].bytes().any(|byte| byte == b'\n');
            } else {
                tokens.push(Token { kind: token.kind, starts_line, range: token.range, raw });
                starts_line = false;
            }
        }
        let range = TextRange::empty(TextSize::of(&source.text));
        tokens.push(Token { kind: End, starts_line: true, range, raw: source.tokens.len() as u32 });
        Self {
            source,
            position: if source.past_limit { tokens.len() - 1 } else { 0 },
            tokens,
            emitted: 0,
            builder: Builder::new(),
            diagnostics: Vec::new(),
            errors: 0,
            recovery: Recovery { past_limit: source.past_limit, ..Recovery::default() },
            depth: 0,
            on_left_side: false,
            failed: false,
            open_literals: 0,
            in_functions: false,
            unclosed: false,
            suspect_brace: None,
            keyword_names: FxHashSet::default(),
        }
    }

    pub fn run(mut self, entry: Entry) -> (GreenNode, Vec<Diagnostic>, Recovery) {
        match entry {
            Entry::Program => self.program(),
            Entry::Functions => self.fragment(FunctionsBlock),
            Entry::Statements => self.fragment(TransformedDataBlock),
        }
        self.emit_trivia();
        self.recovery.has_keyword_names = !self.keyword_names.is_empty();
        (self.builder.finish(), self.diagnostics, self.recovery)
    }

    fn token(&self, index: usize) -> Token {
        self.tokens[index.min(self.tokens.len() - 1)]
    }

    fn nth(&self, ahead: usize) -> Token {
        self.token(self.position + ahead)
    }

    fn current(&self) -> Token {
        self.tokens[self.position]
    }

    fn previous(&self) -> Token {
        self.tokens[self.position.saturating_sub(1)]
    }

    fn kind(&self) -> SyntaxKind {
        self.tokens[self.position].kind
    }

    fn at(&self, kind: SyntaxKind) -> bool {
        self.kind() == kind
    }

    fn slice(&self, range: TextRange) -> &'a str {
        &self.source.text[range]
    }

    fn text(&self) -> &'a str {
        self.slice(self.current().range)
    }

    fn span(&self, range: TextRange) -> Span {
        self.source.map.span(range)
    }

    fn here(&self) -> Span {
        self.span(self.current().range)
    }

    /// From the token at an index to the last one taken.
    fn range_since(&self, start: usize) -> TextRange {
        self.token(start).range.cover(self.previous().range)
    }

    fn edit(&self, range: TextRange, text: impl Into<String>) -> Edit {
        Edit { span: self.span(range), text: text.into() }
    }

    fn emit_trivia(&mut self) {
        let source = self.source;
        let end = self.current().raw as usize;
        for token in &source.tokens[self.emitted..end] {
            self.builder.token(token.kind, &source.text[token.range]);
        }
        self.emitted = end;
    }

    fn advance(&mut self) {
        self.position += 1;
        self.emitted += 1;
    }

    fn bump_as(&mut self, kind: SyntaxKind) {
        if !self.at(End) {
            self.emit_trivia();
            self.builder.token(kind, self.text());
            self.advance();
        }
    }

    fn bump(&mut self) {
        self.bump_as(self.kind());
    }

    fn eat(&mut self, kind: SyntaxKind) -> bool {
        let found = self.at(kind);
        if found {
            self.bump();
        }
        found
    }

    fn expect(&mut self, kind: SyntaxKind, wanted: &str) -> bool {
        let found = self.eat(kind);
        if !found {
            self.expected(wanted);
        }
        found
    }

    /// Starts a node at the current token.
    fn start(&mut self) -> Mark {
        self.emit_trivia();
        self.builder.mark()
    }

    fn finish(&mut self, mark: Mark, kind: SyntaxKind) {
        self.builder.node(mark, kind, 1);
    }

    fn empty_node(&mut self, kind: SyntaxKind) {
        self.finish(self.builder.mark(), kind);
    }

    fn missing(&mut self, wanted: &str) {
        self.expected(wanted);
        self.empty_node(Missing);
    }

    /// Reports something that leaves the statement understood.
    fn report(&mut self, diagnostic: Diagnostic) {
        let before = self.previous().range.end();
        let after = self.current().range.start();
        let swallowed = &self.source.swallowed;
        let next = swallowed.get(swallowed.partition_point(|&end| end < before));
        let follows_open_token = next.is_some_and(|&end| end <= after);
        let repeats = |last: &Diagnostic| last.is_error() && last.span == diagnostic.span;
        if self.recovery.past_limit
            || self.failed
            || follows_open_token
            || self.diagnostics.last().is_some_and(repeats)
        {
            return;
        }
        self.errors += usize::from(diagnostic.is_error());
        self.diagnostics.push(diagnostic);
    }

    /// Reports a mistake after which the rest of the statement cannot be trusted.
    fn fail(&mut self, diagnostic: Diagnostic) {
        self.report(diagnostic);
        self.failed = true;
    }

    fn unexpected(&self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(&UNEXPECTED_TOKEN, self.here(), message)
    }

    fn expected(&mut self, wanted: &str) {
        if self.failed {
            return;
        }
        let (found, before) = (self.text(), self.previous().range);
        let mut diagnostic = if self.at(Unknown) {
            let message = format!("the character `{}` means nothing in Stan", found.escape_debug());
            Diagnostic::error(&INVALID_CHARACTER, self.here(), message)
        } else if self.current().starts_line && self.position > 0 {
            let message = format!("expected {wanted} after `{}`", self.slice(before));
            Diagnostic::error(&UNEXPECTED_TOKEN, self.span(before), message)
        } else {
            self.unexpected(format!("expected {wanted}, but found `{found}`"))
        };
        diagnostic.help = self.habit().map(str::to_owned);
        self.fail(diagnostic);
    }

    /// Parses one level further in.
    fn nested(&mut self, parse: impl FnOnce(&mut Self)) {
        self.depth += 1;
        self.check_nesting(0);
        self.check_error_count();
        parse(self);
        self.depth -= 1;
    }

    fn check_nesting(&mut self, further: usize) {
        if self.depth + further > MAX_NESTING {
            self.give_up(
                format!("this is nested past the limit of {MAX_NESTING} levels"),
                SPLIT_IT,
            );
        }
    }

    fn check_error_count(&mut self) {
        if self.errors >= MAX_ERRORS {
            self.give_up(too_many_errors(self.here()).message, "is this a Stan program?");
        }
    }

    /// Goes to the end of the source, leaving what remains as plain tokens.
    fn give_up(&mut self, message: String, help: &str) {
        if !self.recovery.past_limit {
            let diagnostic = Diagnostic::error(&SOURCE_LIMIT, self.here(), message);
            self.diagnostics.push(diagnostic.with_help(help));
            self.recovery.past_limit = true;
            self.position = self.tokens.len() - 1;
        }
    }
}
