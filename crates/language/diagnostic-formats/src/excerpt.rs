//! The small pieces of a file that are drawn for a diagnostic.

use std::ops::Range;

/// Lines up to this many bytes are shown whole.
const LONG_LINE: usize = 200;
/// How many bytes of a longer line are shown of a mark, and on each side of it.
const MARGIN: usize = 36;
/// Marks further apart than this many bytes are drawn separately.
const LARGEST: usize = 8192;

/// Where the part of a text that is shown for a mark lies, and the part of the mark in it.
pub struct Window {
    pub shown: Range<usize>,
    pub mark: Range<usize>,
}

impl Window {
    pub fn around(text: &str, mark: Range<usize>) -> Window {
        let (mut start, mut end) =
            (text.floor_char_boundary(mark.start), text.floor_char_boundary(mark.end));
        // The end of a file is shown on its last line.
        if start == text.len() {
            start = text.trim_end_matches(['\r', '\n']).len();
            end = start;
        }
        let is_tall = |marked: &str| {
            marked.len() > LARGEST
                || marked.lines().count() > 6
                || marked.lines().any(|line| line.len() > LONG_LINE)
        };
        if is_tall(&text[start..end]) {
            end = line_end(text, start).map_or(end, |line_end| line_end.min(end));
        }
        match (line_start(text, start), line_end(text, end)) {
            (Some(from), Some(to)) if !is_tall(&text[from..to]) => {
                Window { shown: from..to, mark: start..end }
            }
            (from, _) => {
                let last = line_end(text, start).unwrap_or(text.len());
                let end = text.floor_char_boundary(end.min(start + MARGIN).min(last));
                let from = start.saturating_sub(MARGIN).max(from.unwrap_or(0));
                let to = (end + MARGIN).min(last);
                let shown = text.floor_char_boundary(from)..text.floor_char_boundary(to);
                Window { shown, mark: start..end }
            }
        }
    }
}

/// The smallest range over two windows, where they can share a frame.
pub fn merged(text: &str, first: &Range<usize>, second: &Range<usize>) -> Option<Range<usize>> {
    let both = first.start.min(second.start)..first.end.max(second.end);
    let fits =
        both.len() <= LARGEST && text[both.clone()].lines().all(|line| line.len() <= LONG_LINE);
    (fits || first == second).then_some(both)
}

/// Appends the text to draw for a range, and says how many characters were put before it.
pub fn append(text: &str, shown: Range<usize>, drawn: &mut String) -> usize {
    let is_cut_before = line_start(text, shown.start) != Some(shown.start);
    let is_cut_after = line_end(text, shown.end) != Some(shown.end);
    // One character for each of the file's, and no line break but `\n`.
    let plain = |character: char| match character {
        '\n' | '\t' => character,
        '\u{feff}' | '\u{2028}' | '\u{2029}' => ' ',
        _ if character.is_control() => ' ',
        _ => character,
    };
    drawn.extend(is_cut_before.then_some('…'));
    drawn.extend(text[shown].chars().map(plain));
    drawn.push_str(if is_cut_after { "…\n" } else { " \n" });
    usize::from(is_cut_before)
}

/// Nothing where it is far away.
fn line_start(text: &str, at: usize) -> Option<usize> {
    let from = at.saturating_sub(LONG_LINE);
    let newline = text.as_bytes()[from..at].iter().rposition(|&byte| byte == b'\n');
    newline.map(|offset| from + offset + 1).or((from == 0).then_some(0))
}

/// Nothing where it is far away.
fn line_end(text: &str, at: usize) -> Option<usize> {
    let to = text.len().min(at + LONG_LINE);
    let newline = text.as_bytes()[at..to].iter().position(|&byte| byte == b'\n');
    newline.map(|offset| at + offset).or((to == text.len()).then_some(to))
}
