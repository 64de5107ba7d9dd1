//! The comments of a block, handed out once each as its statements are printed.

use std::collections::BTreeMap;
use std::ops::Range;

use stan_diagnostics::Span;

/// By where they start.
#[derive(Clone)]
pub struct Comments<'a> {
    text: &'a str,
    start: usize,
    left: BTreeMap<usize, &'a str>,
}

impl<'a> Comments<'a> {
    pub fn of(text: &'a str, block: Span) -> Self {
        let range = Range::<usize>::from(block.range);
        let comments =
            stan_syntax::tokenize(&text[range.clone()]).filter(|(kind, _)| kind.is_comment());
        let left = comments
            .map(|(_, within)| within + block.range.start())
            .map(|place| (place.start().into(), &text[place]))
            .collect();
        Comments { text, start: range.start, left }
    }

    pub fn take(&mut self, range: Range<usize>) -> String {
        self.left
            .extract_if(range, |_, _| true)
            .map(|(_, comment)| format!("{comment}\n"))
            .collect()
    }

    /// Where the comments start that stand directly above `offset` on lines of their own.
    pub fn start_above(&self, mut offset: usize) -> usize {
        for (&start, comment) in self.left.range(..offset).rev() {
            let is_adjacent = self.text[start + comment.len()..offset].trim().is_empty();
            if !is_adjacent || !self.text[..start].trim_end_matches([' ', '\t']).ends_with('\n') {
                break;
            }
            offset = start;
        }
        offset
    }

    pub fn follows_blank_line(&self, offset: usize) -> bool {
        let before = &self.text[self.start.min(offset)..offset];
        before[before.trim_end().len()..].matches('\n').count() > 1
    }

    /// The comment that follows `offset` on its line.
    pub fn take_beside(&mut self, offset: usize) -> Option<&'a str> {
        let rest = &self.text[offset..];
        self.left.remove(&(self.text.len() - rest.trim_start_matches([' ', '\t']).len()))
    }
}
