//! `stan-ls.toml`.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::ops::Range;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use stan_diagnostics::{Code, Diagnostic, FileId, Group, Source, Span, TextRange, TextSize};
use stan_run_options::RunOptions;
use stan_typecheck::absolute;
use toml::Spanned;
use toml::de::DeTable;

use crate::data::DataOptions;
use crate::data_settings::DataEntry;
use crate::policy::{Policy, Selector};

pub static INVALID_SETTINGS: Code = Code {
    name: "invalid-settings",
    group: Group::Lint,
    summary: "`stan-ls.toml` has an unknown key or a wrong value.",
    explanation: r#"A misspelt setting would otherwise be ignored, so it is an error. Keys are words joined by hyphens:

```toml
include-paths = ["include"]

[run]
adapt-delta = 0.95
```"#,
};

pub const FILE_NAME: &str = "stan-ls.toml";
pub const SETTINGS_FILE: FileId = FileId(u32::MAX - 1);

/// Paths in it are joined to its folder.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Settings {
    pub include_paths: Vec<PathBuf>,
    pub allow_undefined: bool,
    pub policy: Policy,
    /// By the model's absolute path.
    pub data: BTreeMap<PathBuf, DataOptions>,
    pub run: RunOptions,
    pub line_width: Option<usize>,
    /// Whether the walk of a folder takes in the strings of scripts and notebooks.
    pub walks_strings: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct Written {
    include_paths: Vec<PathBuf>,
    allow_undefined: bool,
    allow: Vec<Spanned<String>>,
    deny: Vec<Spanned<String>>,
    data: BTreeMap<PathBuf, DataEntry>,
    run: RunOptions,
    format: WrittenFormat,
    embedded: WrittenEmbedded,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "the table `[embedded]`")]
struct WrittenEmbedded {
    strings: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct WrittenFormat {
    line_width: Option<NonZeroUsize>,
}

impl Settings {
    /// Mistakes are reported with spans in `SETTINGS_FILE`. What cannot be read keeps its default.
    pub(crate) fn parse(source: &Source, findings: &mut Vec<Diagnostic>) -> Settings {
        let mut report = |place: Range<usize>, message: String| {
            let [start, end] = [place.start, place.end].map(|offset| TextSize::new(offset as u32));
            let span = Span::new(SETTINGS_FILE, TextRange::new(start, end));
            findings.push(Diagnostic::error(&INVALID_SETTINGS, span, message));
        };
        let written: Written = toml::from_str(&source.text).unwrap_or_else(|error| {
            report(error.span().unwrap_or_default(), plain_words(error.message()));
            Written::default()
        });
        let mut selectors = |names: Vec<Spanned<String>>| -> Vec<Selector> {
            let parse = |name: Spanned<String>| {
                name.get_ref().parse().map_err(|message| report(name.span(), message)).ok()
            };
            names.into_iter().filter_map(parse).collect()
        };
        let policy = Policy { allow: selectors(written.allow), deny: selectors(written.deny) };
        let folder = source.path.parent().unwrap_or(Path::new(""));
        let mut run = written.run;
        run.resolve_paths(|path| folder.join(path));
        for mistake in run.mistakes() {
            report(
                place_in_run(&source.text, mistake.name).unwrap_or_default(),
                mistake.to_string(),
            );
        }
        let pair = |(model, data): (PathBuf, DataEntry)| {
            (absolute(&folder.join(model)), data.options(folder))
        };
        Settings {
            include_paths: written.include_paths.iter().map(|path| folder.join(path)).collect(),
            allow_undefined: written.allow_undefined,
            policy,
            data: written.data.into_iter().map(pair).collect(),
            run,
            line_width: written.format.line_width.map(usize::from),
            walks_strings: written.embedded.strings,
        }
    }
}

/// Where the value of a key in `[run]` is written.
fn place_in_run(text: &str, key: &str) -> Option<Range<usize>> {
    Some(DeTable::parse(text).ok()?.get_ref().get("run")?.get_ref().get(key)?.span())
}

/// The parser's message without the names of Rust's types.
fn plain_words(message: &str) -> String {
    const WORDS: [(&str, &str); 9] = [
        ("unknown field", "unknown setting"),
        ("a nonzero usize", "a whole number above 0"),
        ("usize", "a whole number"),
        ("u64", "a whole number"),
        ("f64", "a number"),
        ("a sequence", "a list"),
        ("a map", "a table such as `[data]`"),
        ("unknown variant", "unknown choice"),
        ("struct WrittenFormat", "the table `[format]`"),
    ];
    WORDS.iter().fold(message.trim().to_owned(), |text, (theirs, ours)| text.replace(theirs, ours))
}
