//! A place in the text of a data file, and the limits on reading it.

use stan_diagnostics::{Code, Diagnostic, FileId, Group, Span, TextRange, TextSize};

use crate::tree::Order;

pub static DATA_SYNTAX: Code = Code {
    name: "data-syntax",
    group: Group::Data,
    summary: "The data file is neither valid JSON nor an R dump.",
    explanation: r#"A JSON data file is one object with a key for each variable. Keys take double quotes, and
JSON has no comments and no comma after the last item.

```json
{"N": 3, "y": [1.2, 0.4, 2.8]}
```

An R dump holds plain values, as `dump()` and `rstan::stan_rdump()` write them. It is not run as R code."#,
};

pub static DATA_LIMIT: Code = Code {
    name: "data-limit",
    group: Group::Data,
    summary: "The data file is larger or more deeply nested than stan-ls reads.",
    explanation: "A data file may be 512 MB long, hold 50 million numbers and 3 million tuples and members, and nest
lists 64 deep. Leave out the variables that the model does not declare, pass counts in place of repeated
rows, or pass a tuple of arrays in place of an array of tuples.",
};

pub const MOST_BYTES: usize = 512 << 20;
pub const MOST_NUMBERS: usize = 50_000_000;
/// Each takes some 200 bytes, however short it is in the file.
const MOST_PARTS: usize = 3_000_000;
const DEEPEST: usize = 64;

pub type Parsed<T> = Result<T, Box<Diagnostic>>;

pub struct Cursor<'a> {
    file: FileId,
    text: &'a str,
    pub at: usize,
    depth: usize,
    numbers: usize,
    parts: usize,
    /// Offsets in the first table whose places are wanted, in descending order.
    pub sought: Vec<usize>,
    pub found: Vec<TextRange>,
    /// How `structure(.Data = …)` is filled, where the rest of the file settles that.
    pub order_of_data_argument: Option<Order>,
}

impl<'a> Cursor<'a> {
    pub fn new(file: FileId, text: &'a str, at: usize) -> Self {
        Self {
            file,
            text,
            at,
            depth: 0,
            numbers: 0,
            parts: 0,
            sought: Vec::new(),
            found: Vec::new(),
            order_of_data_argument: None,
        }
    }

    pub fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    #[inline]
    pub fn peek(&self) -> Option<u8> {
        self.text.as_bytes().get(self.at).copied()
    }

    #[inline]
    pub fn eat(&mut self, byte: u8) -> bool {
        let is_next = self.peek() == Some(byte);
        self.at += usize::from(is_next);
        is_next
    }

    /// `wanted` must treat all bytes beyond ASCII alike, so that no character is split.
    #[inline]
    pub fn take_while(&mut self, wanted: impl Fn(u8) -> bool) -> &'a str {
        let start = self.at;
        while self.peek().is_some_and(&wanted) {
            self.at += 1;
        }
        &self.text[start..self.at]
    }

    #[inline]
    pub fn skip_spaces(&mut self) {
        self.take_while(|byte| byte.is_ascii_whitespace());
    }

    /// The text between the quote that comes next and its partner, with escapes as written.
    pub fn quoted(&mut self, quote: u8) -> Parsed<&'a str> {
        let start = self.at;
        let mut end = start + 1;
        loop {
            match self.text.as_bytes().get(end) {
                Some(&byte) if byte == quote => break,
                Some(b'\\') => end += 2,
                Some(b'\n') | None => {
                    self.at += 1;
                    return Err(self.mistake(start, "this quote is never closed").into());
                }
                Some(_) => end += 1,
            }
        }
        self.at = end + 1;
        Ok(&self.text[start + 1..end])
    }

    #[inline]
    pub fn since(&self, start: usize) -> TextRange {
        TextRange::new(TextSize::new(start as u32), TextSize::new(self.at as u32))
    }

    pub fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth == DEEPEST {
            return Err(self.past_limit(format!("nests lists more than {DEEPEST} deep")));
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    /// Accounts for numbers before they take memory.
    #[inline]
    pub fn count_numbers(&mut self, count: usize) -> Parsed<()> {
        self.numbers = self.numbers.saturating_add(count);
        if self.numbers > MOST_NUMBERS {
            let millions = MOST_NUMBERS / 1_000_000;
            return Err(self.past_limit(format!("holds more than {millions} million numbers")));
        }
        Ok(())
    }

    /// Accounts for a variable, a tuple or a tuple's member.
    pub fn count_part(&mut self) -> Parsed<()> {
        self.parts += 1;
        if self.parts > MOST_PARTS {
            let millions = MOST_PARTS / 1_000_000;
            return Err(
                self.past_limit(format!("holds more than {millions} million tuples and members"))
            );
        }
        Ok(())
    }

    pub fn past_limit(&self, excess: String) -> Box<Diagnostic> {
        let message = format!("the data file {excess}, which is the limit");
        Diagnostic::error(&DATA_LIMIT, Span::new(self.file, self.since(self.at)), message).into()
    }

    pub fn mistake(&self, start: usize, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(&DATA_SYNTAX, Span::new(self.file, self.since(start)), message)
    }

    /// A mistake on what comes next.
    pub fn expected(&mut self, wanted: &str) -> Diagnostic {
        let start = self.at;
        let Some(next) = self.rest().chars().next() else {
            self.at = self.text.trim_end().len();
            return self.mistake(self.at, format!("the data file ends where {wanted} should be"));
        };
        if self.take_while(|byte| byte.is_ascii_alphanumeric()).is_empty() {
            self.at += next.len_utf8();
        }
        if matches!(next, '\0' | char::REPLACEMENT_CHARACTER) {
            return self.mistake(start, "the data file is not UTF-8 text").with_help(
                "save it as JSON in the UTF-8 encoding; from R, use `cmdstanr::write_stan_json()`",
            );
        }
        let found = shorten(&self.text[start..self.at]);
        self.mistake(start, format!("the data file has `{found}` where {wanted} should be"))
    }
}

/// A piece of the file that is short enough for a message.
pub fn shorten(text: &str) -> String {
    let line = text.lines().next().unwrap_or("");
    let kept: String = line.chars().take(40).collect();
    if kept.len() < text.len() { kept + "…" } else { kept }
}
