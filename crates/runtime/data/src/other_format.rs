//! Naming the kinds of file that people mistake for Stan data.

use stan_diagnostics::{Diagnostic, Source, Span, TextRange, is_utf16};

const FROM_R: &str = "in R, put the variables in a list and save it with \
    `cmdstanr::write_stan_json(list(N = nrow(d), y = d$y), \"model.data.json\")`";
const FROM_BUGS: &str = "in R, `cmdstanr::write_stan_json(dget(FILE), \"model.data.json\")` \
    converts it. Check each matrix afterwards: BUGS fills `.Data` by rows, and R by columns";

/// A mistake in a file's syntax, or in its place what kind of file this is.
pub fn reworded(mistake: Diagnostic, source: &Source) -> Diagnostic {
    let extension = source.path.extension().unwrap_or_default().to_ascii_lowercase();
    let opening: String =
        source.text.chars().take(80).filter(char::is_ascii_graphic).take(3).collect();
    let start = Span { range: TextRange::default(), ..mistake.span };
    if is_utf16(&source.text) {
        let message = "the data file is saved as UTF-16, which Stan cannot read";
        return Diagnostic::error(mistake.code, start, message).with_help("save it as UTF-8");
    }
    let (kind, help) = match extension.to_str().unwrap_or_default() {
        "rds" | "rda" | "rdata" => ("in R's binary format", FROM_R),
        "csv" | "tsv" | "xls" | "xlsx" => ("a table", FROM_R),
        _ if opens_with_list(&source.text) => ("one `list(…)`, as BUGS writes it", FROM_BUGS),
        _ if opening.starts_with("[{") => ("a data frame, saved row by row", FROM_R),
        _ if opening.trim_start_matches('[').starts_with("\"{") => {
            ("JSON inside a string", "convert the data to JSON once, with `write_json()` alone")
        }
        _ => return mistake,
    };
    let message =
        format!("the data file is {kind}, but Stan reads JSON with a key for each variable");
    Diagnostic::error(mistake.code, start, message).with_help(help)
}

pub fn opens_with_list(text: &str) -> bool {
    let mut lines = text.trim_start_matches('\u{feff}').lines().map(str::trim_start);
    let first = lines.find(|line| !line.is_empty() && !line.starts_with('#')).unwrap_or_default();
    first.strip_prefix("list").is_some_and(|rest| rest.trim_start().starts_with('('))
}
