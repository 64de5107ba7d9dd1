//! The kinds of mistake in a BUGS model.

use stan_diagnostics::{Code, Diagnostic, Group, Span};

pub type Fallible<T> = Result<T, Box<Diagnostic>>;

pub fn error(code: &'static Code, span: Span, message: impl Into<String>) -> Box<Diagnostic> {
    Box::new(Diagnostic::error(code, span, message))
}

pub fn advised(
    code: &'static Code,
    span: Span,
    message: impl Into<String>,
    help: impl Into<String>,
) -> Box<Diagnostic> {
    Box::new(Diagnostic::error(code, span, message).with_help(help))
}

pub static SYNTAX: Code = Code {
    name: "bugs-syntax",
    group: Group::Syntax,
    summary: "The text is not a BUGS model.",
    explanation: "A file that ends in `.bug`, `.bugs` or `.jags` holds `model { … }`, with loops and the relations `~` and
`<-` inside it. `var` declarations and a `data` block may come first.",
};

pub static CALL: Code = Code {
    name: "bugs-call",
    group: Group::Type,
    summary: "A BUGS function or distribution is unknown, or is given the wrong arguments.",
    explanation: "The functions and distributions are those of JAGS's `base` and `bugs` modules. Another density can be written
with the zeros trick: `zeros[i] ~ dpois(C - loglik[i])`.",
};

pub static NODE: Code = Code {
    name: "bugs-node",
    group: Group::Data,
    summary: "An element of a BUGS model has no definition, has two, or depends on itself.",
    explanation: "Each element that the model reads is in the data, or is on the left of exactly one relation. A covariate
with `NA` needs a distribution, as in `x[i] ~ dnorm(mu.x, tau.x)`. Loop bounds, and indices on the left, must follow
from the data.",
};

pub static SIZE: Code = Code {
    name: "bugs-size",
    group: Group::Size,
    summary: "The indices or sizes in a BUGS model disagree.",
    explanation: "A variable has the same number of indices everywhere, and each lies from 1 to its size. As in R, `1:N - 1`
means `(1:N) - 1`, which starts at 0: write `1:(N - 1)`.",
};

pub static UNSUPPORTED: Code = Code {
    name: "bugs-unsupported",
    group: Group::Type,
    summary: "A BUGS model has no exact translation, or is past a limit.",
    explanation: "The message says what to write instead. For one, `I(,)` on a distribution with unknown arguments means
censoring in WinBUGS, and JAGS refuses it: write `T(,)` for truncation, and `dinterval` for censoring.",
};

pub static UNUSED_DATA: Code = Code {
    name: "bugs-unused-data",
    group: Group::Lint,
    summary: "The data have a variable that the BUGS model does not name.",
    explanation: "In BUGS, a node is observed just because the data give it. If the data say `Y` and the model says `y`,
then `y` is drawn from its prior and nothing is learnt.",
};

pub static CODES: &[&Code] = &[&UNUSED_DATA, &SYNTAX, &CALL, &NODE, &SIZE, &UNSUPPORTED];
