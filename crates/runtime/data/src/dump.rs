//! The reader of R dump files, as `stan_rdump()` and R's own `dump()` write them.

use stan_diagnostics::{Diagnostic, TextRange};

use crate::cursor::{Cursor, Parsed, shorten};
use crate::tree::{Builder, Field, Kind, NO_NUMBER, Node, Order, Table, not_finite};

const PLAIN_VALUES: &str = "an R dump holds plain values and is not run as code; \
    write the data with `cmdstanr::write_stan_json()` or `rstan::stan_rdump()`";

pub fn file(cursor: &mut Cursor) -> Parsed<Vec<Field>> {
    let mut fields = Vec::new();
    while cursor.peek().is_some() {
        let start = cursor.at;
        let Some(name) = name(cursor) else {
            return Err(unexpected(cursor, "the name of a variable"));
        };
        let name_range = cursor.since(start);
        skip_blanks(cursor);
        let has_arrow = cursor.rest().starts_with("<-");
        if !has_arrow && cursor.peek() != Some(b'=') {
            return Err(unexpected(cursor, "`<-`"));
        }
        cursor.at += 1 + usize::from(has_arrow);
        skip_blanks(cursor);
        let mut value = value(cursor)?;
        if !has_arrow && let Kind::Table(table) = &mut value.kind {
            table.foreign.get_or_insert((name_range, "`=` in place of `<-`"));
        }
        fields.push(Field { name: name.to_owned(), name_range, value });
        cursor.take_while(|byte| matches!(byte, b' ' | b'\t'));
        if !matches!(cursor.peek(), None | Some(b'\r' | b'\n' | b';' | b'#')) {
            return Err(unexpected(cursor, "the end of the line"));
        }
        cursor.eat(b';');
        skip_blanks(cursor);
    }
    Ok(fields)
}

pub fn skip_blanks(cursor: &mut Cursor) {
    cursor.skip_spaces();
    while cursor.peek() == Some(b'#') {
        cursor.take_while(|byte| !matches!(byte, b'\n' | b'\r'));
        cursor.skip_spaces();
    }
}

fn name<'a>(cursor: &mut Cursor<'a>) -> Option<&'a str> {
    match cursor.peek()? {
        quote @ (b'"' | b'\'' | b'`') => cursor.quoted(quote).ok(),
        b'0'..=b'9' => None,
        _ if cursor.rest().starts_with(char::REPLACEMENT_CHARACTER) => None,
        _ => Some(cursor.take_while(|byte| {
            byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'_' | 0x80..)
        }))
        .filter(|name| !name.is_empty()),
    }
}

/// Takes a name and the `sign` after it, or else nothing.
pub fn name_before<'a>(cursor: &mut Cursor<'a>, sign: u8) -> Option<&'a str> {
    let start = cursor.at;
    let found = name(cursor).filter(|_| {
        skip_blanks(cursor);
        cursor.eat(sign)
    });
    match found {
        Some(_) => skip_blanks(cursor),
        None => cursor.at = start,
    }
    found
}

/// Parses the arguments of a call, each with its name if it has one, and the closing bracket.
fn arguments<'a>(
    cursor: &mut Cursor<'a>,
    mut argument: impl FnMut(&mut Cursor<'a>, Option<(&'a str, TextRange)>) -> Parsed<()>,
) -> Parsed<()> {
    cursor.nested(|cursor| {
        let mut is_first = true;
        while !cursor.eat(b')') {
            if !std::mem::take(&mut is_first) && !cursor.eat(b',') {
                return Err(unexpected(cursor, "`,` or `)`"));
            }
            skip_blanks(cursor);
            let start = cursor.at;
            let label = name_before(cursor, b'=').map(|name| (name, cursor.since(start)));
            argument(cursor, label)?;
            skip_blanks(cursor);
        }
        Ok(())
    })
}

pub fn value(cursor: &mut Cursor) -> Parsed<Node> {
    cursor.count_part()?;
    let start = cursor.at;
    let kind = match name_before(cursor, b'(') {
        Some("structure") => structure(cursor, start)?,
        Some("list") => Kind::Record(list(cursor)?),
        _ => {
            cursor.at = start;
            return vector(cursor);
        }
    };
    Ok(Node { range: cursor.since(start), kind })
}

/// Members without names are numbered, as those of a tuple are.
pub fn list(cursor: &mut Cursor) -> Parsed<Vec<Field>> {
    let mut fields = Vec::new();
    arguments(cursor, |cursor, label| {
        let value = value(cursor)?;
        fields.push(match label {
            Some((name, name_range)) => Field { name: name.to_owned(), name_range, value },
            None => Field { name: (fields.len() + 1).to_string(), name_range: value.range, value },
        });
        Ok(())
    })?;
    Ok(fields)
}

fn structure(cursor: &mut Cursor, start: usize) -> Parsed<Kind> {
    let (first, mut order) = (cursor.at, Order::Columns);
    if name_before(cursor, b'=').is_some() {
        let message = "BUGS fills `structure(.Data = …)` by rows, and R fills it by columns";
        let help =
            "load the data in R, check its shape, and write it with `cmdstanr::write_stan_json()`";
        let mistake = || cursor.mistake(start, message).with_help(help);
        order = cursor.order_of_data_argument.ok_or_else(mistake)?;
        cursor.at = first;
    }
    let mut kind = None;
    arguments(cursor, |cursor, label| {
        let (name, name_range) = label.unwrap_or(("", cursor.since(cursor.at)));
        let table = match &mut kind {
            None => return value(cursor).map(|first| kind = Some(first.kind)),
            Some(Kind::Table(table)) => table,
            Some(_) => return skip_argument(cursor),
        };
        if name != ".Dim" {
            table.foreign.get_or_insert((name_range, "attributes other than `.Dim`"));
        }
        if !matches!(name, ".Dim" | "dim") {
            return skip_argument(cursor);
        }
        let sizes = value(cursor)?;
        if table.order == Order::Columns {
            table.order = order;
        }
        if !set_sizes(table, &sizes) {
            let message = format!("these sizes do not fit the {} numbers", table.numbers.len());
            return Err(cursor.mistake(sizes.range.start().into(), message).into());
        }
        Ok(())
    })?;
    kind.ok_or_else(|| cursor.mistake(start, "this `structure()` has no value").into())
}

/// Other attributes may hold any code, such as the call that made a table.
fn skip_argument(cursor: &mut Cursor) -> Parsed<()> {
    let mut depth = 0_usize;
    loop {
        cursor.take_while(|byte| !b"()[]{},\"'`".contains(&byte));
        match cursor.peek() {
            None => return Ok(()),
            Some(b',' | b')' | b']' | b'}') if depth == 0 => return Ok(()),
            Some(quote @ (b'"' | b'\'' | b'`')) => _ = cursor.quoted(quote)?,
            Some(other) => {
                depth += usize::from(b"([{".contains(&other));
                depth -= usize::from(b")]}".contains(&other));
                cursor.at += 1;
            }
        }
    }
}

fn set_sizes(table: &mut Table, sizes: &Node) -> bool {
    let Kind::Table(sizes) = &sizes.kind else { return false };
    table.sizes = sizes.numbers.iter().map(|&size| size as usize).collect();
    let are_whole = table.sizes.iter().zip(&sizes.numbers).all(|(&n, &x)| n as f64 == x);
    table.sizes.extend((table.order == Order::PairsByColumns).then_some(2));
    let count = table.sizes.iter().copied().fold(1, usize::saturating_mul);
    are_whole && count == table.numbers.len()
}

fn vector(cursor: &mut Cursor) -> Parsed<Node> {
    let start = cursor.at;
    let mut vector = Vector { builder: Builder::new(cursor, Order::Columns), complex_numbers: 0 };
    let is_container = vector.extend(cursor)?;
    let table = &mut vector.builder.table;
    let mut length = table.numbers.len();
    if vector.complex_numbers > 0 {
        if length != 2 * vector.complex_numbers {
            return Err(cursor.mistake(start, "only some of these numbers are complex").into());
        }
        length /= 2;
        table.order = Order::PairsByColumns;
    }
    table.sizes.extend(is_container.then_some(length));
    table.sizes.extend((vector.complex_numbers > 0).then_some(2));
    Ok(vector.builder.finish(cursor.since(start)))
}

struct Vector {
    builder: Builder,
    complex_numbers: usize,
}

impl Vector {
    /// Appends what comes next, and says whether that was a container.
    fn extend(&mut self, cursor: &mut Cursor) -> Parsed<bool> {
        let start = cursor.at;
        match name_before(cursor, b'(') {
            None => return self.extend_by_literal(cursor),
            Some("c") => arguments(cursor, |cursor, label| {
                if let Some((_, range)) = label {
                    self.builder.note_foreign(range, "names on the elements of a vector");
                }
                self.extend(cursor).map(drop)
            })?,
            Some(
                kind @ ("integer" | "double" | "numeric" | "logical" | "character" | "complex"),
            ) => {
                let count = cursor.take_while(|byte| byte.is_ascii_digit()).parse().ok();
                let count = count.filter(|&count| count == 0 || !kind.starts_with('c'));
                let Some(count) = count.filter(|_| cursor.eat(b')')) else {
                    return Err(unexpected(cursor, "a length and `)`"));
                };
                if !matches!(kind, "integer" | "double") {
                    let what = "empty vectors other than `integer(0)` and `double(0)`";
                    self.builder.note_foreign(cursor.since(start), what);
                }
                self.sequence(cursor, start, count, |_| 0.0)?;
            }
            Some(function) => {
                let message = format!("a data file cannot call `{}()` here", shorten(function));
                return Err(cursor.mistake(start, message).with_help(PLAIN_VALUES).into());
            }
        }
        Ok(true)
    }

    fn extend_by_literal(&mut self, cursor: &mut Cursor) -> Parsed<bool> {
        let start = cursor.at;
        if cursor.rest().starts_with("NULL") {
            cursor.at += "NULL".len();
            self.builder.note_foreign(cursor.since(start), "`NULL` for an empty container");
            return Ok(true);
        }
        let first = self.scalar(cursor)?;
        let end = cursor.at;
        cursor.take_while(|byte| byte == b' ');
        if cursor.eat(b':') {
            skip_blanks(cursor);
            let last = self.scalar(cursor)?;
            if first.fract() != 0.0 || last.fract() != 0.0 {
                return Err(cursor.mistake(start, "the ends of a range must be whole").into());
            }
            let (count, step) = ((last - first).abs() + 1.0, (last - first).signum());
            self.sequence(cursor, start, count as usize, |index| first + step * index as f64)?;
            return Ok(true);
        }
        cursor.at = end;
        if matches!(cursor.peek(), Some(b'+' | b'-')) {
            let imaginary = self.scalar(cursor)?;
            if !cursor.eat(b'i') {
                let mistake = cursor.mistake(start, "a data file cannot hold arithmetic");
                return Err(mistake.with_help(PLAIN_VALUES).into());
            }
            self.complex_numbers += 1;
            self.builder.note_foreign(cursor.since(start), "complex numbers written as `1+2i`");
            self.sequence(cursor, start, 2, |part| [first, imaginary][part])?;
        } else {
            self.builder.push(cursor, start, first)?;
        }
        Ok(false)
    }

    fn sequence(
        &mut self,
        cursor: &mut Cursor,
        start: usize,
        count: usize,
        number: impl Fn(usize) -> f64,
    ) -> Parsed<()> {
        cursor.count_numbers(count)?;
        (0..count).for_each(|index| self.builder.push_counted(cursor, start, number(index)));
        Ok(())
    }

    fn scalar(&mut self, cursor: &mut Cursor) -> Parsed<f64> {
        let (start, text) = (cursor.at, cursor.rest());
        if let Some(quote @ (b'"' | b'\'')) = cursor.peek() {
            return cursor.quoted(quote).map(|_| self.builder.unreadable());
        }
        let _ = cursor.eat(b'-') || cursor.eat(b'+');
        let number = if cursor.take_while(|byte| byte.is_ascii_digit() || byte == b'.').is_empty() {
            cursor.take_while(|byte| byte.is_ascii_alphabetic() || byte == b'_');
            match &text[..cursor.at - start] {
                word @ ("TRUE" | "T" | "FALSE" | "F") => {
                    self.builder
                        .note_foreign(cursor.since(start), "`TRUE` and `FALSE` for 1 and 0");
                    Some(f64::from(word.starts_with('T')))
                }
                word if word == "NA" || word.starts_with("NA_") => Some(NO_NUMBER),
                word => not_finite(word),
            }
        } else {
            if cursor.eat(b'e') || cursor.eat(b'E') {
                let _ = cursor.eat(b'-') || cursor.eat(b'+');
                cursor.take_while(|byte| byte.is_ascii_digit());
            }
            let digits = &text[..cursor.at - start];
            cursor.eat(b'L');
            self.builder.digits(cursor, start, digits)
        };
        number.ok_or_else(|| {
            cursor.at = start;
            unexpected(cursor, "a number")
        })
    }
}

fn unexpected(cursor: &mut Cursor, wanted: &str) -> Box<Diagnostic> {
    let mut mistake = cursor.expected(wanted);
    mistake.help.get_or_insert_with(|| PLAIN_VALUES.to_owned());
    mistake.into()
}
