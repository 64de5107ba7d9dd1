//! Comments that silence codes for one line, and the policies that apply after them.

use rustc_hash::{FxHashMap, FxHashSet};
use stan_diagnostics::{
    Code, Diagnostic, FileId, Group, Severity, Sources, Span, TextRange, TextSize,
};
use stan_syntax::MAX_ERRORS;

use crate::policy::{Policy, Ruling, Selector};

pub static INVALID_ALLOW: Code = Code {
    name: "invalid-allow",
    group: Group::Lint,
    summary: "A `stan-ls:` comment is not understood, and silences nothing.",
    explanation: "The comment names codes or groups in parentheses, and any reason may follow. After code it applies
to its own line, and alone it applies to the next line of code.

```stan
real pairs = N / 2;  // stan-ls: allow(integer-division) the odd one is dropped
```",
};

const MARKER: &str = "stan-ls:";

/// All that decides whether, and how severely, a program's findings are reported.
#[derive(Clone, Debug, Default)]
pub struct Filter {
    /// The first that rules on a finding decides.
    policies: Vec<Policy>,
    /// Lines with what is allowed on them, in order.
    lines: Vec<(Span, Selector)>,
}

impl Filter {
    pub(crate) fn new(
        policies: Vec<Policy>,
        sources: &Sources,
        findings: &mut Vec<Diagnostic>,
    ) -> Filter {
        let mut filter = Filter { policies, lines: Vec::new() };
        for (file, source) in sources.iter().filter(|(_, source)| source.text.contains(MARKER)) {
            filter.read_comments(file, &source.text, findings);
        }
        filter
    }

    /// Drops what is allowed or repeated, and puts the rest in the order of the text.
    pub fn silence(&self, findings: &mut Vec<Diagnostic>) {
        findings.retain(|finding| !self.allows(finding));
        if findings.len() < 2 {
            return;
        }
        let mut seen = FxHashSet::default();
        findings.retain(|finding| {
            seen.insert((finding.span, finding.code.name, finding.message.clone()))
        });
        findings.sort_by_key(|finding| (finding.span.file, finding.span.range.start()));
    }

    /// Makes what is denied an error.
    pub(crate) fn deny(&self, findings: &mut [Diagnostic]) {
        for finding in findings.iter_mut().filter(|each| self.ruling(each) == Some(Ruling::Deny)) {
            finding.severity = Severity::Error;
        }
    }

    fn ruling(&self, finding: &Diagnostic) -> Option<Ruling> {
        self.policies.iter().find_map(|policy| policy.ruling(finding))
    }

    /// An error is never allowed.
    pub(crate) fn allows(&self, finding: &Diagnostic) -> bool {
        if finding.is_error() {
            return false;
        }
        let Span { file, range } = finding.span;
        let first = self
            .lines
            .partition_point(|(line, _)| (line.file, line.range.end()) <= (file, range.start()));
        let on_line = |(line, _): &&(Span, Selector)| {
            line.file == file && line.range.start() <= range.start()
        };
        self.lines[first..]
            .iter()
            .take_while(on_line)
            .any(|(_, selector)| selector.selects(finding.code))
            || self.ruling(finding) == Some(Ruling::Allow)
    }

    fn read_comments(&mut self, file: FileId, text: &str, findings: &mut Vec<Diagnostic>) {
        let mut waiting = Vec::new();
        let mut start = TextSize::new(0);
        for line in text.split_inclusive('\n') {
            let range = TextRange::at(start, TextSize::of(line));
            if let Some((before, request)) = line.split_once(MARKER)
                && ["//", "/*", "#"].iter().any(|opening| before.trim_end().ends_with(opening))
            {
                let comment = TextRange::new(TextSize::of(before), TextSize::of(line.trim_end()));
                for selector in selectors(request) {
                    match selector {
                        Ok(selector) => waiting.push(selector),
                        Err(message) => {
                            findings.push(Diagnostic::warning(
                                &INVALID_ALLOW,
                                Span::new(file, comment + start),
                                message,
                            ));
                        }
                    }
                }
            }
            if has_code(line) {
                self.lines
                    .extend(waiting.drain(..).map(|selector| (Span::new(file, range), selector)));
            }
            start = range.end();
        }
    }
}

/// Keeps the first findings of each code, and counts the others on the last that is kept.
pub fn shorten(findings: &mut Vec<Diagnostic>) {
    if findings.len() <= MAX_ERRORS {
        return;
    }
    let kind = |finding: &Diagnostic| (finding.code.name, finding.is_error());
    let mut counts = FxHashMap::default();
    findings.retain(|finding| {
        let count = counts.entry(kind(finding)).or_insert(0);
        *count += 1;
        *count <= MAX_ERRORS
    });
    for finding in findings.iter_mut().rev() {
        if let Some(count) = counts.remove(&kind(finding)).filter(|&count| count > MAX_ERRORS) {
            finding.message +=
                &format!(" (at least {} more like this are not shown)", count - MAX_ERRORS);
        }
    }
}

fn selectors(request: &str) -> Vec<Result<Selector, String>> {
    match request.trim_start().strip_prefix("allow(").and_then(|rest| rest.split_once(')')) {
        Some((names, _)) => names.split(',').map(|name| name.trim().parse()).collect(),
        None => vec![Err("to silence a code, write `stan-ls: allow(CODE)`".to_owned())],
    }
}

fn has_code(line: &str) -> bool {
    let line = line.trim_start_matches('\u{feff}').trim();
    let is_comment = line.starts_with("//")
        || (line.starts_with('#') && !line.starts_with("#include"))
        || (line.starts_with("/*") && line.ends_with("*/"));
    !line.is_empty() && !is_comment
}
