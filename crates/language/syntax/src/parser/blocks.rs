//! A program's blocks, and braces that do not pair up.

use stan_diagnostics::{Diagnostic, TextRange};

use super::{Parser, Place};
use crate::BLOCKS;
use crate::SyntaxKind::{self, *};
use crate::codes::{BLOCK_STRUCTURE, UNBALANCED_BRACE};

const ORDER: &str = "the blocks are `functions`, `data`, `transformed data`, `parameters`, \
                     `transformed parameters`, `model` and `generated quantities`, in that order, \
                     each at most once";

pub(super) fn block_name(kind: SyntaxKind) -> &'static str {
    BLOCKS[kind as usize - FunctionsBlock as usize].0
}

impl Parser<'_> {
    pub(super) fn program(&mut self) {
        let mut latest = None;
        while !self.at(End) {
            self.failed = false;
            if let Some((kind, words)) = self.block_header().or_else(|| self.misspelt_header()) {
                self.block(kind, words, latest);
                latest = latest.max(Some(kind));
            } else if self.at(RightBrace) {
                self.stray_brace();
            } else {
                let message = format!("`{}` is outside any block", self.text());
                self.fail(
                    Diagnostic::error(&BLOCK_STRUCTURE, self.here(), message).with_help(ORDER),
                );
                self.skip_until(|parser| parser.block_header().is_some());
            }
        }
    }

    /// Parses the inside of a block, given without its name and braces.
    pub(super) fn fragment(&mut self, kind: SyntaxKind) {
        self.in_functions = kind == FunctionsBlock;
        while !self.at(End) {
            if self.at(RightBrace) {
                self.stray_brace();
            } else if self.block_header().is_some() {
                let message = "a file of functions or statements cannot hold a block";
                self.report(Diagnostic::error(&BLOCK_STRUCTURE, self.here(), message));
                self.skip_until(|_| false);
            } else {
                self.block_item(kind);
            }
        }
    }

    fn stray_brace(&mut self) {
        self.check_error_count();
        self.report(
            Diagnostic::error(&UNBALANCED_BRACE, self.here(), "this `}` closes nothing")
                .with_help("remove it, or add the `{` that is missing above"),
        );
        self.skip_to(self.position + 1);
    }

    /// The block that the words here name, and how many they are.
    fn block_words(&self) -> Option<(SyntaxKind, usize)> {
        Some(match (self.text(), self.slice(self.nth(1).range)) {
            ("functions", _) => (FunctionsBlock, 1),
            ("data", _) => (DataBlock, 1),
            ("transformed", "data") => (TransformedDataBlock, 2),
            ("parameters", _) => (ParametersBlock, 1),
            ("transformed", "parameters") => (TransformedParametersBlock, 2),
            ("model", _) => (ModelBlock, 1),
            ("generated", "quantities") => (GeneratedQuantitiesBlock, 2),
            _ => return None,
        })
    }

    pub(super) fn block_header(&self) -> Option<(SyntaxKind, usize)> {
        if !self.at(Ident) || !matches!(self.nth(1).kind, Ident | LeftBrace) {
            return None;
        }
        self.block_words().filter(|&(_, words)| self.nth(words).kind == LeftBrace)
    }

    /// The likeliest block for words before a `{`, or for a block's name without its `{`.
    fn misspelt_header(&self) -> Option<(SyntaxKind, usize)> {
        if let Some(header) = self.block_words() {
            return Some(header);
        }
        let words = (0..3).take_while(|&ahead| self.nth(ahead).kind == Ident).count();
        if words == 0 || self.nth(words).kind != LeftBrace {
            return None;
        }
        let written = self.slice(self.current().range.cover(self.nth(words - 1).range));
        let written: String = written.chars().take(40).collect::<String>().to_lowercase();
        let likeness = |name| strsim::jaro_winkler(name, &written);
        let best = BLOCKS.iter().max_by(|a, b| likeness(a.0).total_cmp(&likeness(b.0)))?;
        (likeness(best.0) > 0.7).then_some((best.1, words))
    }

    fn block(&mut self, kind: SyntaxKind, words: usize, latest: Option<SyntaxKind>) {
        let (mark, first) = (self.start(), self.position);
        (0..words).for_each(|_| self.bump_as(Keyword));
        self.check_header(kind, self.range_since(first), latest);
        let opener = self.position;
        // Once a brace is known to be wrong, the others of the block are not counted.
        self.unclosed = !self.expect(LeftBrace, "`{`");
        (self.failed, self.suspect_brace) = (false, None);
        self.in_functions = kind == FunctionsBlock;
        loop {
            while !matches!(self.kind(), RightBrace | End) && self.block_header().is_none() {
                self.block_item(kind);
            }
            if !self.close_brace(opener) || !self.goes_on_after_brace() {
                break;
            }
            if !std::mem::replace(&mut self.unclosed, true) {
                let name = block_name(kind);
                let message = format!("`{}` is outside any block", self.text());
                self.report(
                    Diagnostic::error(&UNBALANCED_BRACE, self.here(), message)
                        .with_related(
                            self.span(self.previous().range),
                            format!("`{name}` ends here"),
                        )
                        .with_help(format!(
                            "if it belongs in `{name}`, there is a `}}` too many or a `{{` too few \
                             above it"
                        )),
                );
            }
        }
        self.finish(mark, kind);
    }

    fn goes_on_after_brace(&self) -> bool {
        let opens_block = self.at(LeftBrace) || self.at(Ident) && self.nth(1).kind == LeftBrace;
        !matches!(self.kind(), RightBrace | End) && !opens_block && self.misspelt_header().is_none()
    }

    fn check_header(&mut self, kind: SyntaxKind, range: TextRange, latest: Option<SyntaxKind>) {
        let (name, written) = (block_name(kind), self.slice(range));
        let error = |message| Diagnostic::error(&BLOCK_STRUCTURE, self.span(range), message);
        let words = written.split([' ', '\t']).filter(|word| !word.is_empty());
        let diagnostic = match latest {
            _ if !words.eq(name.split(' ')) => error(format!("Stan has no `{written}` block"))
                .with_help(format!("did you mean `{name}`?")),
            Some(latest) if latest == kind => {
                error(format!("there is already a `{name}` block")).with_help("join the two")
            }
            Some(latest) if latest > kind => {
                error(format!("`{name}` must come before `{}`", block_name(latest)))
                    .with_help(ORDER)
            }
            _ => return,
        };
        self.report(diagnostic);
    }

    fn block_item(&mut self, block: SyntaxKind) {
        match block {
            FunctionsBlock => self.function(),
            DataBlock | ParametersBlock => {
                if !self.at(Semicolon) && !self.at_declaration() {
                    self.misplaced_statement(block);
                } else {
                    self.statement(Place::Input);
                }
            }
            ModelBlock => self.statement(Place::Local),
            _ => self.statement(Place::Top),
        }
    }

    fn misplaced_statement(&mut self, block: SyntaxKind) {
        let (index, first, reported) =
            (self.position, self.current().range, self.diagnostics.len());
        self.statement(Place::Local);
        self.mark_damaged(index);
        self.diagnostics.truncate(if self.recovery.past_limit { usize::MAX } else { reported });
        let name = block_name(block);
        let message =
            format!("`{name}` holds only declarations, and `{}` is not a type", self.slice(first));
        let help = format!(
            "a declaration looks like `real x;`. Calculations go in `transformed {name}`, and `~` \
             statements in `model`"
        );
        self.report(Diagnostic::error(&BLOCK_STRUCTURE, self.span(first), message).with_help(help));
    }

    /// Takes the `}` for the `{` at an index.
    pub(super) fn close_brace(&mut self, opener: usize) -> bool {
        if self.at(RightBrace) {
            if self.suspect_brace.is_none()
                && self.current().starts_line
                && self.indentation(self.position) < self.indentation(opener)
            {
                self.suspect_brace = Some(opener);
            }
            self.bump();
            return true;
        }
        if !std::mem::replace(&mut self.unclosed, true) {
            let (range, place) = match self.kind() {
                End => (self.previous().range.cover(self.current().range), "at the end".to_owned()),
                _ => (self.current().range, format!("before `{}`", self.text())),
            };
            let suspect = self.token(self.suspect_brace.unwrap_or(opener)).range;
            self.report(
                Diagnostic::error(
                    &UNBALANCED_BRACE,
                    self.span(range),
                    format!("a `}}` is missing {place}"),
                )
                .with_related(self.span(suspect), "this `{` seems to be the one left open"),
            );
        }
        false
    }

    fn indentation(&self, index: usize) -> usize {
        let first = self.tokens[..=index].iter().rev().take(256).find(|token| token.starts_line);
        let before =
            self.slice(TextRange::up_to(first.map_or(0.into(), |token| token.range.start())));
        before.bytes().rev().take_while(|byte| matches!(byte, b' ' | b'\t')).count()
    }
}
