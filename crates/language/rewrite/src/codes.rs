//! The reasons for which a rewrite is refused.

use stan_diagnostics::{Code, Diagnostic, Group, Span};

pub static CODES: &[&Code] = &[&CANNOT_REWRITE];

pub static CANNOT_REWRITE: Code = Code {
    name: "cannot-rewrite",
    group: Group::Lint,
    summary: "The model is outside what marginalising or non-centring can rewrite exactly.",
    explanation: "It appears only when a rewrite is asked for. `stan-ls marginalize` sums out an \
integer with two bounds that is a scalar, an array of independent elements, or a chain in which \
each element depends on the one before. A statement that ties more elements together would need a \
sum over all their combinations, so it is refused.

```stan
total ~ poisson(rate * sum(z));                    // ties every element of z together
z[t] ~ bernoulli(p[z[t - 1] + z[t - 2] + 1]);      // reaches back two steps
```

A sum that is only reported belongs in `generated quantities`. A chain with a longer memory becomes \
an ordinary one if each state stands for a pair of the old ones.",
};

/// Boxed, since most functions pass it up.
pub type Refusal = Box<Diagnostic>;

pub fn refusal(span: Span, reason: impl Into<String>, help: impl Into<String>) -> Refusal {
    Box::new(Diagnostic::error(&CANNOT_REWRITE, span, reason).with_help(help))
}
