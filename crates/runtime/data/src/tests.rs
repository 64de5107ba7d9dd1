//! Both formats, read against declared shapes.

use stan_diagnostics::{Diagnostic, FileId, Source, Span};
use stan_value::{Form, Shape};

use crate::DataFile;

fn parse(text: &str) -> Result<DataFile, Vec<Diagnostic>> {
    DataFile::parse(FileId(1), &Source { path: "data".into(), text: text.into() })
}

fn dense(form: Form, rows: usize, columns: usize) -> Shape {
    Shape::Dense { form, rows, columns, complex: false }
}

fn vector(size: usize) -> Shape {
    dense(Form::Vector, size, 1)
}

fn array(size: usize, element: Shape) -> Shape {
    Shape::Array(size, Box::new(element))
}

/// The value of `x` as `print` shows it, and the findings.
fn read(text: &str, shape: &Shape) -> (Option<String>, Vec<Diagnostic>) {
    let mut findings = Vec::new();
    let value = parse(text).unwrap().read("x", shape, Span::default(), &mut findings);
    assert_eq!(value.is_none(), findings.iter().any(Diagnostic::is_error), "{text}");
    (value.map(|value| value.to_string()), findings)
}

#[test]
fn forms_that_cmdstan_reads_are_read_without_remark() {
    let matrix = || dense(Form::Matrix, 2, 3);
    let pair = || Shape::Tuple(vec![Shape::Int, vector(2)]);
    let complex_row = Shape::Dense { form: Form::RowVector, rows: 1, columns: 2, complex: true };
    for (text, shape, wanted) in [
        (r#"{"x": [[1, 2, 3], [4, 5, 6]]}"#, matrix(), "[[1,2,3],[4,5,6]]"),
        ("x <- structure(c(1, 4, 2, 5, 3, 6), .Dim = c(2L, 3L))", matrix(), "[[1,2,3],[4,5,6]]"),
        (
            "x <- structure(1:4, .Dim = c(2, 1, 2))",
            array(2, dense(Form::Matrix, 1, 2)),
            "[[[1,3]],[[2,4]]]",
        ),
        ("\u{feff}{\"note\": \"é\\\"\",\r\n\"\\u0078\": -3}", Shape::Int, "-3"),
        (r#"{"x": [NaN, "Inf", -Infinity, 7000000000]}"#, vector(4), "[nan,inf,-inf,7e+09]"),
        ("# saved\n\"x\" <-\n1:-1 # down\ny <- 'a'", array(3, Shape::Int), "[1,0,-1]"),
        ("x <- 1; x <- 2.5e-1", Shape::Real, "0.25"),
        (r#"{"x": []}"#, array(2, vector(0)), "[[],[]]"),
        ("{}", dense(Form::Matrix, 0, 2), "[]"),
        ("x <- structure(integer(0), .Dim = c(0, 2))", dense(Form::Matrix, 0, 2), "[]"),
        (r#"{"x": [{"2": [1, 2], "1": 3}]}"#, array(1, pair()), "[(3,[1,2])]"),
        (r#"{"x": [[1, 2], [3, 4]]}"#, complex_row.clone(), "[(1,2),(3,4)]"),
        ("x <- structure(c(1, 3, 2, 4), .Dim = c(2, 2))", complex_row, "[(1,2),(3,4)]"),
    ] {
        assert_eq!(read(text, &shape), (Some(wanted.to_owned()), Vec::new()), "{text}");
    }
}

#[test]
fn forms_that_only_we_read_get_one_hint() {
    for (text, shape, wanted) in [
        (r#"{"x": [1e+05, 3.0]}"#, array(2, Shape::Int), "[100000,3]"),
        (r#"{"x": [true, false]}"#, array(2, Shape::Int), "[1,0]"),
        (r#"{"x": 4}"#, dense(Form::Matrix, 1, 1), "[[4]]"),
        (r#"{"x": [4]}"#, Shape::Int, "4"),
        (r#"{"x": "+inf"}"#, Shape::Real, "inf"),
        ("x = c(TRUE, FALSE)", vector(2), "[1,0]"),
        ("x <- c(a = 1, `b c` = .5)", vector(2), "[1,0.5]"),
        ("x <- list(1:2, c(3, 4))", array(2, vector(2)), "[[1,2],[3,4]]"),
        (
            "x <- structure(1:2, call = quote(xtabs(n ~ a[1, \")\"], d)), dim = 2L)",
            vector(2),
            "[1,2]",
        ),
        ("x <- c(1+2i, -3-4i)", array(2, Shape::Complex), "[(1,2),(-3,-4)]"),
        ("x <- structure(2:1, levels = c(\"a\", \"b\"), class = \"factor\")", vector(2), "[2,1]"),
        (
            "x <- structure(1:2, dim = 1:2, dimnames = list(NULL, c(\"a\", \"b\")))",
            dense(Form::Matrix, 1, 2),
            "[[1,2]]",
        ),
    ] {
        let (value, findings) = read(text, &shape);
        assert_eq!((value.as_deref(), findings.len()), (Some(wanted), 1), "{text}");
    }
}

#[test]
fn a_mistake_names_the_element_and_points_at_it() {
    let ints = || array(2, Shape::Int);
    let square = || dense(Form::Matrix, 2, 2);
    for (text, shape, said, place) in [
        (r#"{"x": [2, 3.7]}"#, ints(), "`x[2]` is 3.7", "3.7"),
        (r#"{"x": [[1, 2], [null, 4]]}"#, square(), "`x[2, 1]` is null", "null"),
        ("x <- structure(c(1, 2, NA, 4), .Dim = c(2, 2))", square(), "`x[1, 2]` is NA", "NA"),
        ("x <- 9000000000", Shape::Int, "2147483647", "9000000000"),
        (r#"{"x": 1e999}"#, Shape::Real, "too large", "1e999"),
        (r#"{"x": ["1", "2"]}"#, ints(), "1 more element", "\"1\""),
        (r#"{"x": [[1, 2], [3]]}"#, square(), "not all alike", "[3]"),
        (r#"{"x": [1, [2]]}"#, ints(), "not all alike", "[2]"),
        (r#"{"x": [[1], [2]]}"#, vector(2), "2 × 1", "[[1], [2]]"),
        (r#"{"x": [1, 2, 3, 4]}"#, square(), "has 4 elements", "[1, 2, 3, 4]"),
        (r#"{"x": []}"#, vector(3), "3 elements", "[]"),
        (r#"{"x": 1}"#, vector(0), "0 elements", "1"),
        (r#"{"x": {"1": 1, "2": 0.5}}"#, Shape::Tuple(vec![Shape::Int; 2]), "`x.2` is 0.5", "0.5"),
        (r#"{"x": 1, "x": 2}"#, Shape::Int, "twice", "\"x\""),
        (r#"{"X": 1}"#, Shape::Int, "no value for `x`", "\"X\""),
        ("x <- list(1:2, 3:4)", square(), "has a list", "list(1:2, 3:4)"),
        ("x <- list(b = 1, a = 2)", ints(), "named parts", "list(b = 1, a = 2)"),
        ("all <- list(x = 1)", Shape::Int, "no value for `x`", "all"),
    ] {
        let (_, findings) = read(text, &shape);
        assert!(findings[0].message.contains(said), "{text}: {}", findings[0].message);
        assert_eq!(&text[findings[0].related[0].span.range], place, "{text}");
    }
}

#[test]
fn numbers_are_found_again() {
    for (text, indices, wanted) in [
        (r#"{"x": [[11, 12], [21, 22]]}"#, &[1, 0][..], "21"),
        (r#"{"x": [[11, 12], [21, 22]]}"#, &[1], "21, 22"),
        ("x <- structure(c(11, 21, 12, 22), .Dim = c(2, 2))", &[0, 1], "12"),
        (r#"{"x": [5, 6]}"#, &[1, 0], "6"),
        (r#"{"x": [{"1": 0, "2": [7, 8]}]}"#, &[0, 1, 1], "8"),
        (r#"{"x": 9}"#, &[0], "9"),
    ] {
        assert_eq!(&text[parse(text).unwrap().locate("x", indices).unwrap().range], wanted);
    }
}

#[test]
fn broken_and_oversized_files_are_refused() {
    let deep = format!("{{\"x\": {}", "[".repeat(100_000));
    let deep_dump = format!("x <- {}", "c(".repeat(100_000));
    for (text, said) in [
        (r#"{"x": [1,000]}"#, "`000`"),
        (r#"{"x": [1, 2,]}"#, "no comma"),
        (r#"{"x": 1} {"x": 2}"#, "the end of the file"),
        (r#"{"x": [1, 2"#, "ends"),
        ("x <- 1 - 2", "the end of the line"),
        ("x <- rep(1, 3)", "`rep()`"),
        ("x <- structure(1:5, .Dim = c(2, 2))", "5 numbers"),
        ("x <- structure(.Data = 1:4, .Dim = c(2, 2))", "BUGS"),
        ("x <- 1:2000000000", "50 million"),
        (&deep, "64 deep"),
        (&deep_dump, "64 deep"),
    ] {
        let message = parse(text).err().unwrap().remove(0).message;
        assert!(message.contains(said), "{message}");
    }
}

#[test]
fn other_kinds_of_file_are_named() {
    for (path, text, said) in [
        ("d.RData", "\x1f\u{fffd}\x08", "R's binary format"),
        ("d.txt", "# rats\nlist (N = 2, y = c(1, 2))", "as BUGS writes it"),
        ("d.json", "\u{fffd}\u{fffd}{\0}\0", "UTF-16"),
        ("d.R", "\0N\0=\x001", "UTF-16"),
        ("d.csv", "site,count\n1,4\n", "a table"),
        ("d.json", "[\n  {\"site\": 1}]", "a data frame"),
        ("d.json", r#"["{\"N\": 1}"]"#, "inside a string"),
    ] {
        let parsed = DataFile::parse(FileId(1), &Source { path: path.into(), text: text.into() });
        let message = parsed.err().unwrap().remove(0).message;
        assert!(message.contains(said), "{message}");
    }
}

#[test]
fn no_damage_to_a_file_causes_a_panic() {
    for text in [
        r#"{"é": "\u00e9\\", "x": [[1.5e3, true], ["NaN", {"1": [-2]}]]}"#,
        "`é` <- 'é\\''\nx <- structure(c(a = 1L, 2:3, -1e+2), dim = c(2, 2), n = list(NULL, 1+2i))",
    ] {
        let cuts: Vec<usize> = text.char_indices().map(|(at, _)| at).chain([text.len()]).collect();
        for (position, &from) in cuts.iter().enumerate() {
            for &to in &cuts[position..] {
                let damaged = format!("{}{}", &text[..from], &text[to..]);
                match parse(&damaged) {
                    Ok(file) => {
                        read(&damaged, &dense(Form::Matrix, 2, 2));
                        file.locate("x", &[1, 1]);
                    }
                    Err(errors) => assert!(
                        damaged.get(std::ops::Range::<usize>::from(errors[0].span.range)).is_some()
                    ),
                }
            }
        }
    }
}
