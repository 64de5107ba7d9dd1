//! A run's labels and provenance as comments, so that they stay with the draws wherever a file goes.
//!
//! Each value is one word, since other readers split a comment at `=`, `#` or a space.

use std::collections::HashMap;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use crate::labels::Lists;
use crate::provenance::FORMAT_VERSION;
use crate::{Fingerprints, Labels, Provenance};

pub const VERSION: &str = "format_version";
/// Other readers know only CmdStan's methods, so draws from the prior say so in a comment of their own.
pub const PRIOR_METHOD: &str = "prior_method";
const PROGRAM: &str = "program_fingerprint";
const DATA: &str = "data_fingerprint";
const SCALINGS: &str = "data_scalings";
const DERIVED: &str = "derived_variables";
const LEVELS: &str = "index_levels";
const SIZES: &str = "index_sizes";
pub const RENAMED: &str = "renamed_variables";

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'_').remove(b'-').remove(b'.');

/// The name and value of each comment that has something to say.
pub fn write(labels: &Labels, provenance: &Provenance) -> Vec<(&'static str, String)> {
    let program = provenance.program_fingerprint.map(|hash| format!("0x{hash:016x}"));
    let scalings = provenance.scalings.iter().map(|(call, values)| {
        (call.clone(), values.iter().map(|value| format!("{value:?}")).collect())
    });
    let all = [
        (VERSION, FORMAT_VERSION.to_string()),
        (PROGRAM, program.unwrap_or_default()),
        (DATA, provenance.data.to_string()),
        (SCALINGS, write_lists(&scalings.collect())),
        (DERIVED, provenance.derived.join(",")),
        (LEVELS, write_lists(labels.levels())),
        (SIZES, write_lists(&labels.sizes)),
    ];
    all.into_iter().filter(|(_, value)| !value.is_empty()).collect()
}

pub fn read(comments: &HashMap<String, String>) -> (Labels, Provenance) {
    let value = |name: &str| comments.get(name).map_or("", String::as_str);
    let numbers = |words: Vec<String>| words.iter().map_while(|word| word.parse().ok()).collect();
    let provenance = Provenance {
        scalings: read_lists(value(SCALINGS))
            .into_iter()
            .map(|(call, words)| (call, numbers(words)))
            .collect(),
        derived: value(DERIVED).split_terminator(',').map(str::to_owned).collect(),
        data: Fingerprints::parse(value(DATA)),
        program_fingerprint: u64::from_str_radix(value(PROGRAM).trim_start_matches("0x"), 16).ok(),
        ..Provenance::default()
    };
    (Labels::from_lists(read_lists(value(LEVELS)), read_lists(value(SIZES))), provenance)
}

/// Such as `J:Aland,New%20York;K:age,mass`.
pub fn write_lists(lists: &Lists) -> String {
    let escape = |word: &String| utf8_percent_encode(word, ESCAPED).to_string();
    let entry = |(name, words): (&String, &Vec<String>)| {
        format!("{}:{}", escape(name), words.iter().map(escape).collect::<Vec<_>>().join(","))
    };
    lists.iter().filter(|(_, words)| !words.is_empty()).map(entry).collect::<Vec<_>>().join(";")
}

pub fn read_lists(text: &str) -> Lists {
    let word = |word: &str| percent_decode_str(word).decode_utf8_lossy().into_owned();
    let entries = text.split(';').filter_map(|entry| entry.split_once(':'));
    entries.map(|(name, words)| (word(name), words.split(',').map(word).collect())).collect()
}
