//! Chunks and fences. They are found line by line as knitr finds them, at any indentation, which
//! a parser of CommonMark would not do.

use std::ops::Range;
use std::sync::Arc;

use crate::excerpt::Excerpt;
use crate::margin::Margin;
use crate::whole::is_whole_program;
use crate::{Found, Host};

struct Fence<'a> {
    /// What stands before it on its line.
    lead: &'a str,
    marks: &'a str,
    info: &'a str,
    uses_crlf: bool,
}

impl<'a> Fence<'a> {
    fn on(line: &'a str) -> Option<Fence<'a>> {
        let line = line.trim_start_matches('\u{feff}');
        let is_lead = |letter: char| letter.is_ascii_digit() || " \t>-+*.)".contains(letter);
        let (lead, rest) = line.split_at(line.find(|letter| !is_lead(letter))?);
        let mark = rest.chars().next().filter(|mark| matches!(mark, '`' | '~'))?;
        let (marks, info) = rest.split_at(rest.len() - rest.trim_start_matches(mark).len());
        let info = info.trim_ascii();
        let is_inline_code = info.contains('`') && !info.starts_with('{');
        (marks.len() >= 3 && !is_inline_code).then(|| Fence {
            lead,
            marks,
            info,
            uses_crlf: line.ends_with("\r\n"),
        })
    }

    fn margin(&self) -> Margin {
        Margin {
            // The lines of a list's item stand under its text.
            prefix: self.lead.replace(|letter| !matches!(letter, '\t' | '>'), " "),
            uses_crlf: self.uses_crlf,
            starts_mid_line: false,
            ends_line: true,
            fence: Some(self.marks.to_owned()),
        }
    }
}

/// A fence that is never closed is passed over, since its end cannot be told from the prose.
pub(crate) fn search(document: &Arc<Excerpt>, found: &mut Vec<Found>) {
    let (mut open, mut end) = (None::<(Fence, usize)>, 0);
    for line in document.text.split_inclusive('\n') {
        let start = end;
        end += line.len();
        let Some(fence) = Fence::on(line) else { continue };
        match &open {
            Some((first, _)) if !fence.marks.starts_with(first.marks) => {}
            Some((first, body)) if fence.info.is_empty() => {
                search_block(document, first, *body..start, found);
                open = None;
            }
            _ => open = Some((fence, end)),
        }
    }
}

fn search_block(
    document: &Arc<Excerpt>,
    fence: &Fence,
    mut body: Range<usize>,
    found: &mut Vec<Found>,
) {
    let header = fence.info.strip_prefix('{').and_then(|rest| rest.strip_suffix('}'));
    let header =
        header.map(str::trim_ascii).filter(|header| header.starts_with(char::is_alphabetic));
    let Some(header) = header else {
        // Pandoc's attributes may come in any order: `{#lst-model .stan}`.
        let mut words =
            fence.info.split([' ', '\t', ',', '{', '}']).filter(|word| !word.is_empty());
        let is_stan = |word: &str| word.eq_ignore_ascii_case("stan");
        if words.clone().next().is_some_and(is_stan) || words.any(|word| word == ".stan") {
            let excerpt = fence.margin().cut(document, body);
            if is_whole_program(&excerpt.text) {
                found.push(Found { name: None, excerpt, is_string: false });
            }
        }
        return;
    };
    let (engine, written) = header.split_once([' ', '\t', ',']).unwrap_or((header, ""));
    let mut options = Options::default();
    options.read_list(written);
    for line in document.text[body.clone()].split_inclusive('\n') {
        let code = line.trim_start_matches([' ', '\t', '>']);
        let Some(option) = code.strip_prefix("#|").or(code.strip_prefix("//|")) else { break };
        options.read_line(option);
        body.start += line.len();
    }
    let engine = options.get("engine").unwrap_or(engine).to_ascii_lowercase();
    if let Some(host @ (Host::R | Host::Python)) = Host::of_language(&engine) {
        return host.search(&fence.margin().cut(document, body), found);
    }
    if engine != "stan" && engine != "cmdstan" {
        return;
    }
    let excerpt = fence.margin().cut(document, body);
    let is_only_shown = matches!(options.get("eval"), Some("FALSE" | "F" | "false"));
    let is_reference =
        |line: &str| line.trim_ascii().starts_with("<<") && line.trim_ascii().ends_with(">>");
    let has_code_elsewhere = excerpt.text.lines().any(is_reference)
        || ["file", "code", "ref.label"].iter().any(|key| options.get(key).is_some());
    if !has_code_elsewhere && (!is_only_shown || is_whole_program(&excerpt.text)) {
        let name = options.get("label").or(options.get("output.var")).map(str::to_owned);
        found.push(Found { name, excerpt, is_string: false });
    }
}

/// A chunk's options, the later before the earlier.
#[derive(Default)]
struct Options<'a>(Vec<(String, &'a str)>);

impl<'a> Options<'a> {
    fn get(&self, key: &str) -> Option<&'a str> {
        self.0.iter().rev().find(|(own, _)| own == key).map(|(_, value)| *value)
    }

    fn add(&mut self, key: &str, value: &'a str) {
        let value = value.trim_ascii().trim_matches(['"', '\'']);
        if !value.is_empty() {
            // Quarto writes `output-var` for knitr's `output.var`.
            self.0.push((key.trim_ascii().replace('-', "."), value));
        }
    }

    /// `label, key = value, …`, as the arguments of a call in R.
    fn read_list(&mut self, list: &'a str) {
        let (mut depth, mut quote) = (0, None);
        let is_separator = |letter: char| {
            match (quote, letter) {
                (Some(open), _) => quote = (letter != open).then_some(open),
                (None, '"' | '\'') => quote = Some(letter),
                (None, '(' | '[') => depth += 1,
                (None, ')' | ']') => depth -= 1,
                _ => {}
            }
            letter == ',' && depth == 0 && quote.is_none()
        };
        for option in list.split(is_separator) {
            let (key, value) = option.split_once('=').unwrap_or(("label", option));
            self.add(key, value);
        }
    }

    /// What follows `#|`: YAML, or a list as in the header.
    fn read_line(&mut self, line: &'a str) {
        match line.split_once(':').filter(|(key, _)| !key.contains('=')) {
            // A deeper key belongs to another option's value.
            Some((key, _)) if key.starts_with("  ") => {}
            Some((key, value)) => self.add(key, value.split(" #").next().unwrap_or(value)),
            None if line.contains('=') => self.read_list(line),
            None => {}
        }
    }
}
