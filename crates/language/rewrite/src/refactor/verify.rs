//! What holds of every refactoring's edits.

use stan_diagnostics::{Edit, TextRange, TextSize};
use stan_syntax::tokenize;

use super::{Request, bytes};
use crate::Rewrite;
use crate::print::FileEdits;

/// Without their white space, which changes with their indentation.
fn comments(text: &str) -> Vec<String> {
    let found = tokenize(text).filter(|(kind, _)| kind.is_comment());
    found.map(|(_, range)| text[range].split_whitespace().collect()).collect()
}

fn shared_length(one: impl Iterator<Item = char>, other: impl Iterator<Item = char>) -> usize {
    let same =
        one.zip(other).take_while(|(one, other)| one == other && !matches!(one, '\r' | '\n'));
    same.map(|(each, _)| each.len_utf8()).sum()
}

impl Request<'_> {
    /// The offer, if the edits lose no comment and the program checks with them.
    pub(super) fn offer(&self, title: String, file_edits: FileEdits) -> Option<Rewrite> {
        let edits = self.arranged(file_edits.edits)?;
        let (mut edited, mut copied) = (String::new(), 0);
        for edit in &edits {
            edited += &self.text[copied..bytes(edit.span).start];
            edited += &edit.text;
            copied = bytes(edit.span).end;
        }
        edited += &self.text[copied..];
        let mut kept = comments(&edited);
        kept.sort();
        let keeps_comments = comments(self.text).iter().all(|old| kept.binary_search(old).is_ok());
        (keeps_comments && self.checked.accepts(&edited))
            .then_some(Rewrite { title, edits: Ok(edits) })
    }

    /// In order, apart from each other, with the file's line endings, and no longer than they need
    /// be, so that cursors stay in place.
    fn arranged(&self, mut edits: Vec<Edit>) -> Option<Vec<Edit>> {
        edits.sort_by_key(|edit| (edit.span.range.start(), edit.span.range.end()));
        let mut apart: Vec<Edit> = Vec::new();
        for edit in edits {
            match apart.last_mut() {
                Some(last) if last.span.range.end() > edit.span.range.start() => return None,
                Some(last) if last.span.range.end() == edit.span.range.start() => {
                    last.span = last.span.cover(edit.span);
                    last.text += &edit.text;
                }
                _ => apart.push(edit),
            }
        }
        let ending = if self.text.contains("\r\n") { "\r\n" } else { "\n" };
        for edit in &mut apart {
            let new = edit.text.replace("\r\n", "\n").replace('\n', ending);
            let old = self.written(edit.span);
            let start = shared_length(old.chars(), new.chars());
            let end = shared_length(old[start..].chars().rev(), new[start..].chars().rev());
            let changed =
                TextRange::new(TextSize::of(&old[..start]), TextSize::of(&old[..old.len() - end]));
            edit.span.range = changed + edit.span.range.start();
            edit.text = new[start..new.len() - end].to_owned();
        }
        Some(apart)
    }
}
