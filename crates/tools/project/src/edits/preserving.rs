//! What holds for every fix, whichever check proposed it: it loses no comment and no `#include`,
//! and its text does not merge with the token before it.

use std::collections::HashMap;
use std::ops::Range;

use stan_diagnostics::{Diagnostic, Edit, Fix, Sources};
use stan_syntax::{SyntaxKind, tokenize};

pub(crate) fn preserve_surroundings(findings: &mut [Diagnostic], sources: &Sources) {
    for finding in findings {
        finding.fixes.retain(|fix| !replaces_include(fix, sources));
        for fix in &mut finding.fixes {
            keep_comments(fix, sources);
            fix.edits.iter_mut().for_each(|edit| keep_apart(edit, sources));
        }
    }
}

fn replaces_include(fix: &Fix, sources: &Sources) -> bool {
    let mut tokens = fix.edits.iter().flat_map(|edit| tokenize(sources.text(edit.span)));
    tokens.any(|(kind, _)| kind == SyntaxKind::Include)
}

fn comments(text: &str) -> impl Iterator<Item = &str> {
    tokenize(text).filter(|(kind, _)| kind.is_comment()).map(|(_, range)| &text[range])
}

/// A comment is the same one whether `#` or `//` starts it.
fn wording(comment: &str) -> &str {
    comment.trim_start_matches(['#', '/'])
}

/// Puts each comment that no edit writes again in front of the edit that removes it.
fn keep_comments(fix: &mut Fix, sources: &Sources) {
    let mut written_again = HashMap::<String, usize>::new();
    for comment in fix.edits.iter().flat_map(|edit| comments(&edit.text)) {
        *written_again.entry(wording(comment).to_owned()).or_default() += 1;
    }
    for edit in &mut fix.edits {
        let replaced = sources.text(edit.span);
        let mut kept = String::new();
        for comment in comments(replaced) {
            match written_again.get_mut(wording(comment)) {
                Some(count @ 1..) => *count -= 1,
                _ if edit.text.is_empty() && replaced.ends_with('\n') => {
                    kept += &format!("{}{comment}\n", indentation(edit, sources));
                }
                _ if comment.starts_with("/*") => kept += &format!("{comment} "),
                _ => kept += &format!("{comment}\n{}", indentation(edit, sources)),
            }
        }
        edit.text.insert_str(0, &kept);
    }
}

/// The file's text, and where in it the edit starts.
fn place<'a>(edit: &Edit, sources: &'a Sources) -> (&'a str, usize) {
    let start = Range::<usize>::from(edit.span.range).start;
    sources.get(edit.span.file).map_or(("", 0), |source| (&source.text, start))
}

/// That of the line on which the edit starts.
fn indentation<'a>(edit: &Edit, sources: &'a Sources) -> &'a str {
    let (text, start) = place(edit, sources);
    let line = &text[text[..start].rfind('\n').map_or(0, |end| end + 1)..];
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

/// Without a space, a name would join `return`, and a comment would take in a `/`.
fn keep_apart(edit: &mut Edit, sources: &Sources) {
    let (text, start) = place(edit, sources);
    let meet =
        |kind: fn(char) -> bool| text[..start].ends_with(kind) && edit.text.starts_with(kind);
    if meet(|c| c.is_ascii_alphabetic()) || meet(|c| c == '/') {
        edit.text.insert(0, ' ');
    }
}
