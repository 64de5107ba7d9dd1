//! Workflow commands, which GitHub Actions shows as annotations.

use stan_diagnostics::{Diagnostic, Severity, Sources};

use crate::places::{Place, Places};

pub fn github(diagnostics: &[Diagnostic], sources: &Sources) -> String {
    let mut places = Places::new(sources);
    let command = |diagnostic: &Diagnostic| {
        let level = match diagnostic.severity {
            Severity::Error => "error",
            Severity::Warning => "warning",
            Severity::Hint => "notice",
        };
        let Place { file, start, end } = places.of(diagnostic.span);
        let file = escape(&file).replace(':', "%3A").replace(',', "%2C");
        let mut properties = format!("file={file},line={},endLine={}", start.line, end.line);
        // GitHub takes columns only within one line.
        if start.line == end.line {
            properties += &format!(",col={},endColumn={}", start.column, end.column);
        }
        let mut message = diagnostic.message.clone();
        for related in &diagnostic.related {
            message += &format!("\n{}: {}", places.of(related.span).reference(), related.message);
        }
        message.extend(diagnostic.help.iter().map(|help| format!("\nhelp: {help}")));
        format!("::{level} {properties},title={}::{}\n", diagnostic.code.name, escape(&message))
    };
    diagnostics.iter().map(command).collect()
}

fn escape(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}
