//! Distributions: their arguments, domains and functions.

use stan_program::Type;

use crate::{Role, Trait, table};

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
    /// The least and the greatest number that its values approach, where these are fixed.
    pub fn ends(self) -> (f64, f64) {
        match self {
            Domain::Positive | Domain::NonNegative | Domain::Count => (0.0, f64::INFINITY),
            Domain::Probability | Domain::Proportion | Domain::Binary | Domain::Simplex => {
                (0.0, 1.0)
            }
            Domain::PositiveInteger | Domain::Category => (1.0, f64::INFINITY),
            _ => (f64::NEG_INFINITY, f64::INFINITY),
        }
    }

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
    /// What every message calls it, or one of its elements: "standard deviation".
    pub meaning: &'static str,
    pub domain: Domain,
    /// Whether Stan's density lets an infinity through, where the domain has no limit.
    pub may_be_infinite: bool,
    pub role: Role,
    pub(crate) types: &'static str,
}

impl Argument {
    /// Whether each observation takes one number from it.
    pub fn is_number(&self) -> bool {
        matches!(self.types, "real" | "reals" | "int" | "ints" | "numbers" | "real|vector[length]")
    }

    pub fn is_integer(&self) -> bool {
        matches!(self.types, "int" | "ints")
    }

    /// Whether a value of this type holds one item for each observation, and not one for all.
    pub fn is_vectorised_by(&self, ty: &Type) -> bool {
        match (self.role, self.domain) {
            (Role::Predictors, _) => *ty == Type::Matrix,
            _ if self.is_number() => !ty.is_scalar(),
            (_, Domain::Ordered) => matches!(ty, Type::Array(_)),
            _ => self.types == "vectors" && matches!(ty, Type::Array(_)),
        }
    }

    pub(crate) const fn role(self, role: Role) -> Argument {
        Argument { role, ..self }
    }

    pub(crate) const fn or_infinite(self) -> Argument {
        Argument { may_be_infinite: true, ..self }
    }
}

/// How a distribution is a shorthand for another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shorthand {
    /// `base`, with the [`Role::Linked`] argument passed through the built-in `inverse_link`.
    Link { base: &'static str, inverse_link: &'static str },
    /// `base`, with `alpha + x * beta` in the place of the predictors and the two arguments after.
    Regression { base: &'static str },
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
    pub shorthand: Option<Shorthand>,
    traits: &'static [Trait],
    /// The overloads of the functions that do not follow from the arguments.
    pub(crate) irregular: &'static [(Suffix, &'static [&'static str])],
    /// What the sizes must satisfy, in the table's notation.
    pub(crate) needs: &'static str,
}

impl Distribution {
    /// For use in constants, where a name that the table lacks fails the build.
    pub const fn named(name: &str) -> &'static Distribution {
        let mut files = table::DISTRIBUTIONS;
        while let [file, later @ ..] = files {
            let mut sections = *file;
            while let [section, later @ ..] = sections {
                let mut items = section.items;
                while let [item, later @ ..] = items {
                    if item.name.as_bytes().eq_ignore_ascii_case(name.as_bytes()) {
                        return item;
                    }
                    items = later;
                }
                sections = later;
            }
            files = later;
        }
        panic!("the signature table has no such distribution")
    }

    pub fn is(&self, wanted: Trait) -> bool {
        self.traits.contains(&wanted)
    }

    /// The outcome and then the arguments, as its density takes them.
    pub fn outcome_and_arguments(&self) -> impl Iterator<Item = &Argument> {
        std::iter::once(&self.outcome).chain(self.arguments)
    }

    /// Where among `arguments` the first with this role stands.
    pub fn position(&self, role: Role) -> Option<usize> {
        self.arguments.iter().position(|argument| argument.role == role)
    }

    /// Whether each observation is one number, and takes one number from each argument.
    pub fn is_univariate(&self) -> bool {
        self.outcome_and_arguments().all(Argument::is_number)
    }

    /// Whether its one argument holds a number for each category.
    pub fn is_categorical(&self) -> bool {
        self.outcome.domain == Domain::Category && self.arguments.len() == 1
    }

    /// Whether an outcome is counts in categories, whose total is given.
    pub fn counts_to_total(&self) -> bool {
        self.outcome.domain == Domain::Count && !self.outcome.is_number()
    }

    /// Whether its last two arguments are a location and a scale, so that it has a non-centred form.
    pub fn is_location_scale(&self) -> bool {
        matches!(self.arguments, [.., location, scale] if (location.role, scale.role) == (Role::Location, Role::Scale))
    }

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

    pub(crate) const fn traits(self, traits: &'static [Trait]) -> Distribution {
        Distribution { traits, ..self }
    }

    pub(crate) const fn links(
        self,
        base: &'static str,
        inverse_link: &'static str,
    ) -> Distribution {
        Distribution { shorthand: Some(Shorthand::Link { base, inverse_link }), ..self }
    }

    pub(crate) const fn regresses(self, base: &'static str) -> Distribution {
        Distribution { shorthand: Some(Shorthand::Regression { base }), ..self }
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
    Distribution {
        name,
        description,
        outcome,
        arguments,
        suffixes,
        shorthand: None,
        traits: &[],
        irregular: &[],
        needs: "",
    }
}

pub(crate) const fn typed(
    types: &'static str,
    name: &'static str,
    meaning: &'static str,
    domain: Domain,
) -> Argument {
    Argument { name, meaning, domain, may_be_infinite: false, role: Role::Other, types }
}

pub(crate) const fn reals(name: &'static str, meaning: &'static str, domain: Domain) -> Argument {
    typed("reals", name, meaning, domain)
}

pub(crate) const fn outcome(types: &'static str, support: Domain) -> Argument {
    typed(types, "y", "outcome", support)
}
