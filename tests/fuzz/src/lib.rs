//! What the targets share.

use stan_data::DataFile;
use stan_diagnostics::{Diagnostic, FileId, Source, Sources, Span};
use stan_value::{Form, Shape};

/// Every place must lie in its file, between characters, and be drawable.
pub fn show(diagnostics: &[Diagnostic], sources: &Sources) {
    for diagnostic in diagnostics {
        let related = diagnostic.related.iter().map(|related| related.span);
        let edited = diagnostic.fixes.iter().flat_map(|fix| &fix.edits).map(|edit| edit.span);
        related.chain(edited).chain([diagnostic.span]).for_each(|span| locate(span, sources));
    }
    // Drawing is slow, and all diagnostics are drawn alike.
    let last = &diagnostics[diagnostics.len().saturating_sub(1)..];
    stan_diagnostic_formats::text(last, sources, false);
    stan_diagnostic_formats::json(last, sources);
}

fn locate(span: Span, sources: &Sources) {
    let text = &sources.get(span.file).expect("a span in no file").text;
    assert!(text.get(std::ops::Range::<usize>::from(span.range)).is_some(), "{span:?}");
}

/// Parses a data file, and reads its variables against declarations that do and do not fit.
pub fn read_data(name: &str, bytes: &[u8]) {
    let source = Source { path: name.into(), text: String::from_utf8_lossy(bytes).into() };
    let mut sources = Sources::default();
    sources.insert(FileId(0), source.clone());
    let file = match DataFile::parse(FileId(0), &source) {
        Ok(file) => file,
        Err(mistakes) => return show(&mistakes, &sources),
    };
    let mut findings = Vec::new();
    for (name, place) in file.names().take(4).chain([("absent", Span::default())]) {
        let sizes = file.summary(name).map_or(vec![2], |summary| summary.sizes);
        for shape in shapes(&sizes) {
            let before = findings.len();
            let value = file.read(name, &shape, place, &mut findings);
            assert_eq!(value.is_none(), findings[before..].iter().any(Diagnostic::is_error));
            assert!(value.is_none_or(|value| Shape::of(&value).numbers() == shape.numbers()));
        }
        for indices in [&[][..], &[0], &[1, 0], &[0, 1, 1]] {
            file.locate(name, indices).into_iter().for_each(|span| locate(span, &sources));
        }
    }
    show(&findings, &sources);
}

fn shapes(sizes: &[usize]) -> Vec<Shape> {
    // The engine refuses a huge declaration before it reads the data.
    let sizes: Vec<usize> = sizes.iter().take(4).map(|&size| size.min(12)).collect();
    let size = |axis: usize| sizes.get(axis).copied().unwrap_or(2);
    let array = |sizes: &[usize], element| {
        sizes.iter().rev().fold(element, |element, &size| Shape::Array(size, Box::new(element)))
    };
    let dense = |form, rows, columns, complex| Shape::Dense { form, rows, columns, complex };
    let pair = Shape::Tuple(vec![Shape::Int, array(&[2], Shape::Real)]);
    let all_but_last = &sizes[..sizes.len().saturating_sub(1)];
    vec![
        Shape::Int,
        array(&sizes, Shape::Int),
        array(&sizes, Shape::Real),
        array(all_but_last, Shape::Complex),
        array(all_but_last, dense(Form::Vector, size(all_but_last.len()), 1, false)),
        dense(Form::RowVector, 1, size(0), true),
        dense(Form::Matrix, size(0), size(1), false),
        dense(Form::Matrix, size(1), size(0), true),
        array(&[0, 2], Shape::Real),
        array(&[2], pair.clone()),
        pair,
    ]
}
