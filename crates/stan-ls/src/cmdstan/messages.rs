//! Our findings, in the forms that clients pass on to their users.
//!
//! cmdstanpy shows only lines that begin with `Ex` or `Er`. brms shows standard output and hides
//! standard error. So a finding is one line, and a warning goes to standard output.

use stan_diagnostic_formats::{Places, printable};
use stan_diagnostics::{Group, Severity};
use stan_ls::{Diagnostic, Findings};

use crate::terminal::{emit, remark};

/// Our advice names options of `stan-ls run`, which clients have under these names.
const CLIENTS_OPTIONS: [(&str, &str); 8] = [
    ("which `stan-ls run` gives by default", "which the method `sample` gives"),
    ("which `stan-ls run` does by default", "as the method `sample` does"),
    ("--adapt-delta ", "adapt_delta = "),
    ("--max-treedepth ", "max_treedepth = "),
    ("--draws", "iter_sampling (iter in brms)"),
    ("choose the variables with --save", "keep fewer variables"),
    ("--init", "init"),
    ("--thin", "thin"),
];

/// A client that has stopped listening still wants its files.
pub fn say(line: &str) {
    let _ = emit(printable(line) + "\n");
}

/// The message with its advice.
pub fn sentence(found: &Diagnostic) -> String {
    let help = found.help.as_ref().map_or(String::new(), |help| format!("; {help}"));
    let reword = |help: String, &(ours, theirs)| help.replace(ours, theirs);
    let help = CLIENTS_OPTIONS.iter().fold(help, reword);
    format!("{}{help} [{}]", found.message, found.code.name).replace('\n', " ")
}

/// Those on the program's text alone were shown when it was compiled.
pub fn report_warnings(findings: &Findings) {
    let mut places = Places::new(&findings.sources);
    let is_new = |found: &&Diagnostic| {
        !found.is_error()
            && !matches!(found.code.group, Group::Syntax | Group::Type | Group::Removed)
    };
    for found in findings.diagnostics.iter().filter(is_new) {
        // cmdstanpy calls each line that it shows an error, which a hint is not.
        let lead = if found.severity == Severity::Hint { "Note on" } else { "Examine" };
        say(&format!("{lead} {}: {}", places.of(found.span).reference(), sentence(found)));
    }
}

pub fn report_failure(findings: &Findings) {
    report_warnings(findings);
    let mut places = Places::new(&findings.sources);
    for found in findings.diagnostics.iter().filter(|found| found.is_error()) {
        let place = places.of(found.span);
        let (file, line, column) = (place.file, place.start.line, place.start.column);
        remark(&format!(
            "Exception: {} (in '{file}', line {line}, column {column})",
            sentence(found)
        ));
    }
}
