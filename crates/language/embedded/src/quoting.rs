//! Strings of R, Python and JSON: reading their escapes, and writing new text in the same manner.

use std::collections::BTreeMap;

use stan_diagnostics::OffsetMap;

use crate::excerpt::{Cutting, Replacement};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Dialect {
    R,
    Python,
    /// A notebook's source, which goes on from one string of a list into the next.
    Json,
}

#[derive(Clone)]
pub(crate) struct Quoting {
    pub dialect: Dialect,
    pub closer: String,
    pub is_raw: bool,
    /// How this string has written each character that it escapes, and the end of a line.
    habits: BTreeMap<char, String>,
}

impl Quoting {
    pub fn new(dialect: Dialect, closer: &str, is_raw: bool) -> Quoting {
        Quoting { dialect, closer: closer.to_owned(), is_raw, habits: BTreeMap::new() }
    }

    /// Whether the string has lines of its own in the file.
    pub fn is_tall(&self) -> bool {
        self.habits.get(&'\n').is_some_and(|written| !written.starts_with('\\'))
    }

    /// Where the closing quote starts, for a string whose content starts at `start`.
    pub fn end(&self, text: &str, start: usize) -> Option<usize> {
        let (bytes, mut at) = (text.as_bytes(), start);
        let is_one_line = self.dialect != Dialect::R && self.closer.len() == 1;
        loop {
            at += match bytes.get(at..)? {
                [] => return None,
                rest if rest.starts_with(self.closer.as_bytes()) => return Some(at),
                [b'\n', ..] if is_one_line => return None,
                // A backslash keeps Python's raw strings open too.
                [b'\\', ..] if self.is_raw && self.dialect == Dialect::R => 1,
                [b'\\', b'\r', b'\n', ..] => 3,
                [b'\\', ..] => 2,
                _ => 1,
            };
        }
    }

    /// Reads the content from `start` to `end`, and notes its habits.
    pub fn read(&mut self, text: &str, start: usize, end: usize) -> Cutting {
        let (mut cutting, mut at) = (Cutting::starting_at(start), start);
        while at < end {
            let rest = &text[at..end];
            let plain = rest.find(['\\', '\r', '\n', '"']).unwrap_or(rest.len());
            if plain > 0 {
                cutting.push(&rest[..plain], at..at + plain);
                at += plain;
                continue;
            }
            let (character, length) = self.special(rest);
            cutting.push(&String::from_iter(character), at..at + length);
            let written = &rest[..length];
            match character {
                Some('\n') if !written.starts_with('\\') && !self.is_tall() => {
                    self.habits.insert('\n', written.to_owned());
                }
                // These escapes have no fixed length, so they could take in a digit that follows.
                Some(_) if self.dialect == Dialect::R && length > 2 => {}
                Some(_)
                    if written.starts_with('\\')
                        && written.ends_with(char::is_numeric)
                        && length < 4 => {}
                Some(character) if length > 1 => {
                    self.habits.entry(character).or_insert_with(|| written.to_owned());
                }
                _ => {}
            }
            at += length;
        }
        cutting
    }

    /// The character, if any, that is written at the start of `rest`, and in how many bytes.
    fn special(&self, rest: &str) -> (Option<char>, usize) {
        let to_next_string = |rest: &str| rest[1..].find('"').map_or(rest.len(), |quote| quote + 2);
        match (rest.as_bytes(), self.dialect) {
            ([b'\r', b'\n', ..], _) => (Some('\n'), 2),
            ([b'"', ..], Dialect::Json) => (None, to_next_string(rest)),
            ([b'\\', b'r', b'\\', b'n', ..], Dialect::Json) => {
                (Some('\n'), 2 + self.special(&rest[2..]).1)
            }
            ([b'\\', b'n', b'"', ..], Dialect::Json) => {
                (Some('\n'), 2 + to_next_string(&rest[2..]))
            }
            ([b'\\', ..], _) if !self.is_raw => self
                .escape(&rest[1..])
                .map_or((Some('\\'), 1), |(character, length)| (character, length + 1)),
            _ => (rest.chars().next(), 1),
        }
    }

    /// What follows a backslash. Nothing where it is no escape, and the backslash stands for itself.
    fn escape(&self, rest: &str) -> Option<(Option<char>, usize)> {
        let number = |skipped: usize, radix: u32, most: usize| {
            let is_braced = self.dialect == Dialect::R && rest[skipped..].starts_with('{');
            let digits = &rest[skipped + usize::from(is_braced)..];
            let count = digits.chars().take(most).take_while(|digit| digit.is_digit(radix)).count();
            let length = skipped + count + 2 * usize::from(is_braced);
            let code = u32::from_str_radix(&digits[..count], radix).ok()?;
            // Half of a surrogate pair can only be in a comment or a message.
            let character = char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER);
            (!is_braced || digits[count..].starts_with('}')).then_some((Some(character), length))
        };
        let character = match (rest.chars().next()?, self.dialect) {
            ('\n' | '\r', dialect) => {
                let length = if rest.starts_with("\r\n") { 2 } else { 1 };
                return Some(((dialect == Dialect::R).then_some('\n'), length));
            }
            ('0'..='7', _) => return number(0, 8, 3),
            ('x', _) => return number(1, 16, 2),
            ('u', _) => return number(1, 16, 4),
            ('U', _) => return number(1, 16, 8),
            ('n', _) => '\n',
            ('r', _) => '\r',
            ('t', _) => '\t',
            ('a', _) => '\x07',
            ('b', _) => '\x08',
            ('f', _) => '\x0c',
            ('v', _) => '\x0b',
            (same @ ('\\' | '"' | '\''), _) | (same @ '/', Dialect::Json) => same,
            (same @ ('`' | ' '), Dialect::R) => same,
            _ => return None,
        };
        Some((Some(character), 1))
    }

    /// A lone quote is safe between triple quotes, unless `escapes_quotes`.
    pub fn spell(&self, text: &str, escapes_quotes: bool) -> String {
        let mut written = String::new();
        for character in text.chars() {
            let is_quote = self.closer.starts_with(character);
            match (self.habits.get(&character), character) {
                (Some(habit), _) => written += habit,
                _ if self.is_raw => written.push(character),
                (_, '\n') => written += "\\n",
                (_, '\\') => written += "\\\\",
                _ if is_quote && (escapes_quotes || self.closer.len() == 1) => {
                    written.extend(['\\', character]);
                }
                (_, '\0'..' ') if self.dialect == Dialect::Json => {
                    written += &format!("\\u{:04x}", u32::from(character));
                }
                _ => written.push(character),
            }
        }
        written
    }

    /// Nothing where the string would not read back as wanted: a raw one cannot hold its closer.
    pub fn lift(
        &self,
        edits: &[Replacement],
        inner: &str,
        map: &OffsetMap,
        outer: &str,
    ) -> Option<Vec<Replacement>> {
        let (wanted, start) = (Replacement::apply(edits, inner), map.extent.start());
        let attempt = |escapes_quotes| {
            let within_string = |edit: &Replacement| Replacement {
                range: map.outer(edit.range) - start,
                text: self.spell(&edit.text, escapes_quotes),
            };
            let mut lifted: Vec<_> = edits.iter().map(within_string).collect();
            let string = Replacement::apply(&lifted, &outer[map.extent]) + &self.closer;
            let end = string.len() - self.closer.len();
            let is_closed = self.dialect == Dialect::Json || self.end(&string, 0) == Some(end);
            lifted.iter_mut().for_each(|edit| edit.range += start);
            (is_closed && self.clone().read(&string, 0, end).text == wanted).then_some(lifted)
        };
        attempt(false).or_else(|| attempt(true))
    }
}
