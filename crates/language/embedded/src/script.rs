//! The strings of R and Python that hold whole programs.

use std::ops::Range;
use std::sync::Arc;

use crate::Found;
use crate::excerpt::{Excerpt, Spelling};
use crate::margin::Margin;
use crate::quoting::{Dialect, Quoting};
use crate::whole::{is_whole_program, may_hold_program};

/// R's functions that fill in a string.
const FILLERS: [&str; 9] = [
    "sprintf",
    "gettextf",
    "glue",
    "glue_data",
    "str_glue",
    "str_interp",
    "whisker.render",
    "sub",
    "gsub",
];
/// R's functions that join their unnamed arguments.
const JOINERS: [&str; 5] = ["paste", "paste0", "cat", "c", "str_c"];

enum Token<'a> {
    Word(&'a str),
    Mark(char),
    /// Python's `f"…"` and `t"…"` are templates.
    Text {
        content: Range<usize>,
        quoting: Quoting,
        is_template: bool,
    },
    /// A line break outside brackets.
    Break,
}

use Token::{Break, Mark, Text, Word};

pub(crate) fn search(script: &Arc<Excerpt>, dialect: Dialect, found: &mut Vec<Found>) {
    let text = &*script.text;
    if !may_hold_program(text) {
        return;
    }
    let tokens = tokens(text, dialect);
    let is_part = match dialect {
        Dialect::R => parts_in_r(&tokens),
        _ => (0..tokens.len())
            .map(|at| is_part_in_python(&tokens[..at], &tokens[at + 1..]))
            .collect(),
    };
    for (at, token) in tokens.iter().enumerate() {
        let Text { content, quoting, is_template: false } = token else { continue };
        let written = &text[content.clone()];
        if is_part[at] || !may_hold_program(written) {
            continue;
        }
        let mut quoting = quoting.clone();
        let string = quoting.read(text, content.start, content.end);
        if is_whole_program(&string.text) {
            let starts_line = written.starts_with("\\\n") || written.starts_with("\\\r\n");
            let string = string.finish(script, Spelling::Quoted(quoting));
            let excerpt = Margin::cut_string(&string, starts_line);
            found.push(Found { name: assigned_name(&tokens[..at]), excerpt, is_string: true });
        }
    }
}

fn tokens(text: &str, dialect: Dialect) -> Vec<Token<'_>> {
    let is_r = dialect == Dialect::R;
    let is_name =
        |letter: char| letter.is_alphanumeric() || letter == '_' || (is_r && letter == '.');
    let (mut tokens, mut at, mut brackets) = (Vec::new(), 0, Vec::new());
    while let Some(first) = text[at..].chars().next() {
        let rest = &text[at..];
        let line = || rest.find('\n').unwrap_or(rest.len());
        let word = &rest[..rest.find(|letter| !is_name(letter)).unwrap_or(rest.len())];
        if let Some((length, quoting)) = opening(word, &rest[word.len()..], dialect) {
            let start = at + word.len() + length;
            match quoting.end(text, start) {
                Some(end) => {
                    at = end + quoting.closer.len();
                    let is_template = !is_r && word.contains(['f', 'F', 't', 'T']);
                    tokens.push(Text { content: start..end, quoting, is_template });
                }
                // A notebook's `!echo don't` spoils only its line.
                None if !is_r && quoting.closer.len() == 1 => at += line(),
                None => break,
            }
            continue;
        }
        at += match first {
            '#' => line(),
            '\\' if rest[1..].starts_with(['\r', '\n']) => (line() + 1).min(rest.len()),
            '`' if is_r => {
                let name = rest[1..].split('`').next().unwrap_or_default();
                tokens.push(Word(name));
                (name.len() + 2).min(rest.len())
            }
            _ if !word.is_empty() => {
                tokens.push(Word(word));
                word.len()
            }
            _ => {
                match first {
                    '(' | '[' | '{' => brackets.push(first),
                    ')' | ']' | '}' => _ = brackets.pop(),
                    _ => {}
                }
                let is_among_statements = brackets.last().is_none_or(|&open| is_r && open == '{');
                let goes_on = matches!(tokens.last(), Some(Mark('=' | '-')));
                if first == '\n' && is_among_statements && !goes_on {
                    tokens.push(Break);
                } else if !first.is_whitespace() {
                    tokens.push(Mark(first));
                }
                first.len_utf8()
            }
        };
    }
    tokens
}

/// Where `rest` opens a string after the letters `prefix`: the length of the opening, and its kind.
fn opening(prefix: &str, rest: &str, dialect: Dialect) -> Option<(usize, Quoting)> {
    let quote = rest.get(..1).filter(|quote| matches!(*quote, "\"" | "'"))?;
    let is_raw = prefix.contains(['r', 'R']);
    if dialect == Dialect::Python {
        let is_prefix =
            prefix.len() <= 2 && prefix.chars().all(|letter| "rbuftRBUFT".contains(letter));
        let triple = quote.repeat(3);
        let closer = if rest.starts_with(&triple) { &triple } else { quote };
        return is_prefix.then(|| (closer.len(), Quoting::new(dialect, closer, is_raw)));
    }
    if !matches!(prefix, "r" | "R") {
        return prefix.is_empty().then(|| (1, Quoting::new(dialect, quote, false)));
    }
    let (dashes, after) = rest[1..].split_at(rest[1..].find(|letter| letter != '-')?);
    let bracket = [')', ']', '}']["([{".find(after.chars().next()?)?];
    Some((dashes.len() + 2, Quoting::new(dialect, &format!("{bracket}{dashes}{quote}"), true)))
}

/// Whether the string between these tokens is joined to another, or filled in.
fn is_part_in_python(before: &[Token], after: &[Token]) -> bool {
    matches!(
        before,
        [.., Text { .. } | Mark('+')]
            | [.., Mark('+'), Mark('=')]
            | [.., Word("Template"), Mark('(')]
    ) || matches!(after, [Text { .. } | Mark('+' | '%'), ..] | [Mark(')'), Mark('+' | '%'), ..])
        || matches!(after, [Mark('.'), Word("format" | "format_map" | "replace"), ..])
}

/// For each token, whether it is a string that its call joins to another, or fills in.
fn parts_in_r(tokens: &[Token]) -> Vec<bool> {
    struct Call<'a> {
        function: &'a str,
        unnamed: isize,
        strings: Vec<usize>,
    }
    let (mut is_part, mut calls) = (vec![false; tokens.len()], Vec::<Call>::new());
    for (at, token) in tokens.iter().enumerate() {
        match (token, calls.last_mut()) {
            (Mark('(' | '[' | '{'), _) => {
                let function = if let [.., Word(name)] = tokens[..at] { name } else { "" };
                calls.push(Call { function, unnamed: 1, strings: Vec::new() });
            }
            (Mark(','), Some(call)) => call.unnamed += 1,
            (Mark('='), Some(call)) => call.unnamed -= 1,
            (Text { .. }, Some(call)) => call.strings.push(at),
            (Mark(')' | ']' | '}'), Some(Call { function, unnamed, strings })) => {
                if FILLERS.contains(function) || (JOINERS.contains(function) && *unnamed > 1) {
                    strings.iter().for_each(|&string| is_part[string] = true);
                }
                calls.pop();
            }
            _ => {}
        }
    }
    is_part
}

/// The `code` of `code <- "…"`, or of `code = dedent("…")`.
fn assigned_name(before: &[Token]) -> Option<String> {
    let is_call = |token: &Token| matches!(token, Word(_) | Mark('(' | '.' | ':'));
    match &before[..=before.iter().rposition(|token| !is_call(token))?] {
        [.., Word(name), Mark(':'), Word("str"), Mark('=')]
        | [.., Word(name), Mark('=')]
        | [.., Word(name), Mark('<'), Mark('-')]
        | [.., Word(name), Mark('<'), Mark('<'), Mark('-')] => Some((*name).to_owned()),
        _ => None,
    }
}
