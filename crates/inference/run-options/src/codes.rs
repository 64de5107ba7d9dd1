//! What a run reports, apart from the model's own failures.

use stan_diagnostics::{Code, Group};

pub use crate::method_codes::*;

pub static CODES: &[&Code] = &[
    &DIVERGENCES,
    &FUNNEL,
    &TREE_DEPTH,
    &LOW_ENERGY_EXCHANGE,
    &HIGH_R_HAT,
    &LOW_ESS,
    &SEVERAL_MODES,
    &RUNAWAY,
    &STRANDED_CHAIN,
    &HIGH_PARETO_K,
    &LOG_LIK_NOT_FINITE,
    &NOT_CHAINS,
    &POOR_APPROXIMATION,
    &NO_APPROXIMATION,
    &MODE_AT_EDGE,
    &NOT_CONVERGED,
    &LOWER_MODES,
    &TOO_MANY_PARAMETERS,
    &GRADIENT_MISMATCH,
    &POOR_REFITS,
    &POOR_PREDICTIONS,
    &PRIOR_CONFLICT,
    &NO_START,
    &TOO_MANY_DRAWS,
    &INTERRUPTED,
    &UNUSED_INITIAL_VALUE,
    &BAD_DRAWS_FILE,
    &UNEVEN_CHAINS,
    &REPEATED_CHAIN,
    &OTHER_OBSERVATIONS,
];

pub static DIVERGENCES: Code = Code {
    name: "divergences",
    group: Group::Sampler,
    summary: "The sampler lost its way where the posterior curves sharply.",
    explanation: "The sampler follows the posterior in steps of one size. Where that is too coarse, \
        the path flies off, and the region beyond is visited too seldom, so estimates can be biased \
        however long the run. Smaller steps (`--adapt-delta 0.99`) cure mild cases. Otherwise give \
        the parameter a prior that rules out absurd values, such as `sigma ~ normal(0, 1)`.",
};

pub static FUNNEL: Code = Code {
    name: "funnel",
    group: Group::Sampler,
    summary: "The sampler struggles where the scale of a hierarchical prior is small.",
    explanation: "In `theta ~ normal(mu, tau)`, a small `tau` squeezes every `theta` into a neck. \
        The sampler crosses it slowly, in smaller steps, or diverges there and overestimates `tau`. \
        The non-centred form is the same model without the neck: \
        declare `vector<offset=mu, multiplier=tau>[J] theta`, or sample \
        `z ~ std_normal()` and compute `theta = mu + tau * z`.",
};

pub static TREE_DEPTH: Code = Code {
    name: "tree-depth",
    group: Group::Sampler,
    summary: "Trajectories were cut off at the greatest number of steps.",
    explanation: "This costs time and does not bias the draws. It happens where the posterior is a \
        long, narrow ridge, as when the data tell only the sum of `a` and `b`. A prior on each, or \
        dropping one, shortens the ridge. `--max-treedepth 12` lets the sampler travel it.",
};

pub static LOW_ENERGY_EXCHANGE: Code = Code {
    name: "low-e-bfmi",
    group: Group::Sampler,
    summary: "A chain moves too slowly between high and low density (E-BFMI is below 0.3).",
    explanation: "The tails may not have been explored. The usual causes are a hierarchical scale \
        that the data say little about, and very heavy tails. Write the hierarchy in non-centred \
        form, or replace a prior such as `cauchy(0, 5)` by `normal(0, 5)`.",
};

pub static HIGH_R_HAT: Code = Code {
    name: "high-r-hat",
    group: Group::Sampler,
    summary: "The chains disagree (R-hat is above 1.01).",
    explanation: "Chains that have explored the same posterior look alike, and R-hat is then near 1. \
        A little above 1.01, more draws usually help. Far above it, the chains are in different \
        places: the labels of a mixture may have swapped, which `ordered[K] mu` prevents, or the \
        data may not determine a parameter that has no prior.",
};

pub static LOW_ESS: Code = Code {
    name: "low-ess",
    group: Group::Sampler,
    summary: "The draws are worth fewer than 100 independent ones a chain.",
    explanation: "Successive draws resemble each other, so the mean (bulk ESS) or the ends of the \
        interval (tail ESS) are imprecise, and R-hat is unreliable. The effective sample size grows \
        in proportion to `--draws`.",
};

pub static SEVERAL_MODES: Code = Code {
    name: "several-modes",
    group: Group::Sampler,
    summary: "The posterior has modes that the chains do not move between.",
    explanation: "A chain stays in the mode that it starts near, so the table weights each mode by \
        its chains and not by its probability, and R-hat is silent if they all chose one. The run \
        climbs from many more starts, and reports each mode that it cannot show to be negligible. \
        With `y ~ normal(square(a), 1)`, both signs of `a` fit alike: declare `real<lower=0> a`. For \
        the components of a mixture, declare `ordered[K] mu`.",
};

pub static RUNAWAY: Code = Code {
    name: "runaway-chains",
    group: Group::Sampler,
    summary: "A parameter drifts without limit, so the posterior is probably improper.",
    explanation: "A parameter without a prior has a flat one. If the data do not bound it either, \
        there is no posterior to sample, and a longer run only drifts further. Add a prior, such \
        as `alpha ~ exponential(1)` for a positive `alpha`.",
};

pub static STRANDED_CHAIN: Code = Code {
    name: "stranded-chain",
    group: Group::Sampler,
    summary: "A chain was stuck in a negligible mode in warm-up, and was started again.",
    explanation: "The posterior has a local mode with next to no probability. The draws are not \
        affected, but a mode that no chain found might exist too. Tighter priors, or starting \
        values given with `--init`, keep chains out of such places.",
};

pub static HIGH_PARETO_K: Code = Code {
    name: "high-pareto-k",
    group: Group::Sampler,
    summary: "The leave-one-out estimate is unreliable for some observations.",
    explanation: "Leaving out such an observation would change the posterior too much to be \
        estimated from these draws. It is an outlier, or has a parameter to itself. A likelihood \
        with heavier tails, such as `student_t` for `normal`, often helps; so does K-fold \
        cross-validation. The posterior itself is not affected.",
};

pub static LOG_LIK_NOT_FINITE: Code = Code {
    name: "log-lik-not-finite",
    group: Group::Sampler,
    summary: "`log_lik` is NaN or infinite in some draws, so there is no leave-one-out estimate.",
    explanation: "An element that is never assigned, such as that of a missing observation, is NaN: \
        leave it out of `log_lik`, or set it to 0. Minus infinity says that a draw makes an \
        observation impossible, so `log_lik` may differ from the likelihood in `model`.",
};

pub static NOT_CHAINS: Code = Code {
    name: "not-chains",
    group: Group::Sampler,
    summary: "The draws are not Markov chains, so R-hat and ESS do not apply.",
    explanation: "Pathfinder, Laplace and variational inference draw from an approximation. Such \
        draws have an R-hat of 1 however wrong the approximation is, so the summary leaves it out, \
        with ESS, MCSE and the leave-one-out estimate. The output of `generate_quantities` may \
        come from either kind of fit, and does not say which.",
};

pub static POOR_REFITS: Code = Code {
    name: "poor-refits",
    group: Group::Sampler,
    summary: "The sampler had trouble where cross-validation left observations out.",
    explanation: "The scores of those observations may be wrong. Often a parameter is informed \
        only by what was left out, and has no prior to fall back on. Give it one, or take more \
        draws.",
};

pub static POOR_PREDICTIONS: Code = Code {
    name: "poor-predictions",
    group: Group::Fit,
    summary: "Data simulated from the fitted model are unlike the real data.",
    explanation: "`stan-ls assess` simulates the observations again from each draw, and compares \
        their spread, zeros, extremes, groups and order with those of the data. A difference that \
        chance does not explain means that the likelihood lacks something, and intervals are then \
        often too narrow. Counts that vary more than `poisson` allows may suit `neg_binomial_2`.",
};

pub static PRIOR_CONFLICT: Code = Code {
    name: "prior-conflict",
    group: Group::Fit,
    summary: "A prior rules out the values that the data favour, and moves the estimate.",
    explanation: "With `mu ~ normal(0, 0.1)` and data near 1, the posterior is a compromise that \
        neither supports. Check the units of the data, and that the prior's scale is a standard \
        deviation. If it was meant to be weak, widen it.",
};

pub static NO_START: Code = Code {
    name: "no-starting-point",
    group: Group::Runtime,
    summary: "No starting point has a finite log density and gradient.",
    explanation: "Each statement is finite, but their sum or a parameter's transform overflows. \
        Rescale very large data, or start nearer zero with `--init 0.1`.",
};

pub static TOO_MANY_DRAWS: Code = Code {
    name: "too-many-draws",
    group: Group::Runtime,
    summary: "The draws would not fit in memory.",
    explanation: "Every parameter, transformed parameter and generated quantity takes eight bytes a \
        draw. `--save mu,sigma` keeps only those variables, beside the parameters that the \
        warnings need. `--thin 10` keeps every tenth draw.",
};

pub static INTERRUPTED: Code = Code {
    name: "interrupted",
    group: Group::Runtime,
    summary: "The run was stopped before its end.",
    explanation: "The summary covers the draws made until then, and CSV files keep them. With \
        `--overwrite`, an earlier run is kept instead.",
};

pub static UNUSED_INITIAL_VALUE: Code = Code {
    name: "unused-initial-value",
    group: Group::Data,
    summary: "The file of initial values names something that the model does not have.",
    explanation: "Only variables of the `parameters` block take initial values. With `\"sgima\": 1` \
        in the file, `sigma` starts at random.",
};

pub static BAD_DRAWS_FILE: Code = Code {
    name: "bad-draws-file",
    group: Group::Data,
    summary: "A file is not Stan CSV, or does not belong with the others.",
    explanation: "Stan CSV has comments that start with `#`, a line of column names, and a line of \
        numbers for each draw. Files are joined only where they are chains with the same columns, \
        data and labels. Chains of a program that was edited in between get a warning.",
};

pub static UNEVEN_CHAINS: Code = Code {
    name: "uneven-chains",
    group: Group::Data,
    summary: "A file of draws ends early, or the chains differ in length.",
    explanation: "The run was stopped or is still going, or the disk was full. R-hat and ESS compare \
        chains of one length, so the summary cuts them to the length that keeps the most draws.",
};

pub static REPEATED_CHAIN: Code = Code {
    name: "repeated-chain",
    group: Group::Data,
    summary: "Two files hold the same draws.",
    explanation: "The seed and the chain's number fix its draws. To add four chains to an earlier \
        four, run with `--first-chain-id 5`.",
};

pub static OTHER_OBSERVATIONS: Code = Code {
    name: "other-observations",
    group: Group::Data,
    summary: "The runs that are compared may not describe the same observations.",
    explanation: "Their likelihoods are of variables with different values. The ranking holds only \
        if each element of `log_lik` is about the same observation on the same scale: a model of \
        `log(y)` must subtract `log(y[n])` to be compared with a model of `y`.",
};
