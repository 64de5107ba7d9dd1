//! Stan source, through the parser, the checker, sizes, lints and the formatter.
#![no_main]

use std::path::Path;
use std::sync::Arc;

use stan_diagnostics::FileId;
use stan_fmt::DEFAULT_LINE_WIDTH;
use stan_typecheck::{Database, Options};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text: Arc<str> = String::from_utf8_lossy(bytes).into();
    assert_eq!(stan_syntax::parse_alone(FileId(0), &text).syntax().to_string(), *text);
    check(&text);
    format(&text);
});

fn check(text: &Arc<str>) {
    let included = ("/part.stan".into(), "real part;\n".into());
    let database = Database::from_sources([("/model.stan".into(), text.clone()), included]);
    let checked = database.check(Path::new("/model.stan"), &Options::default()).unwrap();
    let (program, sources) = (&checked.program, &checked.sources);
    let mut diagnostics = checked.diagnostics.clone();
    let sizes = stan_sizes::analyze(program, sources);
    if !checked.has_errors() {
        diagnostics.extend(sizes.diagnostics(&|_| None));
        diagnostics.extend(sizes.diagnostics(&|_| Some(text.len() as i64 % 4)));
        diagnostics.extend(stan_lints::lint(program, sources));
    }
    stan_fuzz::show(&diagnostics, sources);
}

fn format(text: &str) {
    let format = |text: &str| stan_fmt::format(FileId(0), text, DEFAULT_LINE_WIDTH);
    let Ok(formatted) = format(text) else { return };
    let visible = |text: &str| text.replace(|letter: char| letter.is_ascii_whitespace(), "");
    assert_eq!(visible(&formatted), visible(text));
    assert_eq!(format(&formatted).ok().as_ref(), Some(&formatted));
}
