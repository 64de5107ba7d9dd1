//! What the engine reports.

use stan_autodiff::{Fault, FaultKind};
use stan_diagnostics::{Code, Diagnostic, Group, Severity};

pub static CODES: &[&Code] = &[
    &SIZE_AT_RUN_TIME,
    &DATA_CONSTRAINT,
    &INVALID_VALUE,
    &RUN_STOPPED,
    &FAST_PATH_FAULT,
    &SLOW_STATEMENT,
    &UNCLEAR_OBSERVATIONS,
    &RECOMPUTED_STATISTIC,
];

pub(crate) static SIZE_AT_RUN_TIME: Code = Code {
    name: "size-at-run-time",
    group: Group::Size,
    summary: "With this data, sizes disagree or an index leaves its container.",
    explanation: "The model was evaluated with its data, and a statement failed on a size or an index. \
        With `vector[3] alpha` and a `group[n]` of 7, `alpha[group[n]]` fails. Either the data or a \
        declared size is wrong. Declaring `array[N] int<lower=1, upper=J> group` makes the data \
        check name the bad element. Before a run, a failure that depends on parameters or random \
        draws is a warning or a hint.",
};

pub(crate) static DATA_CONSTRAINT: Code = Code {
    name: "data-constraint",
    group: Group::Data,
    summary: "A value in a data or initial-values file breaks its declared constraint.",
    explanation: "`vector<lower=0>[N] height` cannot hold -2.5, and a `simplex` must sum to 1 within 1e-8. \
        Correct the file, write it with more digits, or loosen the declaration.",
};

pub(crate) static INVALID_VALUE: Code = Code {
    name: "invalid-value",
    group: Group::Runtime,
    summary: "A statement met a value that it cannot take, or made the log density infinite or NaN.",
    explanation: "`normal(mu, sigma)` needs a positive `sigma`, and `poisson` a count of 0 or more. The sampler \
        rejects such a point and carries on, and cannot start if every point fails. Give parameters \
        the bounds that their uses need, as in `real<lower=0> sigma`, and assign every element of \
        a variable before using it. For a product of counts too large for an integer, write \
        `1.0 * a * b`.",
};

pub(crate) static RUN_STOPPED: Code = Code {
    name: "run-stopped",
    group: Group::Runtime,
    summary: "The program cannot go on.",
    explanation: "It called `fatal_error`, called a function that has no body, or passed a limit such as \
        that on recursion.",
};

pub(crate) static FAST_PATH_FAULT: Code = Code {
    name: "fast-path-fault",
    group: Group::Runtime,
    summary: "The compiled model gave another answer than the evaluator, so it was not used.",
    explanation: "A model is compiled for speed, and a run compares some of its answers with those of the slow \
        evaluator that defines the language. Here they differed, so the run started again with the \
        evaluator. Its results are right, but took longer. The fault is in stan-ls and not in the \
        model: please report it.",
};

pub(crate) static UNCLEAR_OBSERVATIONS: Code = Code {
    name: "unclear-observations",
    group: Group::Runtime,
    summary: "A statement's observations cannot be told apart, or cannot be replicated.",
    explanation: "Log likelihoods and replicates are worked out from the model's own terms. That fails where all \
        the data share one sum, as in the forward pass of a hidden Markov model, or where the terms of \
        an observation are not a whole distribution, as when a formula leaves out its constants. The \
        other observations are still given. A `log_lik` or a `y_rep` of the program's own is always kept.",
};

pub(crate) static SLOW_STATEMENT: Code = Code {
    name: "slow-statement",
    group: Group::Runtime,
    summary: "Most of a run's time went to one statement that could not be compiled.",
    explanation: "A model is compiled once, for all values of its parameters. Where a size, an index, \
        a `break` or a `continue` depends on a parameter, that statement or its loop is interpreted \
        instead, which is tens of times slower. The results are the same. In place of \
        `if (mu[n] > 0) continue;`, put the rest of the loop's body under `if (mu[n] <= 0)`.",
};

pub(crate) static RECOMPUTED_STATISTIC: Code = Code {
    name: "recomputed-statistic",
    group: Group::Runtime,
    summary: "A prediction for new data uses their mean, or another statistic, in place of the fitted one.",
    explanation: "With `z = x - mean(x)` in `transformed data`, the intercept was fitted at the mean of the old `x`. \
        A run of stan-ls saves such centres and scales, and `predict` keeps them. Where the draws hold \
        none, as CmdStan's, new data are centred on another mean, and every prediction is shifted. Declare \
        `real x_mean` in the `data` block instead, and give it the same value for both.",
};

pub(crate) fn diagnostic(fault: &Fault, severity: Severity) -> Diagnostic {
    let code = match fault.kind {
        FaultKind::Size => &SIZE_AT_RUN_TIME,
        FaultKind::Domain => &INVALID_VALUE,
        FaultKind::OutOfMemory
        | FaultKind::Fatal
        | FaultKind::Interrupted
        | FaultKind::OffTrace => &RUN_STOPPED,
    };
    let mut diagnostic =
        Diagnostic::new(code, severity, fault.place.unwrap_or_default(), &fault.message);
    diagnostic.related.clone_from(&fault.notes);
    diagnostic
}
