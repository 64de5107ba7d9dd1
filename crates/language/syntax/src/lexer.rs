//! Text to tokens.

use stan_diagnostics::{Diagnostic, Edit, Fix, Span, TextRange, TextSize};

use crate::SyntaxKind::{self, *};
use crate::codes::{INVALID_CHARACTER, OLD_COMMENT, UNCLOSED};
use crate::foreign::{self, Foreign};
use crate::words::word_kind;

/// What is wrong with a token that was nevertheless understood.
#[derive(Clone, Copy)]
pub(crate) enum Flaw {
    Foreign(&'static Foreign),
    Name,
    CurlyQuotes,
    OpenText,
    OpenComment,
    HashComment,
}

pub(crate) struct Lexeme {
    pub kind: SyntaxKind,
    pub length: usize,
    pub flaw: Option<Flaw>,
}

/// The tokens of one file, trivia included, with its includes left alone.
pub fn tokenize(text: &str) -> impl Iterator<Item = (SyntaxKind, TextRange)> {
    let mut offset = 0;
    std::iter::from_fn(move || {
        let Lexeme { kind, length, .. } = first_lexeme(&text[offset..])?;
        let range = TextRange::at(TextSize::new(offset as u32), TextSize::new(length as u32));
        offset += length;
        Some((kind, range))
    })
}

pub(crate) fn first_lexeme(text: &str) -> Option<Lexeme> {
    let bytes = text.as_bytes();
    let (kind, length) = match bytes {
        [] => return None,
        [b' ' | b'\t' | b'\n' | b'\r' | 0x0c, ..] => {
            (Whitespace, run(bytes, |byte| byte.is_ascii_whitespace()))
        }
        [b'a'..=b'z' | b'A'..=b'Z' | b'_', ..] => return Some(word(text)),
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => number(bytes),
        [b'/', b'/', ..] => (LineComment, line_length(bytes)),
        [b'/', b'*', ..] => match text[2..].find("*/") {
            Some(inner) => (BlockComment, inner + 4),
            None => return Some(flawed(BlockComment, text.len(), Flaw::OpenComment)),
        },
        [b'#', ..] => match include_length(text) {
            Some(length) => (Include, length),
            None => return Some(flawed(HashComment, line_length(bytes), Flaw::HashComment)),
        },
        [b'"', rest @ ..] => match run(rest, |byte| !matches!(byte, b'"' | b'\n' | b'\r')) {
            inner if rest.get(inner) == Some(&b'"') => (Text, inner + 2),
            inner => return Some(flawed(Text, inner + 1, Flaw::OpenText)),
        },
        [b'%', b'*', b'%', ..] | [b'%', b'%', ..] | [b'*', b'*', ..] => return Some(unusual(text)),
        _ => match punctuation(bytes) {
            Some(found) => found,
            None => return Some(unusual(text)),
        },
    };
    Some(Lexeme { kind, length, flaw: None })
}

fn flawed(kind: SyntaxKind, length: usize, flaw: Flaw) -> Lexeme {
    Lexeme { kind, length, flaw: Some(flaw) }
}

fn run(bytes: &[u8], belongs: impl Fn(u8) -> bool) -> usize {
    bytes.iter().position(|&byte| !belongs(byte)).unwrap_or(bytes.len())
}

fn line_length(bytes: &[u8]) -> usize {
    run(bytes, |byte| !matches!(byte, b'\n' | b'\r'))
}

fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

/// Takes in the dots and letters that R allows in a name, so that `n.sites` is one mistake.
fn word(text: &str) -> Lexeme {
    let bytes = text.as_bytes();
    let plain = run(bytes, is_name_byte);
    let mut length = plain;
    loop {
        length += match &bytes[length..] {
            [b'.', b'a'..=b'z' | b'A'..=b'Z', ..] => 1,
            [0x80..=0xff, ..] => match text[length..].chars().next() {
                Some(c)
                    if c.is_alphanumeric() && foreign::at_start_of(&text[length..]).is_none() =>
                {
                    c.len_utf8()
                }
                _ => break,
            },
            _ => break,
        };
        length += run(&bytes[length..], is_name_byte);
    }
    if length == plain && bytes[0] != b'_' {
        Lexeme { kind: word_kind(&text[..length]), length, flaw: None }
    } else {
        flawed(Ident, length, Flaw::Name)
    }
}

/// The end of the digits at `start`, which single underscores may separate.
fn digits_end(bytes: &[u8], start: usize) -> usize {
    let mut end = start;
    loop {
        match &bytes[end..] {
            [b'0'..=b'9', ..] => end += 1,
            [b'_', b'0'..=b'9', ..] if end > start => end += 2,
            _ => return end,
        }
    }
}

fn number(bytes: &[u8]) -> (SyntaxKind, usize) {
    let (mut kind, mut end) = (Int, digits_end(bytes, 0));
    if bytes.get(end) == Some(&b'.') {
        (kind, end) = (if end == 0 { DotNumber } else { Real }, digits_end(bytes, end + 1));
    }
    match &bytes[end..] {
        [b'e' | b'E', b'0'..=b'9', ..] => (kind, end) = (Real, digits_end(bytes, end + 1)),
        [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] => {
            (kind, end) = (Real, digits_end(bytes, end + 2))
        }
        _ => {}
    }
    if bytes.get(end) == Some(&b'i') { (Imaginary, end + 1) } else { (kind, end) }
}

fn punctuation(bytes: &[u8]) -> Option<(SyntaxKind, usize)> {
    Some(match bytes {
        [b'.', b'*', b'=', ..] => (DotStarEqual, 3),
        [b'.', b'/', b'=', ..] => (DotSlashEqual, 3),
        [b'%', b'/', b'%', ..] => (IntSlash, 3),
        [b'.', b'*', ..] => (DotStar, 2),
        [b'.', b'/', ..] => (DotSlash, 2),
        [b'.', b'^', ..] => (DotCaret, 2),
        [b'|', b'|', ..] => (OrOr, 2),
        [b'&', b'&', ..] => (AndAnd, 2),
        [b'=', b'=', ..] => (EqualEqual, 2),
        [b'!', b'=', ..] => (BangEqual, 2),
        [b'<', b'=', ..] => (LessEqual, 2),
        [b'>', b'=', ..] => (GreaterEqual, 2),
        [b'+', b'=', ..] => (PlusEqual, 2),
        [b'-', b'=', ..] => (MinusEqual, 2),
        [b'*', b'=', ..] => (StarEqual, 2),
        [b'/', b'=', ..] => (SlashEqual, 2),
        _ => (single_character(*bytes.first()?)?, 1),
    })
}

fn single_character(byte: u8) -> Option<SyntaxKind> {
    Some(match byte {
        b'{' => LeftBrace,
        b'}' => RightBrace,
        b'(' => LeftParen,
        b')' => RightParen,
        b'[' => LeftBracket,
        b']' => RightBracket,
        b',' => Comma,
        b';' => Semicolon,
        b'|' => Bar,
        b'?' => Question,
        b':' => Colon,
        b'~' => Tilde,
        b'!' => Bang,
        b'\'' => Apostrophe,
        b'+' => Plus,
        b'-' => Minus,
        b'*' => Star,
        b'/' => Slash,
        b'%' => Percent,
        b'\\' => Backslash,
        b'^' => Caret,
        b'<' => Less,
        b'>' => Greater,
        b'=' => Equal,
        _ => return None,
    })
}

const CURLY_QUOTES: [char; 3] = ['\u{201c}', '\u{201d}', '\u{201e}'];

fn unusual(text: &str) -> Lexeme {
    if let Some(spelling) = foreign::at_start_of(text) {
        // Indentation copied from a web page is one mistake, not one for each space.
        let length = match spelling.kind {
            Whitespace => text.len() - text.trim_start_matches(spelling.written).len(),
            _ => spelling.written.len(),
        };
        return flawed(spelling.kind, length, Flaw::Foreign(spelling));
    }
    let first = text.chars().next().unwrap_or_default();
    let length = first.len_utf8();
    if CURLY_QUOTES.contains(&first) {
        let ends = |&(_, c): &(usize, char)| CURLY_QUOTES.contains(&c) || "\"\r\n".contains(c);
        return match text.char_indices().skip(1).find(ends) {
            Some((end, '\r' | '\n')) => flawed(Text, end, Flaw::OpenText),
            Some((end, quote)) => flawed(Text, end + quote.len_utf8(), Flaw::CurlyQuotes),
            None => flawed(Text, text.len(), Flaw::OpenText),
        };
    }
    match first {
        '\u{feff}' => Lexeme { kind: ByteOrderMark, length, flaw: None },
        _ if first.is_alphabetic() => word(text),
        _ => Lexeme { kind: Unknown, length, flaw: None },
    }
}

fn include_length(text: &str) -> Option<usize> {
    let after = text.strip_prefix("#include")?.as_bytes();
    let gap = run(after, |byte| byte.is_ascii_whitespace());
    if gap == 0 && !after.is_empty() {
        return None;
    }
    let name = &after[gap..];
    let name_length = match name {
        [open @ (b'"' | b'<'), rest @ ..] => {
            let close = if *open == b'"' { b'"' } else { b'>' };
            let inner = run(rest, |byte| byte != close && !matches!(byte, b'\n' | b'\r'));
            1 + inner + usize::from(rest.get(inner) == Some(&close))
        }
        // A directive that is still being typed must not swallow the next line's first word.
        _ if line_length(&after[..gap]) < gap => return Some("#include".len()),
        _ => run(name, |byte| !byte.is_ascii_whitespace()),
    };
    Some("#include".len() + gap + name_length)
}

/// The file name in an `Include` token.
pub(crate) fn included_name(directive: &str) -> &str {
    let name = directive["#include".len()..].trim_ascii_start();
    let between = |open, close| name.strip_prefix(open)?.strip_suffix(close);
    between('"', '"').or_else(|| between('<', '>')).unwrap_or(name)
}

impl Flaw {
    pub(crate) fn diagnostic(self, text: &str, span: Span) -> Diagnostic {
        let invalid = |message: String| Diagnostic::error(&INVALID_CHARACTER, span, message);
        let replace = |title: &str, text: String, keeps_meaning| Fix {
            title: title.to_owned(),
            edits: vec![Edit { span, text }],
            keeps_meaning,
        };
        match self {
            Flaw::Foreign(Foreign { written, kind, meant, what }) => {
                let advice = match kind {
                    Whitespace => "an ordinary space".to_owned(),
                    _ => format!("`{meant}`"),
                };
                let repaired = text.replace(written, meant);
                invalid(format!("`{written}` is {what}"))
                    .with_help(format!("type {advice} instead"))
                    .with_fix(replace(&format!("Replace with {advice}"), repaired, false))
            }
            Flaw::Name => invalid(format!("`{text}` cannot be a name in Stan")).with_help(
                if text.is_ascii() && !text.starts_with('_') {
                    format!("names have no dots: write `{}` throughout", text.replace('.', "_"))
                } else {
                    "a name starts with a letter from a to z, and has only those letters, digits \
                     and `_`"
                        .to_owned()
                },
            ),
            Flaw::CurlyQuotes => invalid("this text is in curly quotes".to_owned())
                .with_help("type the keyboard's straight `\"` at both ends")
                .with_fix(replace("Use straight quotes", text.replace(CURLY_QUOTES, "\""), false)),
            Flaw::OpenText => Diagnostic::error(&UNCLOSED, span, "this text has no closing `\"`")
                .with_help("text must end on the line where it starts"),
            Flaw::OpenComment => {
                Diagnostic::error(&UNCLOSED, span, "this comment has no closing `*/`")
            }
            Flaw::HashComment => {
                let hashes = TextSize::new(run(text.as_bytes(), |byte| byte == b'#') as u32);
                let span = Span::new(span.file, TextRange::at(span.range.start(), hashes));
                Diagnostic::warning(&OLD_COMMENT, span, "Stan has rejected `#` comments since 2.33")
                    .with_help("start the comment with `//`")
                    .with_fix(Fix {
                        title: "Start the comment with `//`".to_owned(),
                        edits: vec![Edit { span, text: "//".to_owned() }],
                        keeps_meaning: true,
                    })
            }
        }
    }
}
