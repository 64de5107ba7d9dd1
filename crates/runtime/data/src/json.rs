//! The reader of Stan JSON.

use stan_diagnostics::TextRange;

use crate::cursor::{Cursor, Parsed, shorten};
use crate::tree::{Builder, Field, Kind, NO_NUMBER, Node, Order, Uneven, not_finite};

pub fn file(cursor: &mut Cursor) -> Parsed<Vec<Field>> {
    if cursor.peek() != Some(b'{') {
        let help =
            r#"JSON data is one object with a key for each variable: {"N": 2, "y": [1.5, 0.3]}"#;
        return Err(cursor.expected("`{`").with_help(help).into());
    }
    let fields = object(cursor)?;
    cursor.skip_spaces();
    match cursor.peek() {
        None => Ok(fields),
        Some(_) => Err(unexpected(cursor, "the end of the file")),
    }
}

pub fn value(cursor: &mut Cursor) -> Parsed<Node> {
    cursor.count_part()?;
    let start = cursor.at;
    let is_opening = |byte: &u8| *byte == b'[' || byte.is_ascii_whitespace();
    let kind = if cursor.peek() == Some(b'{') {
        Kind::Record(object(cursor)?)
    } else if cursor.rest().bytes().find(|byte| !is_opening(byte)) == Some(b'{') {
        let mut nodes = Vec::new();
        items(cursor, b']', |cursor| value(cursor).map(|node| nodes.push(node)))?;
        Kind::List(nodes)
    } else {
        let mut builder = Builder::new(cursor, Order::Rows);
        part_of_table(cursor, &mut builder, 0)?;
        return Ok(builder.finish(cursor.since(start)));
    };
    Ok(Node { range: cursor.since(start), kind })
}

/// Parses what lies between the bracket that comes next and `close`, and counts it.
fn items(
    cursor: &mut Cursor,
    close: u8,
    mut item: impl FnMut(&mut Cursor) -> Parsed<()>,
) -> Parsed<usize> {
    cursor.nested(|cursor| {
        cursor.at += 1;
        cursor.skip_spaces();
        let mut count = 0;
        while !cursor.eat(close) {
            if count > 0 && !cursor.eat(b',') {
                return Err(unexpected(cursor, &format!("`,` or `{}`", close as char)));
            }
            let after_comma = cursor.at;
            cursor.skip_spaces();
            if cursor.peek() == Some(close) {
                cursor.at = after_comma;
                let message = "JSON allows no comma after the last item";
                return Err(cursor.mistake(after_comma - 1, message).with_help("remove it").into());
            }
            item(cursor)?;
            count += 1;
            cursor.skip_spaces();
        }
        Ok(count)
    })
}

fn object(cursor: &mut Cursor) -> Parsed<Vec<Field>> {
    let mut fields = Vec::new();
    items(cursor, b'}', |cursor| {
        let start = cursor.at;
        if cursor.peek() != Some(b'"') {
            return Err(unexpected(cursor, "a name in double quotes"));
        }
        let name = unescape(cursor.quoted(b'"')?);
        let name_range = cursor.since(start);
        cursor.skip_spaces();
        if !cursor.eat(b':') {
            return Err(unexpected(cursor, "`:`"));
        }
        cursor.skip_spaces();
        fields.push(Field { name, name_range, value: value(cursor)? });
        Ok(())
    })?;
    fields.shrink_to_fit();
    Ok(fields)
}

/// Only `\u` escapes can be part of a variable's name or of a number.
fn unescape(written: &str) -> String {
    let mut pieces = written.split("\\u");
    let mut text = pieces.next().unwrap_or("").to_owned();
    for piece in pieces {
        let code = piece.get(..4).and_then(|digits| u32::from_str_radix(digits, 16).ok());
        text.push(code.and_then(char::from_u32).unwrap_or(char::REPLACEMENT_CHARACTER));
        text.push_str(piece.get(4..).unwrap_or(""));
    }
    text
}

fn part_of_table(cursor: &mut Cursor, builder: &mut Builder, depth: usize) -> Parsed<()> {
    const NOT_YET_CLOSED: usize = usize::MAX;
    let start = cursor.at;
    if cursor.peek() != Some(b'[') {
        let number = element(cursor, builder)?;
        if depth != builder.table.sizes.len() {
            note_uneven(builder, cursor.since(start), || {
                "this is no list, unlike the others".into()
            });
        }
        return builder.push(cursor, start, number);
    }
    let is_deepest = depth == builder.table.sizes.len();
    let stands_among_numbers = is_deepest && !builder.table.numbers.is_empty();
    if is_deepest {
        builder.table.sizes.push(NOT_YET_CLOSED);
    }
    let count = items(cursor, b']', |cursor| part_of_table(cursor, builder, depth + 1))?;
    let usual = std::mem::replace(&mut builder.table.sizes[depth], count);
    if stands_among_numbers {
        note_uneven(builder, cursor.since(start), || "this is a list among numbers".into());
    } else if usual != count && usual != NOT_YET_CLOSED {
        note_uneven(builder, cursor.since(start), || {
            format!("this list has length {count}, and those before it have length {usual}")
        });
    }
    Ok(())
}

#[cold]
fn note_uneven(builder: &mut Builder, range: TextRange, problem: impl FnOnce() -> String) {
    builder.table.uneven.get_or_insert_with(|| Box::new(Uneven { range, problem: problem() }));
}

fn element(cursor: &mut Cursor, builder: &mut Builder) -> Parsed<f64> {
    let start = cursor.at;
    let word = match cursor.peek() {
        Some(b'{') => return object(cursor).map(|_| builder.unreadable()),
        Some(b'"') => {
            let word = unescape(cursor.quoted(b'"')?);
            // jsonlite writes a missing number as "NA".
            let number = named_number(cursor, builder, start, &word);
            let number = number.or((word == "NA").then_some(NO_NUMBER));
            return Ok(number.unwrap_or_else(|| builder.unreadable()));
        }
        _ => cursor
            .take_while(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'-' | b'+')),
    };
    let number = match word.strip_prefix('-').unwrap_or(word).as_bytes() {
        [] => {
            cursor.at = start;
            return Err(unexpected(cursor, "a value"));
        }
        // Most likely the thousands of `1,000`, which must not pass for two numbers.
        [b'0', b'0'..=b'9', ..] => None,
        [b'0'..=b'9', ..] => builder.digits(cursor, start, word),
        [b'.' | b'+', b'0'..=b'9', ..] => {
            builder.note_foreign(cursor.since(start), "a number that starts with `.` or `+`");
            builder.digits(cursor, start, word)
        }
        _ if matches!(word, "true" | "false") => {
            builder.note_foreign(cursor.since(start), "`true` and `false` for 1 and 0");
            Some(f64::from(word == "true"))
        }
        _ if matches!(word, "null" | "NA") => Some(NO_NUMBER),
        _ => named_number(cursor, builder, start, word),
    };
    number.ok_or_else(|| {
        let mistake = cursor.mistake(start, format!("`{}` is not a JSON value", shorten(word)));
        mistake.with_help("write a number such as `1250`, `-0.5` or `1e-3`").into()
    })
}

fn named_number(cursor: &Cursor, builder: &mut Builder, start: usize, word: &str) -> Option<f64> {
    let number = not_finite(word)?;
    if !matches!(word, "NaN" | "Inf" | "-Inf" | "Infinity" | "-Infinity") {
        let what = r#"spellings other than "NaN", "Inf", "-Inf", "Infinity" and "-Infinity""#;
        builder.note_foreign(cursor.since(start), what);
    }
    Some(number)
}

fn unexpected(cursor: &mut Cursor, wanted: &str) -> Box<stan_diagnostics::Diagnostic> {
    let help = match cursor.rest().chars().next() {
        Some('/' | '#') => Some("JSON has no comments"),
        Some('\'' | '“' | '”' | '‘' | '’') => Some("JSON takes straight double quotes"),
        Some('−' | '–') => Some("this is a typographic dash; type a plain `-`"),
        _ => None,
    };
    let mut mistake = cursor.expected(wanted);
    mistake.help = mistake.help.or(help.map(str::to_owned));
    mistake.into()
}
