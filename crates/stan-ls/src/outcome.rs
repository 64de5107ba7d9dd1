//! How a command ends.

use std::fmt::Display;
use std::process::ExitCode;

pub type Outcome = Result<Verdict, Misuse>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Passed,
    /// The program, its data or the run has an error, which has been reported.
    Failed,
}

impl Verdict {
    pub fn failed_if(failed: bool) -> Verdict {
        if failed { Verdict::Failed } else { Verdict::Passed }
    }
}

/// A wrong call, or a file that cannot be read or written.
pub struct Misuse(String);

impl Misuse {
    pub fn new(message: impl Display) -> Misuse {
        Misuse(message.to_string())
    }
}

impl<E: std::error::Error> From<E> for Misuse {
    fn from(error: E) -> Misuse {
        Misuse::new(error)
    }
}

pub fn exit_code(outcome: Outcome) -> ExitCode {
    match outcome {
        Ok(Verdict::Passed) => ExitCode::SUCCESS,
        Ok(Verdict::Failed) => ExitCode::from(1),
        Err(Misuse(message)) => {
            crate::terminal::remark(&format!("error: {message}"));
            ExitCode::from(2)
        }
    }
}
