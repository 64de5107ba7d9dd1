//! What optimisation and the approximations report.

use stan_diagnostics::{Code, Group};

pub static MODE_AT_EDGE: Code = Code {
    name: "mode-at-edge",
    group: Group::Sampler,
    summary: "The density is highest at a parameter's bound, or at infinity.",
    explanation: "A coefficient without a prior goes to infinity where a predictor separates the \
        outcomes. A hierarchical scale goes to 0, since the density of the effects grows without \
        limit once they are all equal. The optimizer stops somewhere on the way, and no standard \
        error holds there. The posterior may still be sound: its mass need not lie near its mode.",
};

pub static NOT_CONVERGED: Code = Code {
    name: "not-converged",
    group: Group::Sampler,
    summary: "An optimizer stopped before it reached the top.",
    explanation: "It ran out of iterations, found no step uphill, or met its tolerances on a long \
        and nearly level ridge. Centre and scale the predictors, and declare as bounds the limits \
        beyond which the model rejects points.",
};

pub static LOWER_MODES: Code = Code {
    name: "lower-modes",
    group: Group::Sampler,
    summary: "Optimizations from different starts ended at modes of different heights.",
    explanation: "The highest is reported. With several modes, there may be a higher one that no \
        start led to, and a lower one may hold more of the posterior's mass.",
};

pub static POOR_APPROXIMATION: Code = Code {
    name: "poor-approximation",
    group: Group::Sampler,
    summary: "An approximation is far from the posterior.",
    explanation: "At each draw, the posterior's density is divided by the approximation's. Pareto k \
        measures the tail of these ratios. Above 0.7, or a little less with few draws, the posterior \
        has much mass where the approximation has next to none. Intervals are then usually too \
        narrow, and means may be wrong too.",
};

pub static NO_APPROXIMATION: Code = Code {
    name: "no-approximation",
    group: Group::Runtime,
    summary: "No normal distribution could be fitted to the posterior.",
    explanation: "The Laplace approximation needs a mode at which the density curves downwards in \
        every direction. Every approximation needs parameters, and draws that the model accepts.",
};

pub static TOO_MANY_PARAMETERS: Code = Code {
    name: "too-many-parameters",
    group: Group::Runtime,
    summary: "The method needs a matrix with a row and a column for each parameter.",
    explanation: "BFGS, Newton's method, the Laplace approximation and full-rank ADVI do. L-BFGS, \
        Pathfinder, mean-field ADVI and sampling take any number of parameters.",
};

pub static GRADIENT_MISMATCH: Code = Code {
    name: "gradient-mismatch",
    group: Group::Sampler,
    summary: "The gradient differs from the change in the log density over a small step.",
    explanation: "The density has a jump or a kink at the point, or a solver's tolerance is too loose. \
        Every method follows the gradient, and is slow or wrong where that misleads. If another \
        `--seed` shows no difference, the point was only unlucky.",
};
