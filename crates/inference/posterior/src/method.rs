//! How draws came about, which decides what can be said of them.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Method {
    /// Markov chains.
    #[default]
    Sample,
    /// Computed from the draws of an earlier fit, which may have been of any method.
    GenerateQuantities,
    Pathfinder,
    Laplace,
    Variational,
}

impl Method {
    const ALL: [Method; 5] = [
        Method::Sample,
        Method::GenerateQuantities,
        Method::Pathfinder,
        Method::Laplace,
        Method::Variational,
    ];

    /// As in the header of Stan CSV.
    pub fn name(self) -> &'static str {
        match self {
            Method::Sample => "sample",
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
            Method::GenerateQuantities => "of generated quantities",
            Method::Pathfinder => "from a Pathfinder approximation",
            Method::Laplace => "from a Laplace approximation",
            Method::Variational => "from a variational approximation",
        }
    }

    /// Whether R-hat, ESS and MCSE apply. Independent draws pass them however wrong they are.
    pub fn has_chains(self) -> bool {
        self == Method::Sample
    }

    /// Whether the draws are known to come from another distribution than the posterior.
    pub fn is_approximate(self) -> bool {
        matches!(self, Method::Pathfinder | Method::Laplace | Method::Variational)
    }
}
