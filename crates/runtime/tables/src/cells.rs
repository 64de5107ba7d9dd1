//! What one cell says, in the ways that programs and countries write numbers.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cell {
    Missing,
    Text,
    /// The same number under either decimal mark.
    Plain(f64),
    /// A number only where the decimal mark is a point, or only where it is a comma.
    Point(f64),
    Comma(f64),
    /// Such as `1,234`.
    Either {
        point: f64,
        comma: f64,
    },
}

const TRUE: [&str; 6] = ["true", "wahr", "vrai", "verdadero", "vero", "waar"];
const FALSE: [&str; 5] = ["false", "falsch", "faux", "falso", "onwaar"];
/// Besides the mark that is not the decimal one.
const THOUSANDS_MARKS: [char; 5] = [' ', '\u{a0}', '\u{202f}', '\'', '’'];

/// Words such as `None` are left out, since they may well name a group.
pub fn is_missing(text: &str) -> bool {
    matches!(
        text,
        "" | "NA" | "N/A" | "n/a" | "#N/A" | "<NA>" | "NaN" | "nan" | "NULL" | "null" | "." | "-"
    )
}

#[inline]
pub fn read(text: &str) -> Cell {
    match text.parse::<f64>() {
        Ok(number) if number.is_nan() => Cell::Missing,
        Ok(number) => match text.bytes().rev().position(|byte| byte == b'.') {
            None => Cell::Plain(number),
            Some(3) => under_both_marks(text),
            Some(_) => Cell::Point(number),
        },
        Err(_) if is_missing(text) => Cell::Missing,
        Err(_) => under_both_marks(text),
    }
}

fn under_both_marks(text: &str) -> Cell {
    let is_among = |words: &[&str]| words.iter().any(|word| text.eq_ignore_ascii_case(word));
    match (under(text, '.', ','), under(text, ',', '.')) {
        (Some(point), Some(comma)) if point == comma => Cell::Plain(point),
        (Some(point), Some(comma)) => Cell::Either { point, comma },
        (Some(number), None) => Cell::Point(number),
        (None, Some(number)) => Cell::Comma(number),
        _ if is_among(&TRUE) => Cell::Plain(1.0),
        _ if is_among(&FALSE) => Cell::Plain(0.0),
        _ => Cell::Text,
    }
}

/// The number, given its decimal mark and the other one, which may set off thousands.
fn under(text: &str, decimal: char, other: char) -> Option<f64> {
    let unsigned = text.strip_prefix(['-', '−', '+']).unwrap_or(text);
    let (whole, fraction) = unsigned.split_once(decimal).unwrap_or((unsigned, ""));
    let is_mark = |letter| letter == other || THOUSANDS_MARKS.contains(&letter);
    let mut groups = whole.split(is_mark);
    let first = groups.next()?;
    let is_group =
        |group: &str| group.len() == 3 && group.bytes().all(|byte| byte.is_ascii_digit());
    let is_grouped =
        (1..=3).contains(&first.len()) && !first.starts_with('0') && groups.all(is_group);
    if first.len() < whole.len() && !is_grouped || fraction.contains(is_mark) {
        return None;
    }
    let digits = unsigned.chars().filter(|&letter| !is_mark(letter));
    let plain: String = digits.map(|letter| if letter == decimal { '.' } else { letter }).collect();
    let size =
        plain.parse::<f64>().ok().filter(|size| size.is_sign_positive() && !size.is_nan())?;
    Some(if text.starts_with(['-', '−']) { -size } else { size })
}

#[cfg(test)]
mod tests {
    use super::Cell::*;

    #[test]
    fn a_number_is_read_under_each_mark_that_it_fits() {
        for (text, wanted) in [
            ("12", Plain(12.0)),
            ("1e+05", Plain(1e5)),
            ("−3", Plain(-3.0)),
            ("1\u{a0}234", Plain(1234.0)),
            ("TRUE", Plain(1.0)),
            ("2.5", Point(2.5)),
            ("0.125", Point(0.125)),
            ("1234.567", Point(1234.567)),
            ("1,234.5", Point(1234.5)),
            ("1,234,567", Point(1234567.0)),
            ("-2,5", Comma(-2.5)),
            ("1,5E-03", Comma(0.0015)),
            ("1.234,5", Comma(1234.5)),
            ("1,234", Either { point: 1234.0, comma: 1.234 }),
            ("-1.234", Either { point: -1.234, comma: -1234.0 }),
            ("NA", Missing),
            ("NaN", Missing),
            ("12%", Text),
            ("1,23,4", Text),
            ("1 2", Text),
            ("--1", Text),
            ("01.02.2024", Text),
        ] {
            assert_eq!(super::read(text), wanted, "{text}");
        }
    }
}
