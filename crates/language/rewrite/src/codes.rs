//! The refusal of a rewrite, and what a run finds about the integers that it sums out.

use stan_diagnostics::{Code, Diagnostic, Group, Span};

pub static CODES: &[&Code] = &[&CANNOT_REWRITE, &UNUSED_STATE, &BOUND_CUTS_POSTERIOR];

pub static CANNOT_REWRITE: Code = Code {
    name: "cannot-rewrite",
    group: Group::Lint,
    summary: "The model is outside what marginalising or non-centring can rewrite exactly.",
    explanation: "It appears when a rewrite is asked for, or a program with integer parameters is \
run. `stan-ls run` and `stan-ls marginalize` sum integers out one element at a time. That needs a \
lower bound, an upper bound or a posterior that dies away, and statements that each tie only a few \
elements together.

```stan
total ~ poisson(rate * sum(z));    // needs every combination of the values of z
```

A sum that is only reported belongs in `generated quantities`.",
};

pub static UNUSED_STATE: Code = Code {
    name: "unused-state",
    group: Group::Runtime,
    summary: "A generated quantity depends on an integer parameter that the model does not use.",
    explanation: "An element that no statement uses takes each of its values equally often, \
whatever the data, so a quantity that is computed from it means nothing. In a survival model these \
are the states before an animal's first capture. Leave them out of the quantity, or fix them:

```stan
for (t in 1:first[i] - 1) z[i, t] ~ bernoulli(0);
```",
};

pub static BOUND_CUTS_POSTERIOR: Code = Code {
    name: "bound-cuts-posterior",
    group: Group::Sampler,
    summary: "The upper bound of a count lies where its posterior is not negligible.",
    explanation:
        "A count is summed out from its lower to its upper bound, so larger values get no \
probability. The count comes out too small, and the other parameters shift to make up for it. The \
run warns where the bound is at least a hundredth as probable as the likeliest value. Raise the \
bound until the warning goes. If the count really cannot be larger, say so in its distribution:

```stan
N ~ poisson(lambda) T[, K];
```",
};

/// Boxed, since most functions pass it up.
pub type Refusal = Box<Diagnostic>;

pub fn refusal(span: Span, reason: impl Into<String>, help: impl Into<String>) -> Refusal {
    Box::new(Diagnostic::error(&CANNOT_REWRITE, span, reason).with_help(help))
}
