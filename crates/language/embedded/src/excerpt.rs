//! A text cut out of another, and the way back for an edit.

use std::ops::Range;
use std::sync::Arc;

use stan_diagnostics::{OffsetMap, TextRange, TextSize};

use crate::margin::Margin;
use crate::quoting::Quoting;

/// An edit of one text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Replacement {
    pub range: TextRange,
    pub text: String,
}

impl Replacement {
    /// The edits are in order, and do not overlap.
    pub fn apply(edits: &[Replacement], text: &str) -> String {
        let (mut edited, mut copied) = (String::with_capacity(text.len()), 0);
        for edit in edits {
            edited += &text[copied..edit.range.start().into()];
            edited += &edit.text;
            copied = edit.range.end().into();
        }
        edited + &text[copied..]
    }

    /// Without the start and the end that it would write again as they are.
    pub(crate) fn narrowed(&self, text: &str) -> Replacement {
        fn shared(old: impl Iterator<Item = char>, new: impl Iterator<Item = char>) -> usize {
            old.zip(new).take_while(|(old, new)| old == new).map(|(old, _)| old.len_utf8()).sum()
        }
        let (old, new) = (&text[self.range], &self.text);
        let after = shared(old.chars().rev(), new.chars().rev());
        let before = shared(old[..old.len() - after].chars(), new[..new.len() - after].chars());
        Replacement {
            range: range(before..old.len() - after) + self.range.start(),
            text: new[before..new.len() - after].to_owned(),
        }
    }
}

pub(crate) struct Excerpt {
    /// Once it has been cut out, its lines end in `\n` alone.
    pub text: Arc<str>,
    /// Nothing for the host itself.
    pub cut: Option<Cut>,
}

pub(crate) struct Cut {
    pub from: Arc<Excerpt>,
    pub map: OffsetMap,
    pub spelling: Spelling,
}

/// How the outer text writes the inner one.
pub(crate) enum Spelling {
    Lines(Margin),
    Quoted(Quoting),
}

/// An excerpt while it is read.
pub(crate) struct Cutting {
    pub text: String,
    pub map: OffsetMap,
}

impl Cutting {
    pub fn starting_at(start: usize) -> Cutting {
        let map = OffsetMap::starting_at(TextSize::new(start as u32));
        Cutting { text: String::new(), map }
    }

    pub fn push(&mut self, text: &str, written_at: Range<usize>) {
        self.text += text;
        self.map.push(TextSize::of(text), range(written_at));
    }

    pub fn finish(self, from: &Arc<Excerpt>, spelling: Spelling) -> Arc<Excerpt> {
        let cut = Cut { from: from.clone(), map: self.map, spelling };
        Arc::new(Excerpt { text: self.text.into(), cut: Some(cut) })
    }
}

impl Excerpt {
    pub fn whole(text: Arc<str>) -> Arc<Excerpt> {
        Arc::new(Excerpt { text, cut: None })
    }

    /// From this one outwards.
    pub fn cuts(&self) -> impl Iterator<Item = &Cut> {
        std::iter::successors(self.cut.as_ref(), |cut| cut.from.cut.as_ref())
    }

    /// The host's edits that have the effect of these, if it can spell their text.
    pub fn lift(&self, edits: Vec<Replacement>) -> Option<Vec<Replacement>> {
        let Some(Cut { from, map, spelling }) = &self.cut else { return Some(edits) };
        let edits = separate(edits, &self.text)?;
        from.lift(match spelling {
            Spelling::Lines(margin) => margin.lift(edits, &self.text, map, &from.text)?,
            Spelling::Quoted(quoting) => quoting.lift(&edits, &self.text, map, &from.text)?,
        })
    }
}

/// The same edits in order, as small as can be, and with unchanged text between any two.
fn separate(mut edits: Vec<Replacement>, text: &str) -> Option<Vec<Replacement>> {
    edits.sort_by_key(|edit| (edit.range.start(), edit.range.end()));
    let mut joined: Vec<Replacement> = Vec::new();
    for edit in edits {
        text.get(Range::<usize>::from(edit.range))?;
        match joined.last_mut() {
            Some(last) if last.range.end() > edit.range.start() => return None,
            Some(last) if last.range.end() == edit.range.start() => {
                last.range = last.range.cover(edit.range);
                last.text += &edit.text;
            }
            _ => joined.push(edit),
        }
    }
    let narrowed = joined.iter().map(|edit| edit.narrowed(text));
    Some(narrowed.filter(|edit| !edit.range.is_empty() || !edit.text.is_empty()).collect())
}

pub(crate) fn range(Range { start, end }: Range<usize>) -> TextRange {
    TextRange::new(TextSize::new(start as u32), TextSize::new(end as u32))
}
