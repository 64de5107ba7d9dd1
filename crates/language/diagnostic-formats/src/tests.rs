//! Each format on awkward files.

use serde_json::json;
use stan_diagnostics::{Code, Diagnostic, FileId, Group, Source, Sources, Span, TextRange};

static CODE: Code = Code { name: "sample", group: Group::Data, summary: "", explanation: "" };

fn span(file: u32, start: usize, length: usize) -> Span {
    Span::new(FileId(file), TextRange::at((start as u32).into(), (length as u32).into()))
}

/// An error on `y` in a model, which points at `-7` far along a data file's only line.
fn sample(model_path: &str) -> (Vec<Diagnostic>, Sources) {
    let model = "\u{feff}data {\r\n  /* é */ vector[N] y;\r\n}";
    let data = format!("{{\"y\": [{0}-7, {0}1]}}", "1, ".repeat(10_000));
    let error = Diagnostic::error(&CODE, span(0, model.find('y').unwrap(), 1), "100% \x1b[2J\nbad")
        .with_related(span(1, data.find('-').unwrap(), 2), "negative")
        .with_help("correct it");
    let mut sources = Sources::default();
    sources.insert(FileId(0), Source { path: model_path.into(), text: model.into() });
    sources.insert(FileId(1), Source { path: "d.json".into(), text: data.into() });
    (vec![error], sources)
}

#[test]
fn text_shows_a_short_piece_of_a_long_line_under_its_true_place() {
    let (diagnostics, sources) = sample("m.stan");
    let text = crate::text(&diagnostics, &sources, false);
    for part in ["[ m.stan:2:21 ]", "2 │   /* é */ vector[N] y;", "[ d.json:1:30008 ]", "1, -7, 1"]
    {
        assert!(text.contains(part), "{text}");
    }
    assert!(
        !text.contains('\x1b') && text.lines().all(|line| line.chars().count() < 100),
        "{text}"
    );
}

#[test]
fn any_span_can_be_drawn() {
    let text = format!("é\r\n\n\u{c}{}\n{}\u{2028}b\n", "é".repeat(120), "a\n".repeat(8));
    let mut sources = Sources::default();
    sources.insert(FileId(0), Source { path: "m.stan".into(), text: text.as_str().into() });
    for start in (0..text.len() + 2).filter(|start| !(12..235).contains(start)) {
        for length in [0, 1, 3, 15, 260, 900] {
            let error = Diagnostic::error(&CODE, span(0, start, length), "bad")
                .with_related(span(0, length, 2), "see");
            let drawn = crate::text(&[error], &sources, false);
            assert!(drawn.contains("here") && drawn.contains("see"), "{start} {length}\n{drawn}");
        }
    }
}

#[test]
fn json_counts_characters_from_one() {
    let (diagnostics, sources) = sample("m.stan");
    let item = crate::json(&diagnostics, &sources).remove(0);
    assert_eq!([&item["line"], &item["column"], &item["end_column"]], [2, 21, 22]);
    assert_eq!(item["related"][0]["column"], 30008);
    let numbers = [f64::NAN, f64::NEG_INFINITY, 0.5].map(crate::number);
    assert_eq!(json!(numbers), json!(["NaN", "-Inf", 0.5]));
}

#[test]
fn names_and_messages_stay_text_in_annotations_and_sarif() {
    let (diagnostics, sources) = sample("a,b::c\n.stan");
    assert_eq!(
        crate::github(&diagnostics, &sources),
        "::error file=a%2Cb%3A%3Ac%0A.stan,line=2,endLine=2,col=21,endColumn=22,title=sample\
         ::100%25 \x1b[2J%0Abad%0Ad.json:1:30008: negative%0Ahelp: correct it\n"
    );
    let log = crate::sarif([(&diagnostics[..], &sources)]);
    let place = &log["runs"][0]["results"][0]["locations"][0]["physicalLocation"];
    assert_eq!(place["artifactLocation"]["uri"], "a%2Cb%3A%3Ac%0A.stan");
}
