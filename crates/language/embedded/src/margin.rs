//! Lines that share a margin: the indentation of a chunk or a string, or the `>` of a quotation.

use std::ops::Range;
use std::sync::Arc;

use stan_diagnostics::{OffsetMap, TextRange, TextSize};

use crate::excerpt::{Cutting, Excerpt, Replacement, Spelling};

#[derive(Default)]
pub(crate) struct Margin {
    pub prefix: String,
    pub uses_crlf: bool,
    /// Whether the first line follows an opening quote, and so has no margin.
    pub starts_mid_line: bool,
    /// Whether the host's own line comes next, so that the last line must be ended.
    pub ends_line: bool,
    /// What would end the lines early.
    pub fence: Option<String>,
}

impl Margin {
    pub fn cut(self, from: &Arc<Excerpt>, body: Range<usize>) -> Arc<Excerpt> {
        let (mut cutting, mut start) = (Cutting::starting_at(body.start), body.start);
        for line in from.text[body.clone()].split_inclusive('\n') {
            let has_margin = start > body.start || !self.starts_mid_line;
            let margin = if has_margin { shared_start(line, &self.prefix).len() } else { 0 };
            let code = line.strip_suffix("\r\n").or(line.strip_suffix('\n')).unwrap_or(line);
            cutting.push(&code[margin..], start + margin..start + code.len());
            if code.len() < line.len() {
                cutting.push("\n", start + code.len()..start + line.len());
            }
            start += line.len();
        }
        cutting.finish(from, Spelling::Lines(self))
    }

    /// A string's lines, without the blank ones that its quotes stand on.
    pub fn cut_string(string: &Arc<Excerpt>, starts_line: bool) -> Arc<Excerpt> {
        let text = &*string.text;
        let is_blank = |line: &str| line.trim_ascii().is_empty();
        let first = text.find('\n').filter(|&end| is_blank(&text[..end]));
        let last = text.rfind('\n').filter(|&start| is_blank(&text[start..]));
        let body = first.map_or(0, |end| end + 1)..last.map_or(text.len(), |start| start + 1);
        let starts_mid_line = first.is_none() && !starts_line;
        let lines = text[body.clone()].lines().skip(usize::from(starts_mid_line));
        let indents = lines.filter(|line| !is_blank(line)).map(indentation);
        let prefix = indents.reduce(shared_start).unwrap_or_default().to_owned();
        Margin { prefix, starts_mid_line, ends_line: last.is_some(), ..Margin::default() }
            .cut(string, body)
    }

    pub fn lift(
        &self,
        mut edits: Vec<Replacement>,
        inner: &str,
        map: &OffsetMap,
        outer: &str,
    ) -> Option<Vec<Replacement>> {
        if self.ends_line
            && let Some(last) = edits.last_mut()
            && last.range.end() == TextSize::of(inner)
        {
            let before = inner[..last.range.start().into()].chars().next_back();
            if last.text.chars().next_back().or(before).is_some_and(|end| end != '\n') {
                last.text.push('\n');
            }
        }
        let ends_early =
            |edit: &Replacement| self.fence.as_ref().is_some_and(|fence| edit.text.contains(fence));
        let lift = |edit| (!ends_early(edit)).then(|| self.lift_one(edit, inner, map, outer));
        edits.iter().map(lift).collect()
    }

    /// Writes the margin of each line that starts within the edit. Blank lines get no spaces.
    fn lift_one(
        &self,
        edit: &Replacement,
        inner: &str,
        map: &OffsetMap,
        outer: &str,
    ) -> Replacement {
        let (before, after) =
            (&inner[..edit.range.start().into()], &inner[edit.range.end().into()..]);
        let starts_line = before.ends_with('\n') || (before.is_empty() && !self.starts_mid_line);
        let mut start = map.outer_start(edit.range.start());
        if starts_line {
            let line = outer[..start.into()].rfind('\n').map_or(0, |end| end + 1);
            start = map.extent.start().max(TextSize::new(line as u32));
        }
        let (mut text, count) = (String::new(), edit.text.matches('\n').count());
        for (index, line) in edit.text.split('\n').enumerate() {
            if index > 0 {
                text += if self.uses_crlf { "\r\n" } else { "\n" };
            }
            let is_blank = line.is_empty() && (index < count || after.starts_with('\n'));
            let is_past_end = line.is_empty() && index == count && after.is_empty();
            if (index > 0 || starts_line) && !is_past_end {
                text += if is_blank { self.prefix.trim_end() } else { &self.prefix };
            }
            text += line;
        }
        let range = TextRange::new(start, map.outer_start(edit.range.end()));
        Replacement { range, text }.narrowed(outer)
    }
}

fn indentation(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

/// The second text is ASCII, or the first is.
fn shared_start<'a>(first: &'a str, second: &str) -> &'a str {
    &first[..first.bytes().zip(second.bytes()).take_while(|(one, other)| one == other).count()]
}
