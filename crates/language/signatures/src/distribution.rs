//! Distributions: their arguments, domains and functions.

/// The values that an outcome or an argument may take; for a container, its elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Domain {
    Real,
    Positive,
    NonNegative,
    /// From 0 to 1, both included.
    Probability,
    /// Strictly between 0 and 1.
    Proportion,
    /// No less than the named argument.
    AtLeast(&'static str),
    /// Greater than the named argument.
    Above(&'static str),
    /// Between the two named arguments.
    Between(&'static str, &'static str),
    Integer,
    /// 0 or 1.
    Binary,
    /// 0, 1, 2…
    Count,
    /// From 0 to the named argument.
    CountUpTo(&'static str),
    /// 1, 2, 3…
    PositiveInteger,
    /// From 1 to the number of categories.
    Category,
    Simplex,
    Ordered,
    Covariance,
    Correlation,
    CholeskyCovariance,
    CholeskyCorrelation,
}

impl Domain {
    /// A phrase that completes "must be".
    pub fn describe(self) -> String {
        let fixed = match self {
            Domain::AtLeast(least) => return format!("at least `{least}`"),
            Domain::Above(least) => return format!("greater than `{least}`"),
            Domain::Between(least, most) => return format!("between `{least}` and `{most}`"),
            Domain::CountUpTo(most) => return format!("an integer from 0 to `{most}`"),
            Domain::Real => "any real number",
            Domain::Positive => "positive",
            Domain::NonNegative => "zero or more",
            Domain::Probability => "from 0 to 1",
            Domain::Proportion => "strictly between 0 and 1",
            Domain::Integer => "an integer",
            Domain::Binary => "0 or 1",
            Domain::Count => "an integer, zero or more",
            Domain::PositiveInteger => "an integer, 1 or more",
            Domain::Category => "an integer from 1 to the number of categories",
            Domain::Simplex => "a simplex",
            Domain::Ordered => "in increasing order",
            Domain::Covariance => "symmetric and positive definite",
            Domain::Correlation => "a correlation matrix",
            Domain::CholeskyCovariance => "the Cholesky factor of a covariance matrix",
            Domain::CholeskyCorrelation => "the Cholesky factor of a correlation matrix",
        };
        fixed.to_owned()
    }
}

/// The functions that a distribution may have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Suffix {
    Lpdf,
    Lpmf,
    Cdf,
    Lcdf,
    Lccdf,
    Qf,
    Rng,
}

impl Suffix {
    pub fn text(self) -> &'static str {
        self.wording().0
    }

    pub(crate) fn meaning(self) -> &'static str {
        self.wording().1
    }

    fn wording(self) -> (&'static str, &'static str) {
        match self {
            Suffix::Lpdf => ("_lpdf", "The log density"),
            Suffix::Lpmf => ("_lpmf", "The log probability"),
            Suffix::Cdf => ("_cdf", "The probability of a value this low or lower"),
            Suffix::Lcdf => ("_lcdf", "The log probability of a value this low or lower"),
            Suffix::Lccdf => ("_lccdf", "The log probability of a higher value"),
            Suffix::Qf => ("_qf", "The quantile at probability `p`"),
            Suffix::Rng => ("_rng", "A random draw"),
        }
    }
}

#[derive(Debug, PartialEq, Eq)]
pub struct Argument {
    pub name: &'static str,
    /// A few words, such as "standard deviation".
    pub meaning: &'static str,
    pub domain: Domain,
    pub(crate) types: &'static str,
}

#[derive(Debug)]
pub struct Distribution {
    pub name: &'static str,
    /// One sentence that gives its parameterisation.
    pub description: &'static str,
    /// What stands left of `~`. Its domain is the support.
    pub outcome: Argument,
    /// Those of the shortest form, in order.
    pub arguments: &'static [Argument],
    /// The functions that exist.
    pub suffixes: &'static [Suffix],
    /// The overloads of the functions that do not follow from the arguments.
    pub(crate) irregular: &'static [(Suffix, &'static [&'static str])],
    /// What the sizes must satisfy, in the table's notation.
    pub(crate) needs: &'static str,
}

impl Distribution {
    pub fn has(&self, suffix: Suffix) -> bool {
        self.suffixes.contains(&suffix)
    }

    pub fn is_discrete(&self) -> bool {
        self.has(Suffix::Lpmf)
    }

    /// The `_lpdf` or `_lpmf` function.
    pub fn density(&self) -> &'static crate::Function {
        crate::function::density(self.name).expect("each distribution has a density")
    }

    pub(crate) const fn with(
        self,
        irregular: &'static [(Suffix, &'static [&'static str])],
    ) -> Distribution {
        Distribution { irregular, ..self }
    }

    pub(crate) const fn needs(self, needs: &'static str) -> Distribution {
        Distribution { needs, ..self }
    }

    pub(crate) fn lines(&self, suffix: Suffix) -> Vec<String> {
        if let Some((_, lines)) = self.irregular.iter().find(|(each, _)| *each == suffix) {
            return lines.iter().map(|line| line.to_string()).collect();
        }
        let declare = |argument: &Argument| match argument.types {
            "reals" if suffix == Suffix::Rng => format!("numbers {}", argument.name),
            types => format!("{types} {}", argument.name),
        };
        let mut parameters: Vec<String> = self.arguments.iter().map(declare).collect();
        let result = match (suffix, self.outcome.types) {
            (Suffix::Rng, "reals") => "real|array[length] real".to_owned(),
            (Suffix::Rng, "ints") => "int|array[length] int".to_owned(),
            (Suffix::Rng, outcome) => outcome.to_owned(),
            _ => {
                parameters.insert(0, declare(&self.outcome));
                let clause = if self.needs.is_empty() { "" } else { "; needs " };
                format!("real{clause}{}", self.needs)
            }
        };
        vec![format!("{} -> {result}", parameters.join(", "))]
    }
}

pub(crate) const fn define(
    name: &'static str,
    description: &'static str,
    suffixes: &'static [Suffix],
    outcome: Argument,
    arguments: &'static [Argument],
) -> Distribution {
    Distribution { name, description, outcome, arguments, suffixes, irregular: &[], needs: "" }
}

pub(crate) const fn typed(
    types: &'static str,
    name: &'static str,
    meaning: &'static str,
    domain: Domain,
) -> Argument {
    Argument { name, meaning, domain, types }
}

pub(crate) const fn reals(name: &'static str, meaning: &'static str, domain: Domain) -> Argument {
    typed("reals", name, meaning, domain)
}

pub(crate) const fn outcome(types: &'static str, support: Domain) -> Argument {
    typed(types, "y", "outcome", support)
}
