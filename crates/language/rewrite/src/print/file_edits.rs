//! Edits that put new statements in their place in the file, formatted.

use std::ops::Range;

use stan_diagnostics::{Edit, FileId, Span, TextRange, TextSize};
use stan_program::{Block, BlockKind, Stmt};
use stan_syntax::SyntaxKind;

use super::comments::Comments;
use crate::codes::{Refusal, refusal};
use crate::draft::Draft;

/// Several passes copy a block, and a rewrite must not hold up the editor.
const MOST_BLOCK_BYTES: usize = 100_000;

pub struct FileEdits<'a> {
    file: FileId,
    pub(super) text: &'a str,
    /// Nobody reads a translation, so it is not formatted.
    is_formatted: bool,
    pub edits: Vec<Edit>,
}

/// A sentence as `//` lines that fit a formatted block.
pub fn comment_lines(sentence: &str) -> String {
    let mut lines = vec!["//".to_owned()];
    for word in sentence.split(' ') {
        match lines.last_mut() {
            Some(line) if line.len() + word.len() < stan_fmt::DEFAULT_LINE_WIDTH - 4 => {
                *line += &format!(" {word}")
            }
            _ => lines.push(format!("// {word}")),
        }
    }
    lines.join("\n") + "\n"
}

impl<'a> FileEdits<'a> {
    /// Refuses unless the blocks from `parameters` on stand whole in `file`.
    pub fn new(draft: &Draft<'a>, file: FileId) -> Result<Self, Refusal> {
        let text = draft.sources.get(file).map_or("", |source| &source.text);
        let file_edits =
            FileEdits { file, text, is_formatted: !draft.is_translation, edits: Vec::new() };
        for block in draft.program.blocks.iter().filter(|block| block.kind >= BlockKind::Parameters)
        {
            let own = draft.sources.text(block.span);
            if own.len() > MOST_BLOCK_BYTES {
                let reason = format!(
                    "`{}` is longer than the {MOST_BLOCK_BYTES} bytes that a rewrite takes",
                    block.kind.name()
                );
                return Err(refusal(block.span, reason, "move parts of it into functions"));
            }
            let includes = stan_syntax::tokenize(own).any(|(kind, _)| kind == SyntaxKind::Include);
            if block.span.file != file || includes || !own.ends_with('}') {
                let reason = format!("part of `{}` comes from an `#include`", block.kind.name());
                return Err(refusal(
                    block.span,
                    reason,
                    "a rewrite changes one file, so paste the included text here",
                ));
            }
        }
        Ok(file_edits)
    }

    /// For changes that leave the rest of a block as it is.
    pub fn in_place(file: FileId, text: &'a str) -> Self {
        FileEdits { file, text, is_formatted: true, edits: Vec::new() }
    }

    pub fn holds(&self, span: Span) -> bool {
        span.file == self.file
    }

    pub fn replace(&mut self, range: Range<usize>, text: impl Into<String>) {
        let range =
            TextRange::new(TextSize::new(range.start as u32), TextSize::new(range.end as u32));
        self.edits.push(Edit { span: Span::new(self.file, range), text: text.into() });
    }

    pub fn replace_block(&mut self, block: &Block, body: &str) {
        match body.is_empty() {
            true => self.remove(block.span),
            false => self.replace(block.span.range.into(), self.block(block.kind.name(), body)),
        }
    }

    pub fn add_block_after(&mut self, earlier: &Block, kind: BlockKind, body: &str) {
        let end = self.end_of_line(earlier.span.range.end().into());
        self.replace(end..end, format!("\n{}", self.block(kind.name(), body)));
    }

    /// Puts statements at the top of a block, or after one of its own.
    pub fn insert(&mut self, block: &Block, after: Option<&Stmt>, body: &str) {
        let start = usize::from(block.span.range.start());
        let offset = after
            .map_or_else(|| start + self.after_brace(start), |stmt| stmt.span.range.end().into());
        self.insert_at(offset, block.kind.name(), body);
    }

    /// Puts statements at the end of a block before `parameters`, which need not exist yet. It fails
    /// where that place is in another file.
    pub fn append(&mut self, draft: &Draft, kind: BlockKind, body: &str) -> Option<()> {
        let next = draft.program.blocks.iter().find(|block| block.kind >= kind)?;
        let last = next.body.last().filter(|_| next.kind == kind);
        if !self.holds(next.span) || last.is_some_and(|last| !self.holds(last.span)) {
            return None;
        } else if next.kind == kind {
            self.insert(next, last, body);
        } else {
            let start = usize::from(next.span.range.start());
            self.replace(start..start, self.block(kind.name(), body) + "\n");
        }
        Some(())
    }

    /// Puts functions before the user's. It fails where their block opens in another file.
    pub fn add_functions(&mut self, has_block: bool, body: &str) -> Option<()> {
        let mut tokens = stan_syntax::tokenize(self.text);
        let (_, first) =
            tokens.find(|(kind, _)| !kind.is_trivia() || *kind == SyntaxKind::Include)?;
        let start = usize::from(first.start());
        match &self.text[first] {
            "functions" => self.insert_at(start + self.after_brace(start), "functions", body),
            _ if has_block => return None,
            _ => self.replace(start..start, self.block("functions", body) + "\n"),
        }
        Some(())
    }

    /// Removes the text, with its line if nothing else stands there.
    pub fn remove(&mut self, span: Span) {
        let Range { start, end } = Range::<usize>::from(span.range);
        let before = self.text[..start].trim_end_matches([' ', '\t']);
        let after = self.text[end..].trim_start_matches([' ', '\t', '\r']);
        match after.strip_prefix('\n').filter(|_| before.ends_with('\n')) {
            Some(next) => self.replace(before.len()..self.text.len() - next.len(), ""),
            None => self.replace(
                start..self.text.len() - self.text[end..].trim_start_matches(' ').len(),
                "",
            ),
        }
    }

    /// Removes a declaration of `block`. Gives the comments above and inside it, and that beside it.
    pub fn take_declaration(&mut self, block: &Block, span: Span) -> (String, &'a str) {
        let Range { start, end } = Range::<usize>::from(span.range);
        let mut comments = Comments::of(self.text, block.span);
        let (first, beside) = (comments.start_above(start), comments.take_beside(end));
        let last = beside.map_or(end, |beside| {
            self.text.len() - self.text[end..].trim_start().len() + beside.len()
        });
        let range = TextRange::new(TextSize::new(first as u32), TextSize::new(last as u32));
        self.remove(Span::new(span.file, range));
        (comments.take(first..end), beside.unwrap_or("").trim_end())
    }

    fn insert_at(&mut self, offset: usize, keyword: &str, body: &str) {
        let (block, end) = (self.block(keyword, body), self.end_of_line(offset));
        let inner = block[keyword.len() + " {".len()..block.len() - 1].trim_end();
        let ends_line = self.text[end..].starts_with(['\r', '\n']);
        self.replace(end..end, format!("{inner}{}", if ends_line { "" } else { "\n" }));
    }

    pub(super) fn after_brace(&self, start: usize) -> usize {
        let rest = &self.text[start..];
        stan_syntax::tokenize(rest)
            .find(|(_, range)| &rest[*range] == "{")
            .map_or(0, |(_, range)| range.end().into())
    }

    /// Past any `//` comment that follows `offset` on its line.
    pub(super) fn end_of_line(&self, offset: usize) -> usize {
        let line = self.text[offset..].lines().next().unwrap_or("");
        if line.trim().is_empty() || line.trim_start().starts_with("//") {
            offset + line.len()
        } else {
            offset
        }
    }

    pub(super) fn block(&self, keyword: &str, body: &str) -> String {
        let text = format!("{keyword} {{\n{body}}}").replace("\r\n", "\n");
        if !self.is_formatted {
            return text;
        }
        let formatted = stan_fmt::format(self.file, &text, stan_fmt::DEFAULT_LINE_WIDTH);
        formatted.map_or(text, |formatted| formatted.trim_end().to_owned())
    }
}
