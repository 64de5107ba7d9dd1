//! The forms of data that only BUGS models have: WinBUGS's lists, and its columns of numbers.

use std::collections::BTreeMap;

use stan_diagnostics::TextRange;

use crate::cursor::{Cursor, Parsed};
use crate::dump::{self, name_before, skip_blanks};
use crate::tree::{Field, Kind, Node, Order, Table};

/// An R dump, or any number of lists and blocks of columns.
pub fn file(cursor: &mut Cursor) -> Parsed<Vec<Field>> {
    let mut fields = Vec::new();
    while cursor.peek().is_some() {
        let start = cursor.at;
        if name_before(cursor, b'(') == Some("list") {
            cursor.order_of_data_argument = Some(Order::Rows);
            fields.extend(dump::list(cursor)?);
        } else {
            cursor.at = start;
            let has_columns = name_before(cursor, b'[').is_some();
            cursor.at = start;
            cursor.order_of_data_argument = Some(Order::Columns);
            fields.extend(if has_columns { columns(cursor)? } else { dump::file(cursor)? });
        }
        skip_blanks(cursor);
    }
    Ok(fields)
}

struct Heading<'a> {
    name: &'a str,
    /// After the first, which is left empty. They count from 1.
    indices: Vec<usize>,
    range: TextRange,
}

type Cell = (f64, TextRange);

/// Headings such as `age[] Y[,1] Y[,2]`, then the rows, and `END`.
fn columns(cursor: &mut Cursor) -> Parsed<Vec<Field>> {
    let mut headings = Vec::new();
    while let Some(heading) = heading(cursor)? {
        headings.push(heading);
    }
    let mut cells: Vec<Cell> = Vec::new();
    while cursor.peek().is_some() && !cursor.rest().starts_with("END") {
        let start = cursor.at;
        cursor.count_numbers(1)?;
        let number = match cursor.take_while(|byte| !byte.is_ascii_whitespace() && byte != b'#') {
            "NA" => Ok(f64::NAN),
            word => word.parse(),
        };
        let Ok(number) = number else {
            cursor.at = start;
            return Err(cursor.expected("a number, `NA` or `END`").into());
        };
        cells.push((number, cursor.since(start)));
        skip_blanks(cursor);
    }
    let (end, width) = (cursor.at, headings.len());
    cursor.take_while(|byte| b"END".contains(&byte));
    if !cells.len().is_multiple_of(width) {
        let message = format!("{} numbers do not fill rows of {width} columns", cells.len());
        return Err(cursor.mistake(end, message).into());
    }
    let mut by_name: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
    for (column, heading) in headings.iter().enumerate() {
        by_name.entry(heading.name).or_default().push(column);
    }
    by_name.into_values().map(|own| variable(cursor, &headings, own, &cells)).collect()
}

fn heading<'a>(cursor: &mut Cursor<'a>) -> Parsed<Option<Heading<'a>>> {
    let start = cursor.at;
    let Some(name) = name_before(cursor, b'[') else { return Ok(None) };
    cursor.count_part()?;
    let mut indices = Vec::new();
    while !cursor.eat(b']') {
        if !cursor.eat(b',') {
            return Err(cursor.expected("`,` or `]`").into());
        }
        cursor.skip_spaces();
        let index = cursor.take_while(|byte| byte.is_ascii_digit()).parse().ok();
        indices.push(index.filter(|&index| index > 0).ok_or_else(|| cursor.expected("an index"))?);
        cursor.skip_spaces();
    }
    let range = cursor.since(start);
    skip_blanks(cursor);
    Ok(Some(Heading { name, indices, range }))
}

/// Joins the columns at the positions `own`, which have one name.
fn variable(
    cursor: &mut Cursor,
    headings: &[Heading],
    mut own: Vec<usize>,
    cells: &[Cell],
) -> Parsed<Field> {
    let indices = |column: usize| &headings[column].indices;
    own.sort_by_key(|&column| indices(column));
    let Heading { name, indices: sizes, range } = &headings[own[own.len() - 1]];
    let is_inside = |&column: &usize| {
        indices(column).len() == sizes.len()
            && indices(column).iter().zip(sizes).all(|(a, b)| a <= b)
    };
    let is_whole = own.iter().all(is_inside)
        && own.windows(2).all(|pair| indices(pair[0]) != indices(pair[1]))
        && sizes.iter().copied().fold(1, usize::saturating_mul) == own.len();
    if !is_whole {
        cursor.at = range.end().into();
        let message = format!("a column of `{name}` is absent, or is given twice");
        return Err(cursor.mistake(range.start().into(), message).into());
    }
    let rows = cells.chunks(headings.len());
    let sizes = [&[rows.len()], &sizes[..]].concat();
    let (numbers, places): (Vec<f64>, Vec<TextRange>) =
        rows.flat_map(|row| own.iter().map(|&column| row[column])).unzip();
    let table =
        Table { sizes, numbers, locate: Some(Box::new(move |at| places[at])), ..Table::default() };
    let value = Node { range: *range, kind: Kind::Table(Box::new(table)) };
    Ok(Field { name: (*name).to_owned(), name_range: *range, value })
}

#[cfg(test)]
mod tests {
    use stan_diagnostics::{FileId, Source};

    use crate::DataFile;

    fn parse(text: &str) -> Result<DataFile, String> {
        let source = Source { path: "data".into(), text: text.into() };
        DataFile::parse_for_bugs(FileId(1), &source).map_err(|found| found[0].message.clone())
    }

    #[test]
    fn every_form_gives_the_same_matrix_and_the_same_places() {
        for text in [
            "Y.obs <- structure(c(1, 4, NA, 5, 3, 6), .Dim = c(2L, 3L))",
            "`Y.obs` <- structure(.Data = c(1, 4, NA, 5, 3, 6), .Dim = c(2, 3))\n.RNG.name <- 'a'",
            "# WinBUGS\nlist(N = 2, Y.obs = structure(.Data = c(1, NA, 3,\n4, 5, 6), .Dim = c(2, 3)))",
            "list(Y.obs = structure(c(1, 4, NA, 5, 3, 6), dim = 2:3))",
            "list(N = 2)\nY.obs[,2] x[] Y.obs[ , 1] Y.obs[,3]\nNA -1 1 3 # first\n5 0 4 6\nEND\nlist(M = 1)",
            r#"{"Y.obs": [[true, null, 3], [4, 5, 6]]}"#,
            r#"{"Y.obs": [[1, "NA", 3], [4, 5, 6]]}"#,
        ] {
            let data = parse(text).unwrap();
            let array = format!("{:?}", data.array("Y.obs").unwrap());
            assert_eq!(array, "([2, 3], [1.0, NaN, 3.0, 4.0, 5.0, 6.0])", "{text}");
            assert_eq!(&text[data.locate("Y.obs", &[1, 0]).unwrap().range], "4");
        }
    }

    #[test]
    fn the_last_index_of_a_list_changes_fastest() {
        let dumped = parse("x <- structure(c(1, 5, 3, 7, 2, 6, 4, 8), .Dim = c(2, 2, 2))").unwrap();
        let listed = parse("list(x = structure(.Data = 1:8, .Dim = c(2, 2, 2)), n = 3)").unwrap();
        assert_eq!(listed.array("x"), Some((vec![2; 3], (1..=8).map(f64::from).collect())));
        assert_eq!(dumped.array("x"), listed.array("x"));
        assert_eq!(listed.array("n"), Some((vec![], vec![3.0])));
    }

    #[test]
    fn words_are_not_taken_for_missing_numbers() {
        for text in
            ["x <- c('a', NA)", "x <- 1e999", r#"{"x": [1, "a"]}"#, r#"{"x": [[1], [2, 3]]}"#]
        {
            assert_eq!(parse(text).unwrap().array("x"), None, "{text}");
        }
    }

    #[test]
    fn broken_columns_are_refused() {
        for (text, message) in [
            ("x[] y[]\n1 2 3 END", "3 numbers do not fill rows of 2 columns"),
            ("y[,1] y[,3]\n1 2 END", "a column of `y` is absent, or is given twice"),
            ("y[] y[]\n1 2 END", "a column of `y` is absent, or is given twice"),
            ("y[1] 1", "the data file has `1` where `,` or `]` should be"),
            ("y[] 1 two", "the data file has `two` where a number, `NA` or `END` should be"),
        ] {
            assert_eq!(parse(text).err().as_deref(), Some(message));
        }
    }
}
