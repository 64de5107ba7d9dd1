//! What can go wrong.

use std::{fmt, io};

use stan_diagnostics::{Diagnostic, Sources};
use stan_fit::FileError;
use stan_run_options::InvalidOption;

/// Diagnostics with the files that they point into. They display as `stan-ls check` shows them.
#[derive(Clone, Default)]
pub struct Findings {
    pub diagnostics: Vec<Diagnostic>,
    pub sources: Sources,
}

#[derive(Debug)]
pub enum Error {
    /// The program or its data has an error, a point is invalid, or the work was cancelled.
    Model(Findings),
    /// A wrong call, or a file that cannot be read or written.
    Call(String),
}

impl fmt::Display for Findings {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&stan_diagnostic_formats::text(&self.diagnostics, &self.sources, false))
    }
}

/// `unwrap` shows the messages, and not the whole of every file.
impl fmt::Debug for Findings {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "\n{self}")
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Error::Model(findings) => findings.fmt(formatter),
            Error::Call(message) => formatter.write_str(message),
        }
    }
}

impl std::error::Error for Error {}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Error {
        Error::Call(error.to_string())
    }
}

impl From<FileError> for Error {
    fn from(error: FileError) -> Error {
        Error::Call(error.to_string())
    }
}

impl From<InvalidOption> for Error {
    fn from(error: InvalidOption) -> Error {
        Error::Call(error.to_string())
    }
}
