//! How draws came about, which decides what can be said of them.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Method {
    /// Markov chains.
    #[default]
    Sample,
    /// Markov chains that leave the observations out.
    Prior,
    /// Independent draws that leave the observations out.
    ExactPrior,
    /// Computed from the draws of an earlier fit, which may have been of any method.
    GenerateQuantities,
    Pathfinder,
    Laplace,
    Variational,
}

impl Method {
    const ALL: [Method; 7] = [
        Method::Sample,
        Method::Prior,
        Method::ExactPrior,
        Method::GenerateQuantities,
        Method::Pathfinder,
        Method::Laplace,
        Method::Variational,
    ];

    /// As in the header of Stan CSV.
    pub fn name(self) -> &'static str {
        match self {
            Method::Sample => "sample",
            Method::Prior => "prior",
            Method::ExactPrior => "exact_prior",
            Method::GenerateQuantities => "generate_quantities",
            Method::Pathfinder => "pathfinder",
            Method::Laplace => "laplace",
            Method::Variational => "variational",
        }
    }

    pub fn named(name: &str) -> Option<Method> {
        Method::ALL.into_iter().find(|method| method.name() == name)
    }

    /// To follow "draws".
    pub fn origin(self) -> &'static str {
        match self {
            Method::Sample => "from Markov chains",
            Method::Prior => "from the prior",
            Method::ExactPrior => "from the prior, exact and independent",
            Method::GenerateQuantities => "of generated quantities",
            Method::Pathfinder => "from a Pathfinder approximation",
            Method::Laplace => "from a Laplace approximation",
            Method::Variational => "from a variational approximation",
        }
    }

    /// Whether R-hat, ESS and MCSE apply. Independent draws pass them however wrong they are.
    pub fn has_chains(self) -> bool {
        matches!(self, Method::Sample | Method::Prior)
    }

    pub fn is_prior(self) -> bool {
        matches!(self, Method::Prior | Method::ExactPrior)
    }

    /// Whether leave-one-out applies, as far as is known.
    pub fn may_be_posterior(self) -> bool {
        !self.is_approximate() && !self.is_prior()
    }

    /// Whether the draws only approximate the posterior.
    pub fn is_approximate(self) -> bool {
        matches!(self, Method::Pathfinder | Method::Laplace | Method::Variational)
    }
}
