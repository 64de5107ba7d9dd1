//! What cannot be given, and why.

use stan_diagnostics::{Diagnostic, Span};

use super::attribution::Doubt;
use crate::codes::UNCLEAR_OBSERVATIONS;

#[derive(Clone, Debug)]
pub struct Gap {
    pub statement: Span,
    pub lacks: Lack,
    pub reason: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lack {
    /// Some terms of the likelihood are in no observation, or all are in one.
    LogLikelihood,
    Replicates,
}

impl Gap {
    pub(super) fn new(statement: Span, lacks: Lack, reason: impl Into<String>) -> Gap {
        Gap { statement, lacks, reason: reason.into() }
    }

    pub fn diagnostic(&self) -> Diagnostic {
        let help = match self.lacks {
            Lack::LogLikelihood => {
                "compute `log_lik` in `generated quantities` to say what an observation is"
            }
            Lack::Replicates => {
                "draw the replicates in `generated quantities`, under the outcome's name and `_rep`"
            }
        };
        Diagnostic::warning(&UNCLEAR_OBSERVATIONS, self.statement, &self.reason).with_help(help)
    }
}

impl Doubt {
    pub(super) fn reason(self) -> &'static str {
        match self {
            Doubt::Entangled => {
                "this gives data and parameters one distribution, so it is no observation's log likelihood"
            }
            Doubt::Normaliser => {
                "this subtracts a tail that matches no density, so it is not known which observations it truncates"
            }
            Doubt::Shared => {
                "this adds a term that several observations share, so it is in no log likelihood"
            }
            Doubt::Unrelated => {
                "this density's outcome is no element of the data, so it is in no log likelihood"
            }
            Doubt::ReadsTarget => {
                "this adds a function of `target()`, which mixes all terms before it"
            }
        }
    }
}
