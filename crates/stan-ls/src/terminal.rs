//! Writing that does not panic on a closed pipe or a full disk, as `println!` does.

use std::io::Write;

use stan_diagnostic_formats::{printable, wants_colour};
use stan_diagnostics::{Diagnostic, Sources};

use crate::outcome::Misuse;

/// Writes results to standard output.
pub fn emit(text: impl AsRef<[u8]>) -> Result<(), Misuse> {
    let mut output = std::io::stdout().lock();
    let written = output.write_all(text.as_ref()).and_then(|()| output.flush());
    written.map_err(|error| Misuse::new(format!("cannot write to standard output: {error}")))
}

/// Writes a line to standard error. It may hold text from a user's files.
pub fn remark(line: &str) {
    write_to_standard_error(&(printable(line) + "\n"));
}

/// Draws diagnostics on standard error.
pub fn complain(diagnostics: &[Diagnostic], sources: &Sources) {
    let colour = wants_colour(&std::io::stderr());
    write_to_standard_error(&stan_diagnostic_formats::text(diagnostics, sources, colour));
}

/// A failure here has nowhere left to be reported.
pub fn write_to_standard_error(text: &str) {
    let _ = std::io::stderr().write_all(text.as_bytes());
}
