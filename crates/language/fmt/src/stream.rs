//! Collects the items to lay out, and keeps comments and blank lines in their places among them.

use stan_syntax::SyntaxKind;
use stan_syntax::view::Token;

use crate::layout::{Gap, Group, Item};

#[derive(Default)]
pub struct Stream<'a> {
    items: Vec<Item<'a>>,
    /// What the style wants before the next token.
    gap: Gap,
    /// Groups that start at the next token, after any comments.
    groups: Vec<Group>,
    /// Comments and includes since the last token, each with the line breaks before it.
    remarks: Vec<(usize, Token<'a>)>,
    /// Line breaks since the last token or comment.
    line_breaks: usize,
    previous: Option<SyntaxKind>,
}

impl<'a> Stream<'a> {
    pub fn trivia(&mut self, token: Token<'a>) {
        match token.kind {
            SyntaxKind::Whitespace => {
                let count = |ending| token.text.bytes().filter(|&byte| byte == ending).count();
                self.line_breaks += count(b'\n').max(count(b'\r'));
            }
            SyntaxKind::ByteOrderMark if token.range.start() == 0.into() => {}
            _ => self.remarks.push((std::mem::take(&mut self.line_breaks), token)),
        }
    }

    pub fn gap(&mut self, gap: Gap) {
        self.gap = self.gap.max(gap);
    }

    /// Whether the source has a line break before the next token.
    pub fn starts_line(&self) -> bool {
        self.line_breaks > 0
    }

    pub fn open(&mut self, group: Group) {
        self.groups.push(group);
    }

    pub fn close(&mut self) {
        if self.groups.pop().is_none() {
            self.items.push(Item::Close);
        }
    }

    /// Starts a body, whose comments are indented with it.
    pub fn indent(&mut self) {
        self.items.push(Item::Open(Group::Indented));
    }

    /// Ends a body in braces, after its last comments.
    pub fn outdent(&mut self) {
        self.write_remarks(true);
        (self.gap, self.line_breaks) = (Gap::Line, 0);
        self.items.push(Item::Close);
    }

    pub fn token(&mut self, token: Token<'a>) {
        use SyntaxKind::*;
        let wanted = std::mem::take(&mut self.gap);
        let between_statements = wanted == Gap::Line;
        let has_remarks = !self.remarks.is_empty();
        let has_own_line = self.write_remarks(between_statements);
        let ends_line = matches!(self.previous, Some(LineComment | HashComment | Include));
        let clings = matches!(token.kind, Comma | Semicolon | RightParen | RightBracket);
        let gap = if ends_line || has_own_line && self.line_breaks > 0 {
            self.new_line(self.line_breaks, between_statements)
        } else if has_own_line || has_remarks && wanted == Gap::Nothing && !clings {
            Gap::Space
        } else if between_statements {
            self.new_line(self.line_breaks, true)
        } else {
            wanted
        };
        self.write_gap(gap);
        self.items.extend(self.groups.drain(..).map(Item::Open));
        self.items.push(Item::Text(token.text));
        (self.previous, self.line_breaks) = (Some(token.kind), 0);
    }

    pub fn finish(mut self) -> Vec<Item<'a>> {
        self.write_remarks(true);
        self.items
    }

    fn new_line(&self, line_breaks: usize, between_statements: bool) -> Gap {
        let opens_body = self.previous == Some(SyntaxKind::LeftBrace);
        if line_breaks > 1 && between_statements && !opens_body {
            Gap::BlankLine
        } else {
            Gap::Line
        }
    }

    fn write_gap(&mut self, gap: Gap) {
        if gap != Gap::Nothing && self.previous.is_some() {
            self.items.push(Item::Gap(gap));
        }
    }

    /// Returns whether any of them starts a line.
    fn write_remarks(&mut self, between_statements: bool) -> bool {
        use SyntaxKind::*;
        let mut has_own_line = false;
        for (line_breaks, remark) in std::mem::take(&mut self.remarks) {
            if line_breaks > 0 || remark.kind == Include || self.previous.is_none() {
                has_own_line = true;
                self.write_gap(self.new_line(line_breaks, between_statements));
            } else if remark.kind != BlockComment || self.previous != Some(LeftParen) {
                self.write_gap(Gap::Space);
            }
            match remark.text.split_once(|c: char| c.is_ascii_whitespace()) {
                Some((directive, name)) if remark.kind == Include => {
                    self.items.extend([directive, " ", name.trim_ascii()].map(Item::Text));
                }
                _ => self.items.push(Item::Comment(remark.text)),
            }
            self.previous = Some(remark.kind);
        }
        has_own_line
    }
}
