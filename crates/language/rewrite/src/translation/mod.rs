//! A program that was written for the user, with the way back to the user's own text.
//!
//! Whatever writes the program marks its text with [`written_for`] and [`copy_of`]. A
//! [`Translation`] takes the marks out again. Once its plain text has been checked,
//! [`Translation::relocate`] gives the typed program the user's spans and names, so that every later
//! message about it is on the user's lines and quotes the user's words.

mod relocate;

use std::collections::HashMap;
use std::ops::Range;

use stan_diagnostics::{Edit, FileId, Sources, Span, TextRange, TextSize};
use stan_syntax::Include;

pub use relocate::drop_made_up_notes;

// Unicode sets these characters aside for a program's internal use.
const OPEN: char = '\u{fdd0}';
const COPY: char = '\u{fdd1}';
const CLOSE: char = '\u{fdd2}';

const BYTE_ORDER_MARK: char = '\u{feff}';

/// Marks text as standing for `origin`. Marks nest, and the innermost counts.
pub fn written_for(origin: Span, text: &str) -> String {
    format!("{}{text}{CLOSE}", mark(OPEN, origin))
}

/// Stands for the user's text at `origin`, character for character.
pub fn copy_of(origin: Span) -> String {
    mark(COPY, origin)
}

fn mark(kind: char, origin: Span) -> String {
    let Range { start, end } = Range::<usize>::from(origin.range);
    format!("{kind}{} {start} {end};", origin.file.0)
}

/// The span that follows a mark's first character, and the text after it.
fn read_mark<'t>(text: &'t str, sources: &Sources) -> Option<(Span, &'t str)> {
    let (fields, rest) = text.split_at(text.find(|c: char| !c.is_ascii_digit() && c != ' ')?);
    let mut numbers = fields.split(' ').map(|number| number.parse::<u32>().ok());
    let (file, start, end) = (FileId(numbers.next()??), numbers.next()??, numbers.next()??);
    sources.get(file)?.text.get(start as usize..end as usize)?;
    Some((Span::new(file, TextRange::new(start.into(), end.into())), rest.strip_prefix(';')?))
}

fn whole_file(file: FileId, sources: &Sources) -> Span {
    let length = sources.get(file).map_or(0.into(), |source| TextSize::of(&*source.text));
    Span::new(file, TextRange::up_to(length))
}

/// The marked text of `within` after the edits.
fn edited(within: Span, mut edits: Vec<Edit>) -> String {
    let copy = |start, end| copy_of(Span::new(within.file, TextRange::new(start, end)));
    edits.sort_by_key(|edit| (edit.span.range.start(), edit.span.range.end()));
    let (mut marked, mut copied) = (String::new(), within.range.start());
    for edit in edits {
        marked += &copy(copied, edit.span.range.start().max(copied));
        marked += &written_for(edit.span, &edit.text);
        copied = edit.span.range.end().max(copied);
    }
    marked + &copy(copied, within.range.end())
}

pub struct Translation {
    /// Without marks.
    pub text: String,
    /// The user's names for the functions and local variables that were made up.
    pub names: HashMap<String, String>,
    /// Whether those are also the names of the draws.
    pub renames_draws: bool,
    /// The place of whatever has no mark.
    whole: Span,
    /// By their starts, and each before those inside it.
    pieces: Vec<Piece>,
}

struct Piece {
    range: TextRange,
    origin: Span,
    is_copy: bool,
    parent: Option<usize>,
}

impl Translation {
    /// `sources` are the user's files, into which the marks point.
    pub fn new(mut marked: &str, whole: Span, sources: &Sources) -> Translation {
        let (mut text, mut pieces, mut open) = (String::new(), Vec::<Piece>::new(), None);
        while let Some(next) = marked.chars().next() {
            marked = &marked[next.len_utf8()..];
            let here = TextSize::of(&text);
            if let (CLOSE, Some(innermost)) = (next, open) {
                let piece: &mut Piece = &mut pieces[innermost];
                (piece.range, open) = (piece.range.cover_offset(here), piece.parent);
            } else if matches!(next, OPEN | COPY)
                && let Some((origin, rest)) = read_mark(marked, sources)
            {
                let is_copy = next == COPY;
                text += if is_copy { sources.text(origin) } else { "" };
                let range = TextRange::new(here, TextSize::of(&text));
                pieces.push(Piece { range, origin, is_copy, parent: open });
                (open, marked) = (if is_copy { open } else { Some(pieces.len() - 1) }, rest);
            } else {
                text.push(next);
            }
        }
        Translation { text, names: HashMap::new(), renames_draws: false, whole, pieces }
    }

    /// A file after edits, which do not overlap and may hold marks.
    pub fn of_edits(file: FileId, edits: Vec<Edit>, sources: &Sources) -> Translation {
        let whole = whole_file(file, sources);
        Translation::new(&edited(whole, edits), whole, sources)
    }

    /// A program free of errors as one text, with each included file in place of its directive.
    pub fn of_includes(root: FileId, includes: &[Include], sources: &Sources) -> Translation {
        fn pasted(within: Span, includes: &[Include], sources: &Sources) -> String {
            // A file that is included twice has its own directives listed twice.
            let own = includes.iter().filter(|include| include.span.file == within.file);
            let targets: HashMap<_, _> =
                own.filter_map(|each| Some((each.span, each.target?))).collect();
            let paste = |(span, target)| {
                let Span { file, range } = whole_file(target, sources);
                let has_mark = sources.text(Span { file, range }).starts_with(BYTE_ORDER_MARK);
                let start = if has_mark { TextSize::of(BYTE_ORDER_MARK) } else { range.start() };
                let content = Span::new(file, TextRange::new(start, range.end()));
                Edit { span, text: pasted(content, includes, sources) + "\n" }
            };
            edited(within, targets.into_iter().map(paste).collect())
        }
        let whole = whole_file(root, sources);
        Translation::new(&pasted(whole, includes, sources), whole, sources)
    }

    /// The user's text behind a range of [`Translation::text`].
    pub fn origin(&self, range: TextRange) -> Span {
        let end = |offset| self.innermost(TextRange::at(offset, 1.into()));
        let across = || {
            let last = range.end().checked_sub(1.into())?;
            Some(end(range.start())?.cover(end(last)?))
        };
        self.innermost(range).or_else(across).unwrap_or(self.whole)
    }

    fn innermost(&self, range: TextRange) -> Option<Span> {
        let before = self.pieces.partition_point(|piece| piece.range.start() <= range.start());
        let piece = std::iter::successors(before.checked_sub(1), |&at| self.pieces[at].parent)
            .map(|at| &self.pieces[at])
            .find(|piece| piece.range.contains_range(range))?;
        let Piece { origin, is_copy, .. } = *piece;
        let copied = || Span::new(origin.file, range - piece.range.start() + origin.range.start());
        Some(if is_copy { copied() } else { origin })
    }
}

#[cfg(test)]
mod tests {
    use stan_diagnostics::Source;

    use super::*;

    const OWN: &str = "y[i] ~ dnorm(alpha.c, tau)";

    fn range(text: &str, part: &str) -> TextRange {
        TextRange::at((text.find(part).unwrap() as u32).into(), TextSize::of(part))
    }

    fn own(part: &str) -> Span {
        Span::new(FileId(3), range(OWN, part))
    }

    fn sources() -> Sources {
        let mut sources = Sources::default();
        sources.insert(FileId(3), Source { path: "model.bug".into(), text: OWN.into() });
        sources
    }

    #[test]
    fn the_innermost_mark_gives_the_origin() {
        let (mean, scale) = (written_for(own("alpha.c"), "alpha_c"), copy_of(own("tau")));
        let call = written_for(own("dnorm(alpha.c, tau)"), &format!("normal({mean}, f({scale}))"));
        let marked = format!("model {{ {} ~ {call}; }}", copy_of(own("y[i]")));
        let translation = Translation::new(&marked, own("~"), &sources());
        assert_eq!(translation.text, "model { y[i] ~ normal(alpha_c, f(tau)); }");
        for (part, origin) in [
            ("i", "i"),
            ("alpha_c", "alpha.c"),
            ("tau", "tau"),
            ("f(tau)", "dnorm(alpha.c, tau)"),
            ("y[i] ~ normal", OWN),
            ("model", "~"),
        ] {
            assert_eq!(translation.origin(range(&translation.text, part)), own(origin), "{part}");
        }
    }

    #[test]
    fn what_only_looks_like_a_mark_stays_text() {
        let text = format!("{CLOSE} {OPEN}3 0 99; {COPY}7 0 1; {OPEN}3 2 1; {OPEN}");
        assert_eq!(Translation::new(&text, own("~"), &sources()).text, text);
    }
}
