//! What the suffix of a function's name means, for built-in and user functions alike.

/// What a call does, or what its result stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Effect {
    None,
    /// `_lpdf`, `_lpmf`: gives a log density.
    Density,
    /// `_lupdf`, `_lupmf` and the call behind `~`: gives a log density, and may drop constants.
    Unnormalized,
    /// `_lcdf`, `_lccdf`: gives the log probability of one tail.
    LogTail,
    /// `_cdf`: gives the probability of the lower tail.
    Cdf,
    /// `_rng`: draws random numbers.
    Random,
    /// `_lp`: may read the log density and add to it.
    Target,
    /// `_jacobian`: may add to the log Jacobian.
    Jacobian,
}

impl Effect {
    /// For a name in the source. A checked call already has its effect: see [`crate::Expr::effect`].
    pub fn of(name: &str) -> Effect {
        Effect::split(name).1
    }

    /// A name without its suffix, and what that suffix means.
    pub fn split(name: &str) -> (&str, Effect) {
        match name.rsplit_once('_') {
            Some((stem, "lpdf" | "lpmf")) => (stem, Effect::Density),
            Some((stem, "lupdf" | "lupmf")) => (stem, Effect::Unnormalized),
            Some((stem, "lcdf" | "lccdf")) => (stem, Effect::LogTail),
            Some((stem, "cdf")) => (stem, Effect::Cdf),
            Some((stem, "rng")) => (stem, Effect::Random),
            Some((stem, "lp")) => (stem, Effect::Target),
            Some((stem, "jacobian")) => (stem, Effect::Jacobian),
            _ => (name, Effect::None),
        }
    }

    /// Whether the call gives a log density, with or without its constants.
    pub fn is_density(self) -> bool {
        matches!(self, Effect::Density | Effect::Unnormalized)
    }

    /// Whether the call gives a log density or the log probability of a tail.
    pub fn is_log_probability(self) -> bool {
        self.is_density() || self == Effect::LogTail
    }

    /// Whether `|` follows the first argument.
    pub fn takes_bar(self) -> bool {
        self.is_log_probability() || self == Effect::Cdf
    }

    /// Whether the call may add to the log density by itself.
    pub fn changes_target(self) -> bool {
        matches!(self, Effect::Target | Effect::Jacobian)
    }
}
