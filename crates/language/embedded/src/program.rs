//! One program, and the way between its text and its host's.

use std::sync::Arc;

use stan_diagnostics::{Edit, Embedding, Source, TextRange, TextSize};

use crate::excerpt::{Cut, Excerpt, Replacement, Spelling};

#[derive(Clone)]
pub struct Program {
    /// Its chunk's label or its variable, or else its number. No other in the host has it.
    pub name: String,
    pub is_string: bool,
    pub(crate) excerpt: Arc<Excerpt>,
}

impl Program {
    /// As Stan would get it, but without its margin, and with `\n` at the ends of lines.
    pub fn text(&self) -> &Arc<str> {
        &self.excerpt.text
    }

    pub fn embedding(&self, host: Source) -> Embedding {
        Embedding { host, maps: self.excerpt.cuts().map(|cut| cut.map.clone()).collect() }
    }

    pub fn in_host(&self, range: TextRange) -> TextRange {
        self.excerpt.cuts().fold(range, |range, cut| cut.map.outer(range))
    }

    /// The part of the host that it takes up, with the margin of its first line.
    pub fn extent(&self) -> TextRange {
        let mut cuts = self.excerpt.cuts();
        let own = cuts.next().map(|cut| cut.map.extent).unwrap_or_default();
        cuts.fold(own, |range, cut| cut.map.outer(range))
    }

    /// Whether what is typed at a place in the host becomes part of it.
    pub fn holds(&self, offset: TextSize) -> bool {
        let extent = self.extent();
        extent.contains(offset) || (offset == extent.end() && !self.ends_line())
    }

    /// The nearest place to one in the host.
    pub fn offset(&self, in_host: TextSize) -> TextSize {
        let cuts: Vec<&Cut> = self.excerpt.cuts().collect();
        cuts.iter().rev().fold(in_host, |offset, cut| cut.map.inner(offset))
    }

    /// The host's edits that make these in the program, in order. They keep its margin, escapes and
    /// line endings, and touch nothing around it. Nothing where the host cannot hold the new text.
    pub fn host_edits(
        &self,
        edits: impl IntoIterator<Item = Replacement>,
    ) -> Option<Vec<Replacement>> {
        let plain =
            |edit: Replacement| Replacement { text: edit.text.replace("\r\n", "\n"), ..edit };
        self.excerpt.lift(edits.into_iter().map(plain).collect())
    }

    /// The formatter's edits that suit the host. A string that is written on one line stays so, and
    /// a closing quote stays on the line where it is.
    pub fn layout_edits(&self, mut edits: Vec<Replacement>) -> Vec<Replacement> {
        let is_flat =
            |cut: &Cut| matches!(&cut.spelling, Spelling::Quoted(quoting) if !quoting.is_tall());
        if self.is_string && self.excerpt.cuts().nth(1).is_some_and(is_flat) {
            return Vec::new();
        }
        edits.pop_if(|last| !self.ends_line() && last.range.end() == TextSize::of(&**self.text()));
        edits
    }

    /// A completion as the host must spell it. The editor indents its further lines, and where that
    /// would not do, they are joined.
    pub fn spell_completion(&self, text: &str) -> String {
        let spell = |text: String, cut: &Cut| match &cut.spelling {
            Spelling::Lines(margin) if margin.prefix.contains('>') => on_one_line(&text),
            Spelling::Lines(_) => text,
            Spelling::Quoted(quoting) if quoting.is_tall() => quoting.spell(&text, false),
            Spelling::Quoted(quoting) => quoting.spell(&on_one_line(&text), false),
        };
        self.excerpt.cuts().fold(text.to_owned(), spell)
    }

    fn ends_line(&self) -> bool {
        matches!(&self.excerpt.cut, Some(Cut { spelling: Spelling::Lines(margin), .. }) if margin.ends_line)
    }
}

fn on_one_line(text: &str) -> String {
    text.replace("\n\t", " ").replace('\n', " ")
}

impl From<&Edit> for Replacement {
    fn from(edit: &Edit) -> Replacement {
        Replacement { range: edit.span.range, text: edit.text.clone() }
    }
}
