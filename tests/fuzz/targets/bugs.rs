//! A BUGS model and, after a line of `---`, its data: through the parser and the translation.
#![no_main]

use stan_bugs::{Array, Given};
use stan_data::DataFile;
use stan_diagnostics::{FileId, Source, Sources};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = String::from_utf8_lossy(bytes);
    let (model, data) = text.split_once("\n---\n").unwrap_or((&text, ""));
    let mut sources = Sources::default();
    sources.insert(FileId(0), Source { path: "model.bug".into(), text: model.into() });
    let mistakes = match stan_bugs::parse(FileId(0), model) {
        Ok(model) => Vec::from_iter(stan_bugs::translate(&model, &given(data)).err().map(|it| *it)),
        Err(mistakes) => mistakes,
    };
    stan_fuzz::show(&mistakes, &sources);
});

fn given(text: &str) -> Given {
    let source = Source { path: "data.R".into(), text: text.into() };
    let Ok(file) = DataFile::parse_for_bugs(FileId(1), &source) else { return Given::new() };
    let array = |name: &str| {
        let (sizes, numbers) = file.array(name)?;
        Some((name.to_owned(), Array { sizes, numbers }))
    };
    file.names().filter_map(|(name, _)| array(name)).collect()
}
