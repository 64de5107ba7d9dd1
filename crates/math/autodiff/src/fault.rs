//! Why an evaluation stopped.

use std::fmt;
use std::ops::{Deref, DerefMut};

use stan_diagnostics::{Related, Span};

/// Boxed, so that results stay small on the path that succeeds.
#[derive(Clone, Debug, PartialEq)]
pub struct Fault(Box<Details>);

#[derive(Clone, Debug, PartialEq)]
pub struct Details {
    pub kind: FaultKind,
    /// A clause without the function's name, such as "the scale is -1, but must be positive".
    pub message: String,
    /// The position of the offending argument, from 0.
    pub argument: Option<usize>,
    /// The position of the offending scalar in that argument, from 0, in the order of storage.
    pub element: Option<usize>,
    /// Where it happened. The engine sets it, and then completes the message and adds notes.
    pub place: Option<Span>,
    pub notes: Vec<Related>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FaultKind {
    /// A value outside its domain. The sampler rejects the point and carries on.
    Domain,
    /// Sizes or indices that disagree. It stops a run.
    Size,
    /// The evaluation needs more memory than its limit. It stops a run.
    OutOfMemory,
    /// Anything else that stops a run.
    Fatal,
    /// The evaluation was cancelled or used up its budget.
    Interrupted,
    /// A plan met a case that it was not traced for, so the evaluator must answer.
    OffTrace,
}

impl Fault {
    #[cold]
    pub fn new(kind: FaultKind, message: impl Into<String>) -> Self {
        Self(Box::new(Details {
            kind,
            message: message.into(),
            argument: None,
            element: None,
            place: None,
            notes: Vec::new(),
        }))
    }

    pub fn domain(message: impl Into<String>) -> Self {
        Self::new(FaultKind::Domain, message)
    }

    pub fn size(message: impl Into<String>) -> Self {
        Self::new(FaultKind::Size, message)
    }

    pub fn fatal(message: impl Into<String>) -> Self {
        Self::new(FaultKind::Fatal, message)
    }

    pub fn at_argument(mut self, position: usize) -> Self {
        self.argument = Some(position);
        self
    }

    pub fn at_element(mut self, position: usize) -> Self {
        self.element = Some(position);
        self
    }
}

impl Deref for Fault {
    type Target = Details;

    fn deref(&self) -> &Details {
        &self.0
    }
}

impl DerefMut for Fault {
    fn deref_mut(&mut self) -> &mut Details {
        &mut self.0
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Fault {}

/// A number for a message: six significant digits, or all those of an integer.
pub fn show(x: f64) -> String {
    if !x.is_finite() || (x.fract() == 0.0 && x.abs() < 1e10) {
        return x.to_string();
    }
    let rounded: f64 = format!("{x:.5e}").parse().unwrap_or(x);
    if (1e-4..1e6).contains(&rounded.abs()) { rounded.to_string() } else { format!("{rounded:e}") }
}
