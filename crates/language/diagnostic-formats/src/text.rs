//! Diagnostics drawn for a person to read.

use std::io::IsTerminal;
use std::ops::Range;

use ariadne::{Color, Config, Fmt, Label, Report, ReportKind};
use stan_diagnostics::{Diagnostic, FileId, Severity, Sources, Span, TextSize};

use crate::excerpt::{self, Window};
use crate::places::Places;

/// Names every excerpt to ariadne, and occurs in no text that is drawn.
const EXCERPT: char = '\0';

/// ariadne's colour for unmarked source, which cannot be read on a light background.
const PALE_GREY: &str = "\x1b[38;5;249m";

/// Only a terminal gets colour, and not where `NO_COLOR` is set.
pub fn wants_colour(stream: &impl IsTerminal) -> bool {
    stream.is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}

/// Text from a user's files, without the characters that would steer a terminal.
pub fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() && !matches!(c, '\n' | '\t'), "\u{fffd}")
}

pub fn text(diagnostics: &[Diagnostic], sources: &Sources, colour: bool) -> String {
    let mut places = Places::new(sources);
    diagnostics.iter().map(|diagnostic| draw(diagnostic, &mut places, colour)).collect()
}

fn one_line(text: &str) -> String {
    printable(text).replace('\n', " ")
}

/// An excerpt of one file with its marks.
struct Frame<'a> {
    file: FileId,
    text: &'a str,
    title: String,
    shown: Range<usize>,
    marks: Vec<Mark<'a>>,
}

struct Mark<'a> {
    range: Range<usize>,
    /// The diagnostic's own place has none.
    message: Option<&'a str>,
}

fn frames<'a>(diagnostic: &'a Diagnostic, places: &mut Places<'a>) -> Vec<Frame<'a>> {
    let related = diagnostic.related.iter().map(|related| (related.span, Some(&*related.message)));
    let mut frames: Vec<Frame> = Vec::new();
    for (span @ Span { file, .. }, message) in [(diagnostic.span, None)].into_iter().chain(related)
    {
        let Some(source) = places.sources.shown(file) else { continue };
        let text = &*source.text;
        let Window { shown, mark } = Window::around(text, places.sources.shown_range(span).into());
        let mark = Mark { range: mark, message };
        let mut in_file = frames.iter_mut().filter(|frame| frame.file == file);
        match in_file.find_map(|frame| Some((excerpt::merged(text, &frame.shown, &shown)?, frame)))
        {
            Some((both, frame)) => {
                frame.shown = both;
                frame.marks.push(mark);
            }
            None => {
                let title = one_line(&places.of(span).reference());
                frames.push(Frame { file, text, title, shown, marks: vec![mark] });
            }
        }
    }
    frames
}

fn draw<'a>(diagnostic: &'a Diagnostic, places: &mut Places<'a>, colour: bool) -> String {
    let shade = match diagnostic.severity {
        Severity::Error => Color::Red,
        Severity::Warning => Color::Yellow,
        Severity::Hint => Color::Cyan,
    };
    let kind = format!("{}[{}]", diagnostic.severity.name(), diagnostic.code.name);
    let mut output =
        format!("{}: {}\n", kind.fg(colour.then_some(shade)), printable(&diagnostic.message));

    let mut frames = frames(diagnostic, places);
    let mut report = Report::build(ReportKind::Error, (String::new(), 0..0))
        .with_config(Config::new().with_color(colour).with_tab_width(2));
    report.with_helps(diagnostic.help.as_deref().map(printable));
    let mut excerpts = Vec::new();
    for (number, frame) in frames.iter_mut().enumerate() {
        let id = format!("{EXCERPT}{number}");
        let mut drawn = String::new();
        let added = excerpt::append(frame.text, frame.shown.clone(), &mut drawn);
        let position = |offset| added + frame.text[frame.shown.start..offset].chars().count();
        frame.marks.sort_by_key(|mark| mark.range.end.max(mark.range.start + 1));
        for mark in &frame.marks {
            let (start, end) = (position(mark.range.start), position(mark.range.end));
            let label = Label::new((id.clone(), start..end.max(start + 1)));
            report.add_label(match mark.message {
                Some(message) => label.with_message(one_line(message)).with_color(Color::Blue),
                None => label.with_message("here").with_color(shade).with_priority(1),
            });
        }
        excerpts.push((id, drawn));
    }
    let mut body = Vec::new();
    let written = report.finish().write(ariadne::sources(excerpts), &mut body);
    written.expect("writing to memory cannot fail");
    let body = String::from_utf8_lossy(&body).replace(PALE_GREY, "");
    append_with_true_places(&body, &frames, places, &mut output);
    output + "\n"
}

/// ariadne counts lines and columns within each excerpt, so its titles and margin are replaced.
fn append_with_true_places(body: &str, frames: &[Frame], places: &mut Places, output: &mut String) {
    let mut line_at = |frame: &Frame, offset: usize| {
        places.position(frame.file, TextSize::new(offset as u32)).line
    };
    let last_line = frames.iter().map(|frame| line_at(frame, frame.shown.end)).max();
    let width = last_line.unwrap_or(1).to_string().len();
    let (mut lines_before, mut corner) = (0, '╭');
    for line in body.lines().skip(1) {
        let number =
            line.split_once(EXCERPT).and_then(|(_, id)| id.split(':').next()?.parse().ok());
        if let Some(frame) = number.and_then(|number: usize| frames.get(number)) {
            *output += &format!(" {:width$} {corner}─[ {} ]\n", "", frame.title);
            (lines_before, corner) = (line_at(frame, frame.shown.start) - 1, '├');
        } else if let Some(bar) = line.find(['│', '┆']) {
            // A colour's escape sequence ends in `m`.
            let number = line[..bar].rsplit('m').next().and_then(|rest| rest.trim().parse().ok());
            let number = number.map_or(String::new(), |n: u32| (lines_before + n).to_string());
            *output += &format!(" {number:>width$} {}\n", line[bar..].trim_end());
        } else {
            *output += &format!("{}╯\n", "─".repeat(width + 2));
        }
    }
}
