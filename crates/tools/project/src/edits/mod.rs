//! Choosing and applying the edits of fixes.

mod preserving;

use std::collections::BTreeMap;
use std::ops::Range;

use stan_diagnostics::{Diagnostic, Edit};

pub(crate) use preserving::preserve_surroundings;

/// The edits of each diagnostic's first fix that keeps the meaning, in the order of their places.
/// A fix that touches an earlier one is left out, and can be applied after checking again.
pub fn safe_edits(diagnostics: &[Diagnostic]) -> Vec<Edit> {
    let mut chosen = BTreeMap::<_, &Edit>::new();
    let fixes =
        diagnostics.iter().filter_map(|found| found.fixes.iter().find(|fix| fix.keeps_meaning));
    for fix in fixes {
        let touches_another = |edit: &Edit| {
            let (file, range) = (edit.span.file, edit.span.range);
            let before =
                chosen.range(..=(file, range.end(), u32::MAX.into(), usize::MAX)).next_back();
            before.is_some_and(|(_, other)| {
                other.span.file == file && other.span.range.end() >= range.start()
            })
        };
        if !fix.edits.iter().any(touches_another) {
            for (order, edit) in fix.edits.iter().enumerate() {
                let range = edit.span.range;
                chosen.insert((edit.span.file, range.start(), range.end(), order), edit);
            }
        }
    }
    chosen.into_values().cloned().collect()
}

/// Applies edits to one file, which do not overlap.
pub fn apply_edits<'a>(text: &str, edits: impl IntoIterator<Item = &'a Edit>) -> String {
    let mut edits: Vec<&Edit> = edits.into_iter().collect();
    edits.sort_by_key(|edit| (edit.span.range.start(), edit.span.range.end()));
    let uses_crlf = text.contains("\r\n");
    let (mut edited, mut copied) = (String::with_capacity(text.len()), 0);
    for edit in edits {
        let range = Range::<usize>::from(edit.span.range);
        edited += &text[copied..range.start.max(copied)];
        if uses_crlf {
            edited += &edit.text.replace("\r\n", "\n").replace('\n', "\r\n");
        } else {
            edited += &edit.text;
        }
        copied = range.end.max(copied);
    }
    edited + &text[copied..]
}
