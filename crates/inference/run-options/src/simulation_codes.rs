//! What drawing from the prior, simulating and calibrating report.

use stan_diagnostics::{Code, Group};

pub static CODES: &[&Code] = &[
    &IMPROPER_PRIOR,
    &PRIOR_BY_CHAINS,
    &PRIOR_OVERFLOW,
    &IMPLAUSIBLE_PRIOR,
    &NOT_SIMULATED,
    &MISCALIBRATED,
    &DOUBTFUL_REPLICATES,
    &PRIOR_READS_DATA,
];

pub static IMPROPER_PRIOR: Code = Code {
    name: "improper-prior",
    group: Group::Runtime,
    summary: "A parameter's prior is flat without bounds, so it cannot be drawn from.",
    explanation: "A parameter that no statement gives a distribution is as likely to be a billion as \
        to be 1. The data may still determine it, but without them there is nothing to draw. Add a \
        prior, such as `beta ~ normal(0, 2)`. `simulate` and `calibrate` also take its value from a \
        file, with `--values`.",
};

pub static PRIOR_BY_CHAINS: Code = Code {
    name: "prior-by-chains",
    group: Group::Sampler,
    summary: "The prior cannot be drawn forwards, so Markov chains drew from it.",
    explanation: "Draws are exact where each parameter has one built-in distribution, given the \
        parameters before it. A formula such as `target += -dot_self(x)`, a mixture, or a \
        distribution for `log(sigma)` leaves the prior to NUTS, whose warnings then apply.",
};

pub static PRIOR_OVERFLOW: Code = Code {
    name: "prior-overflow",
    group: Group::Runtime,
    summary: "Part of a prior lies beyond the numbers that a computer holds.",
    explanation: "Half of `gamma(0.001, 0.001)` lies below 1e-300, and rounds to 0. Such draws are \
        left out, so the others describe only the rest of the prior. A prior on the scale of the \
        problem, such as `sigma ~ exponential(1)`, has no such part.",
};

pub static IMPLAUSIBLE_PRIOR: Code = Code {
    name: "implausible-prior",
    group: Group::Fit,
    summary: "The prior predicts data that are nothing like the observations.",
    explanation: "`run --prior` simulates a data set from each draw. If the observed mean or standard \
        deviation lies beyond 99.9% of them, the prior all but rules out the data: check its units. \
        If they are typically a hundred times as spread out as the data, or hold one value only, the \
        prior favours absurd values, as `normal(0, 100)` does for a log odds.",
};

pub static NOT_SIMULATED: Code = Code {
    name: "not-simulated",
    group: Group::Runtime,
    summary: "The program does not say how its data come about, so they cannot be simulated.",
    explanation: "Simulating needs a distribution for each observation. A censored or weighted \
        likelihood does not say which values get censored, or how the weights arise, and a formula \
        added to the target describes no variable. Write such data in `generated quantities`.",
};

pub static MISCALIBRATED: Code = Code {
    name: "miscalibrated",
    group: Group::Sampler,
    summary: "In fits of simulated data, the truth does not fall where the posterior says.",
    explanation: "A value drawn from the prior ranks anywhere among the draws of its posterior with \
        equal probability. Here the ranks are uneven, so the sampler does not explore this model's \
        posterior: look at the warnings of `stan-ls run` on one of the data sets. A right sampler \
        gets this warning in at most one calibration in a hundred.",
};

pub static DOUBTFUL_REPLICATES: Code = Code {
    name: "doubtful-replicates",
    group: Group::Sampler,
    summary: "Some simulated data sets could not be made or fitted, or their fits had warnings.",
    explanation: "A wide prior gives extreme data, such as counts too large for an integer. Replicates \
        that failed are left out, and those with warnings are kept. `stan-ls simulate --replicate 7` \
        with the same seed prints the data of replicate 7, to fit it alone.",
};

pub static PRIOR_READS_DATA: Code = Code {
    name: "prior-reads-data",
    group: Group::Fit,
    summary: "A prior, or a quantity drawn with it, depends on the observations.",
    explanation: "With `mu ~ normal(mean(y), 1)`, `calibrate` draws the truth under the real `y` and \
        fits it under the simulated one, so even a right sampler gives uneven ranks. Give the prior's \
        numbers as data of their own. In `run --prior`, generated quantities still see the real \
        observations, and so do integer parameters, which are recovered there.",
};
