//! One stream of tokens from a file and everything that it includes.

use std::sync::Arc;

use rustc_hash::FxHashSet;
use stan_diagnostics::{Diagnostic, FileId, Span, TextRange, TextSize, is_utf16};

use crate::codes::{
    INCLUDE_CYCLE, INCLUDE_NOT_FOUND, INVALID_CHARACTER, SOURCE_LIMIT, too_many_errors,
};
use crate::lexer::{Flaw, Lexeme, first_lexeme, included_name};
use crate::{
    MAX_ERRORS, MAX_INCLUDE_DEPTH, MAX_INCLUDES, MAX_SOURCE_BYTES, MAX_WARNINGS, SyntaxKind,
};

/// Finds the file behind a name in an `#include`, or says where it looked.
pub type Resolver<'a> = dyn FnMut(&str) -> Result<(FileId, Arc<str>), String> + 'a;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Include {
    /// The whole directive.
    pub span: Span,
    /// The file name, without quotes or angle brackets.
    pub name: String,
    pub target: Option<FileId>,
}

#[derive(Clone, Copy)]
pub(crate) struct RawToken {
    pub kind: SyntaxKind,
    pub range: TextRange,
}

/// A stretch of the spliced text that comes from one place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Segment {
    start: TextSize,
    source: Span,
}

/// Maps offsets in the spliced text to files.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct SpanMap {
    /// In order, and never empty.
    segments: Vec<Segment>,
}

impl SpanMap {
    pub fn of_one_file(file: FileId, text: &str) -> SpanMap {
        let source = Span::new(file, TextRange::up_to(TextSize::of(text)));
        SpanMap { segments: vec![Segment { start: TextSize::default(), source }] }
    }

    #[inline]
    pub fn span(&self, range: TextRange) -> Span {
        match self.segments[..] {
            [whole] => Span::new(whole.source.file, range),
            _ => self.span_among_includes(range),
        }
    }

    fn span_among_includes(&self, range: TextRange) -> Span {
        let count_before = |offset| self.segments.partition_point(|part| part.start <= offset);
        let first = &self.segments[count_before(range.start()) - 1];
        let place = |part: &Segment, offset: TextSize| {
            (part.source.range.start() + (offset - part.start)).min(part.source.range.end())
        };
        let start = place(first, range.start());
        let mut end = place(first, range.end());
        if range.end() > first.start + first.source.range.len() && !range.is_empty() {
            let last = &self.segments[count_before(range.end() - TextSize::new(1)) - 1];
            if last.source.file == first.source.file {
                end = end.max(place(last, range.end()));
            }
        }
        Span::new(first.source.file, TextRange::new(start, end))
    }

    pub fn offset(&self, file: FileId, offset: TextSize) -> Option<TextSize> {
        let holds = |part: &&Segment| {
            part.source.file == file && part.source.range.contains_inclusive(offset)
        };
        self.segments
            .iter()
            .find(holds)
            .map(|part| part.start + (offset - part.source.range.start()))
    }
}

#[derive(Default)]
pub(crate) struct Spliced {
    pub text: String,
    pub tokens: Vec<RawToken>,
    pub map: SpanMap,
    pub includes: Vec<Include>,
    pub diagnostics: Vec<Diagnostic>,
    /// Where part of a statement may be lost: after an open quote or comment, or a missing include.
    pub swallowed: Vec<TextSize>,
    pub past_limit: bool,
    /// The size of every file begun so far.
    bytes: usize,
    errors: usize,
    open_files: Vec<FileId>,
    invalid_names: FxHashSet<String>,
}

impl Spliced {
    /// Without a resolver, includes are only noted.
    pub fn new(file: FileId, text: &str, mut resolver: Option<&mut Resolver>) -> Self {
        let mut spliced = Spliced::default();
        let start = Span::new(file, TextRange::default());
        if spliced.admits(file, text, start) {
            spliced.tokens.reserve(text.len() / 3);
            spliced.append(file, text, &mut resolver);
        } else {
            spliced.close_segment(start, text);
        }
        spliced
    }

    /// Whether a file is worth reading. If not, the program is checked no further.
    fn admits(&mut self, file: FileId, text: &str, span: Span) -> bool {
        if is_utf16(text) {
            let start = Span::new(file, TextRange::default());
            let message = "this file is saved as UTF-16, which Stan cannot read";
            let error = Diagnostic::error(&INVALID_CHARACTER, start, message);
            self.diagnostics.push(error.with_help("save it as UTF-8"));
            self.past_limit = true;
            return false;
        }
        self.bytes += text.len();
        let has_room = self.bytes <= MAX_SOURCE_BYTES;
        if !has_room {
            let megabytes = MAX_SOURCE_BYTES / 1_000_000;
            self.refuse(span, format!("the program is over the limit of {megabytes} MB of source"));
        }
        has_room
    }

    fn refuse(&mut self, span: Span, message: String) {
        self.past_limit = true;
        self.diagnostics.push(Diagnostic::error(&SOURCE_LIMIT, span, message));
    }

    fn close_segment(&mut self, source: Span, text: &str) {
        self.map.segments.push(Segment { start: TextSize::of(&self.text), source });
        self.text.push_str(&text[source.range]);
    }

    fn append(&mut self, file: FileId, text: &str, resolver: &mut Option<&mut Resolver>) {
        self.open_files.push(file);
        let mut pending = TextRange::default();
        while let Some(Lexeme { kind, length, flaw }) = first_lexeme(&text[pending.end().into()..])
        {
            let length = TextSize::new(length as u32);
            let span = Span::new(file, TextRange::at(pending.end(), length));
            let range = TextRange::at(TextSize::of(&self.text) + pending.len(), length);
            self.tokens.push(RawToken { kind, range });
            pending = pending.cover(span.range);
            if let Some(flaw) = flaw {
                self.report(flaw, &text[span.range], span, range.end());
            }
            if kind == SyntaxKind::Include {
                self.close_segment(Span::new(file, pending), text);
                pending = TextRange::empty(pending.end());
                self.include(included_name(&text[span.range]), span, resolver);
            }
        }
        self.close_segment(Span::new(file, pending), text);
        self.open_files.pop();
    }

    fn report(&mut self, flaw: Flaw, text: &str, span: Span, end: TextSize) {
        match flaw {
            Flaw::Name if !self.invalid_names.insert(text.to_owned()) => return,
            Flaw::HashComment if self.diagnostics.len() >= MAX_WARNINGS => return,
            Flaw::OpenText | Flaw::OpenComment => self.swallowed.push(end),
            _ => {}
        }
        if self.errors > MAX_ERRORS {
            return;
        }
        self.errors += usize::from(!matches!(flaw, Flaw::HashComment));
        self.diagnostics.push(match self.errors {
            ..=MAX_ERRORS => flaw.diagnostic(text, span),
            _ => too_many_errors(span),
        });
    }

    fn include(&mut self, name: &str, span: Span, resolver: &mut Option<&mut Resolver>) {
        if self.past_limit {
            return;
        }
        let found = resolver.as_mut().map(|resolve| resolve(name));
        let target = found.as_ref().and_then(|found| Some(found.as_ref().ok()?.0));
        self.includes.push(Include { span, name: name.to_owned(), target });
        match found {
            None => {}
            _ if self.includes.len() > MAX_INCLUDES => self
                .refuse(span, format!("the program is over the limit of {MAX_INCLUDES} includes")),
            Some(Err(help)) => {
                let message = match name {
                    "" => "`#include` needs a file name".to_owned(),
                    _ => format!("the included file `{name}` was not found"),
                };
                self.diagnostics
                    .push(Diagnostic::error(&INCLUDE_NOT_FOUND, span, message).with_help(help));
                self.swallowed.push(TextSize::of(&self.text));
            }
            Some(Ok((file, _))) if self.open_files.contains(&file) => {
                self.diagnostics.push(Diagnostic::error(
                    &INCLUDE_CYCLE,
                    span,
                    format!("`{name}` ends up including itself"),
                ))
            }
            Some(Ok(_)) if self.open_files.len() > MAX_INCLUDE_DEPTH => self.refuse(
                span,
                format!("includes are nested past the limit of {MAX_INCLUDE_DEPTH} levels"),
            ),
            Some(Ok((file, text))) if self.admits(file, &text, span) => {
                self.append(file, &text, resolver)
            }
            Some(Ok(_)) => {}
        }
    }
}
