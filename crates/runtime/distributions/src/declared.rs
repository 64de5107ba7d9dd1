//! The names and domains that the signature table gives a distribution's arguments, as checks.

use stan_autodiff::Domain;
use stan_signatures::{Argument, Distribution};

use crate::family::PROPORTION;

/// What an argument is called in a fault, and the interval that its numbers must lie in.
#[derive(Clone, Copy)]
pub struct Check {
    pub name: &'static str,
    pub domain: Domain,
}

impl Check {
    /// Relations between arguments, and a container's structure, are checked by each family.
    pub const fn of(argument: &Argument) -> Check {
        use stan_signatures::Domain::*;
        let domain = match (argument.domain, argument.may_be_infinite) {
            (Positive, true) => Domain::POSITIVE,
            (Positive, false) => Domain::POSITIVE_FINITE,
            (NonNegative, true) | (Count, _) => Domain::NON_NEGATIVE,
            (NonNegative, false) => Domain::NON_NEGATIVE_FINITE,
            (Probability, _) => Domain::PROBABILITY,
            (Proportion, _) => PROPORTION,
            (_, true) => Domain::NOT_NAN,
            (_, false) => Domain::FINITE,
        };
        Check { name: argument.meaning, domain }
    }
}

/// A univariate family's row of the table.
pub struct Declared {
    pub distribution: &'static Distribution,
    checks: [Check; 3],
}

impl Declared {
    /// One for each argument after the outcome.
    pub fn checks(&self) -> &[Check] {
        &self.checks[..self.distribution.arguments.len()]
    }
}

/// Evaluated by the compiler, so a run pays nothing and a name that the table lacks does not build.
pub const fn declared(name: &str) -> Declared {
    let distribution = Distribution::named(name);
    let mut checks = [Check::of(&distribution.outcome); 3];
    let mut position = 0;
    while position < distribution.arguments.len() {
        checks[position] = Check::of(&distribution.arguments[position]);
        position += 1;
    }
    Declared { distribution, checks }
}
