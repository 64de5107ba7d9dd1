//! Many warnings of one kind as one entry, so that they leave the results on the screen.

use stan_diagnostics::{Diagnostic, Sources};

use crate::places::Places;

/// Up to this many of one kind are each shown.
const FEW: usize = 2;
const MOST_PLACES: usize = 8;

/// Keeps every error. Of many warnings or hints with one code it keeps the first, whose help then
/// says where the others are.
pub fn condense(diagnostics: &[Diagnostic], sources: &Sources) -> Vec<Diagnostic> {
    let mut kinds: Vec<Vec<&Diagnostic>> = Vec::new();
    for found in diagnostics {
        let is_alike = |kind: &&mut Vec<&Diagnostic>| {
            (kind[0].code, kind[0].severity) == (found.code, found.severity)
        };
        match kinds.iter_mut().filter(|_| !found.is_error()).find(is_alike) {
            Some(kind) => kind.push(found),
            None => kinds.push(vec![found]),
        }
    }
    let mut places = Places::new(sources);
    let entries = |kind: Vec<&Diagnostic>| match kind.len() {
        ..=FEW => kind.into_iter().cloned().collect(),
        _ => vec![with_others(kind[0], &kind[1..], &mut places)],
    };
    kinds.into_iter().flat_map(entries).collect()
}

fn with_others(first: &Diagnostic, others: &[&Diagnostic], places: &mut Places) -> Diagnostic {
    let mention = |other: &&Diagnostic| {
        let line = places.of(other.span).start.line;
        let place = match places.sources.shown(other.span.file) {
            Some(source) if other.span.file != first.span.file => {
                format!("{}:{line}", source.path.file_name().unwrap_or_default().display())
            }
            _ => format!("line {line}"),
        };
        match other.message.split('`').nth(1) {
            Some(subject) => format!("{place} (`{subject}`)"),
            None => place,
        }
    };
    let mut lines: Vec<String> = others.iter().take(MOST_PLACES).map(mention).collect();
    lines.dedup();
    lines.extend((others.len() > MOST_PLACES).then(|| "…".to_owned()));
    let help = first.help.as_ref().map_or(String::new(), |help| format!("{help}. "));
    Diagnostic {
        message: format!("{} (and {} more of this kind)", first.message, others.len()),
        help: Some(format!(
            "{help}The others are at {}; --format json lists all",
            lines.join(", ")
        )),
        ..first.clone()
    }
}
