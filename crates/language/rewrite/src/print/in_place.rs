//! Edits that follow the file's own indentation, and leave the text around them as it is.
//!
//! The *code* that they take is whole lines that start at the margin, with no last line break.

use std::ops::Range;

use stan_syntax::{BLOCKS, Parse, SyntaxKind};

use super::FileEdits;

const FORMATTER_STEP: &str = "  ";

fn margin(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

/// With `margin` before each line but the first.
fn hanging(code: &str, margin: &str) -> String {
    let mut text = String::new();
    for (position, line) in code.lines().enumerate() {
        text += if position == 0 { "" } else { "\n" };
        text += if position == 0 || line.is_empty() { "" } else { margin };
        text += line;
    }
    text
}

impl<'a> FileEdits<'a> {
    fn line_before(&self, offset: usize) -> &'a str {
        self.text[..offset].rsplit('\n').next().unwrap_or("")
    }

    fn margin_at(&self, offset: usize) -> &'a str {
        margin(self.line_before(offset))
    }

    /// One level of the file's indentation.
    fn step(&self) -> &'a str {
        let lines = || self.text.lines().filter(|line| !line.trim().is_empty());
        let openings = lines().zip(lines().skip(1)).filter(|(line, _)| line.ends_with('{'));
        let mut steps = openings.filter_map(|(line, next)| margin(next).strip_prefix(margin(line)));
        steps.find(|step| !step.is_empty()).unwrap_or(FORMATTER_STEP)
    }

    /// `head { code }`, on lines of their own.
    pub fn braced(&self, head: &str, code: &str) -> String {
        let step = self.step();
        format!("{head} {{\n{step}{}\n}}", hanging(code, step)).trim_start().to_owned()
    }

    /// Printed statements as code.
    pub fn formatted(&self, statements: &str) -> String {
        let block = self.block("model", &format!("{statements}\n"));
        let (mut depth, mut lines, step) = (0_usize, Vec::new(), self.step());
        for line in block["model {".len()..block.len() - 1].trim().lines() {
            depth = depth.saturating_sub(line.trim_start().starts_with('}').into());
            let rest = line.strip_prefix(&FORMATTER_STEP.repeat(depth + 1));
            lines.push(rest.map_or(line.to_owned(), |rest| step.repeat(depth) + rest));
            depth += usize::from(line.ends_with('{'));
        }
        lines.join("\n")
    }

    /// Text that starts at `offset` in the file, as code.
    pub fn as_code(&self, text: &str, offset: usize) -> String {
        let margin = self.margin_at(offset);
        let lines = text.lines().map(|line| line.strip_prefix(margin).unwrap_or(line));
        lines.collect::<Vec<_>>().join("\n")
    }

    /// Puts code in the place of statements that stand between braces.
    pub fn replace_statements(&mut self, range: Range<usize>, code: &str) {
        let mut margin = self.margin_at(range.start).to_owned();
        if !self.line_before(range.start).trim().is_empty() {
            margin += self.step();
        }
        let ends_in_comment = code.lines().last().is_some_and(|line| line.contains("//"));
        let goes_on = !self.text[self.end_of_line(range.end)..].starts_with(['\r', '\n']);
        let end = if ends_in_comment && goes_on { "\n" } else { "" };
        self.replace(range, hanging(code, &margin) + end);
    }

    /// Puts code, with braces, in the place of the bare body of the statement that starts at `head`.
    pub fn replace_body(&mut self, head: usize, range: Range<usize>, code: &str) {
        let end = self.end_of_line(range.end);
        let code = format!("{code}{}", self.text[range.end..end].trim_end());
        let block = hanging(&self.braced("", &code), self.margin_at(head));
        let head_end = self.text[..range.start].trim_end().len();
        match self.line_before(head_end).contains("//") {
            true => self.replace(range.start..end, block),
            false => self.replace(head_end..end, format!(" {block}")),
        }
    }

    /// Puts code below what stands in `range`.
    pub fn add_below(&mut self, range: Range<usize>, code: &str) {
        let (margin, end) = (self.margin_at(range.start), self.end_of_line(range.end));
        self.replace(end..end, format!("\n{margin}{}", hanging(code, margin)));
    }

    /// Puts code at the top or the end of a block, which need not exist yet. It fails where that
    /// place is in another file.
    pub fn add_to_block(
        &mut self,
        parse: &Parse,
        kind: SyntaxKind,
        at_top: bool,
        code: &str,
    ) -> Option<()> {
        let position = BLOCKS.iter().position(|block| block.1 == kind)?;
        let written = |&(_, kind): &(&str, SyntaxKind)| parse.root().node(kind);
        let own = |node: stan_syntax::view::Node| {
            let span = parse.span(node.range());
            let range = Range::<usize>::from(span.range);
            (self.holds(span) && self.text[range.clone()].ends_with('}')).then_some(range)
        };
        let Some(node) = written(&BLOCKS[position]) else {
            let block = self.braced(BLOCKS[position].0, code);
            match BLOCKS[..position].iter().rev().find_map(written).and_then(own) {
                Some(earlier) => self.add_below(earlier, &block),
                None => {
                    let start = BLOCKS[position..].iter().find_map(written).and_then(own)?.start;
                    let margin = self.margin_at(start);
                    self.replace(start..start, format!("{}\n{margin}", hanging(&block, margin)));
                }
            }
            return Some(());
        };
        let Range { start, end } = own(node)?;
        let inner = format!("{}{}", self.margin_at(start), self.step());
        let offset = match at_top {
            true => self.end_of_line(start + self.after_brace(start)),
            false => self.text[..end - 1].trim_end().len(),
        };
        let rest = self.text[offset..].trim_start_matches([' ', '\t']);
        let next = match rest.chars().next() {
            Some('\r' | '\n') => String::new(),
            Some('}') => format!("\n{}", self.margin_at(start)),
            _ => format!("\n{inner}"),
        };
        let added = format!("\n{inner}{}{next}", hanging(code, &inner));
        self.replace(offset..self.text.len() - rest.len(), added);
        Some(())
    }
}
