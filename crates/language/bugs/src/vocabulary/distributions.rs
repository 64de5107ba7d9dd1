//! The table of distributions.

pub struct Distribution {
    /// The first is its own, and the others are other spellings.
    names: &'static str,
    /// The letter of its values.
    pub outcome: char,
    /// Each as `name:letter`, named as in NIMBLE. Three more letters say how Stan gets the value:
    /// `s` as the standard deviation for a precision, `q` as the scale for a rate, and `p` as
    /// probabilities for weights.
    arguments: &'static str,
    /// The name in Stan, and its arguments there.
    pub stan: (&'static str, &'static str),
    pub support: [End; 2],
}

#[derive(Clone, Copy, PartialEq)]
pub enum End {
    Open,
    At(f64),
    Argument(usize),
    LengthOf(usize),
}

use End::*;

const ANY: [End; 2] = [Open, Open];
const POSITIVE: [End; 2] = [At(0.0), Open];
const UNIT: [End; 2] = [At(0.0), At(1.0)];

const fn row(
    names: &'static str,
    outcome: char,
    arguments: &'static str,
    stan: (&'static str, &'static str),
    support: [End; 2],
) -> Distribution {
    Distribution { names, outcome, arguments, stan, support }
}

/// Those with a space in their names stand in for another, where its arguments allow or need it.
#[rustfmt::skip]
static DISTRIBUTIONS: &[Distribution] = &[
    row("dbeta", 'r', "shape1:r shape2:r", ("beta", "$0, $1"), UNIT),
    row("dchisqr,dchisq", 'r', "df:r", ("chi_square", "$0"), POSITIVE),
    row("ddexp", 'r', "location:r rate:q", ("double_exponential", "$0, $1"), ANY),
    row("dexp", 'r', "rate:r", ("exponential", "$0"), POSITIVE),
    row("df", 'r', "df1:r df2:r", ("fisher_f", "$0, $1"), POSITIVE),
    row("dflat", 'r', "", ("flat", ""), ANY),
    row("dgamma", 'r', "shape:r rate:r", ("gamma", "$0, $1"), POSITIVE),
    row("dgen.gamma,dggamma,gen.gamma", 'r', "shape:r rate:r power:r", ("generalised_gamma", "$0, $1, $2"), POSITIVE),
    row("dlnorm", 'r', "mean:r tau:s", ("lognormal", "$0, $1"), POSITIVE),
    row("dlogis", 'r', "location:r rate:q", ("logistic", "$0, $1"), ANY),
    row("dnchisqr,dnchisq", 'r', "df:r ncp:r", ("noncentral_chi_square", "$0, $1"), POSITIVE),
    row("dnorm", 'r', "mean:r tau:s", ("normal", "$0, $1"), ANY),
    row("dnt", 'r', "mean:r tau:s df:r", ("noncentral_t", "$2, $0, $1"), ANY),
    row("dpar", 'r', "alpha:r c:r", ("pareto", "$1, $0"), [Argument(1), Open]),
    row("dt", 'r', "mean:r tau:s df:r", ("student_t", "$2, $0, $1"), ANY),
    row("dunif", 'r', "min:r max:r", ("uniform", "$0, $1"), [Argument(0), Argument(1)]),
    row("dweib,dweibull", 'r', "shape:r lambda:r", ("weibull_rate", "$0, $1"), POSITIVE),
    row("dround", 'r', "t:r digits:r", ("rounding", "$0, $1"), ANY),
    row("dbern", 'i', "prob:r", ("bernoulli", "$0"), UNIT),
    row("dbern ilogit", 'i', "prob:r", ("bernoulli_logit", "$0"), UNIT),
    row("dbin,dbinom", 'i', "prob:r size:i", ("binomial", "$1, $0"), [At(0.0), Argument(1)]),
    row("dbin ilogit", 'i', "prob:r size:i", ("binomial_logit", "$1, $0"), [At(0.0), Argument(1)]),
    row("dbin edge", 'i', "prob:r size:i", ("binomial_with_zero", "$1, $0"), ANY),
    row("dcat", 'i', "prob:p", ("categorical", "$0"), [At(1.0), LengthOf(0)]),
    row("dhyper", 'i', "n1:i n2:i m1:i psi:r", ("noncentral_hypergeometric", "$0, $1, $2, $3"), [At(0.0), Argument(2)]),
    row("dnegbin,dnbinom", 'i', "prob:r size:r", ("neg_binomial", "$1, odds_of($0)"), POSITIVE),
    row("dnegbin edge", 'i', "prob:r size:r", ("neg_binomial_with_zero", "$1, $0"), ANY),
    row("dpois", 'i', "lambda:r", ("poisson", "$0"), POSITIVE),
    row("dpois exp", 'i', "lambda:r", ("poisson_log", "$0"), POSITIVE),
    row("dpois edge", 'i', "lambda:r", ("poisson_with_zero", "$0"), ANY),
    row("dinterval", 'i', "t:r c:v", ("interval", "$0, $1"), [At(0.0), LengthOf(1)]),
    row("dsum,sum", 'r', "terms:r", ("exactly", "$0"), ANY),
    row("ddirch,ddirich", 'v', "alpha:v", ("dirichlet", "$0"), ANY),
    row("ddirch edge", 'v', "alpha:v", ("dirichlet_with_zeros", "$0"), ANY),
    row("dmnorm", 'v', "mean:v prec:m", ("multi_normal_prec", "$0, $1"), ANY),
    row("dmnorm.vcov,dmnorm inverse", 'v', "mean:v cov:m", ("multi_normal", "$0, $1"), ANY),
    row("dmt", 'v', "mean:v prec:m df:r", ("multi_student_t", "$2, $0, inverse_spd($1)"), ANY),
    row("dwish", 'm', "R:m df:r", ("wishart", "$1, inverse_spd($0)"), ANY),
    row("dmulti", 'a', "prob:p size:i", ("multinomial", "$0"), [At(0.0), Argument(1)]),
    row("dmulti edge", 'a', "prob:p size:i", ("multinomial_of_size", "$0, $1"), ANY),
    row("dsample", 'a', "prob:v size:i", ("subset", "$0, $1"), UNIT),
];

impl Distribution {
    pub fn name(&self) -> &'static str {
        self.names.split_once(',').map_or(self.names, |(own, _)| own)
    }

    pub fn arguments(&self) -> impl Iterator<Item = (&'static str, char)> + use<> {
        let pairs = self.arguments.split(' ').filter_map(|each| each.split_once(':'));
        pairs.map(|(name, letter)| (name, letter.as_bytes()[0].into()))
    }

    pub fn is_discrete(&self) -> bool {
        matches!(self.outcome, 'i' | 'a')
    }

    pub fn is_scalar(&self) -> bool {
        matches!(self.outcome, 'r' | 'i')
    }

    pub fn is_variadic(&self) -> bool {
        self.name() == "dsum"
    }

    /// Whether its outcome is a function of its arguments.
    pub fn is_exact(&self) -> bool {
        matches!(self.name(), "dinterval" | "dround" | "dsum")
    }

    /// Whether it has a distribution function.
    pub fn has_tails(&self) -> bool {
        self.is_scalar() && !self.is_exact() && !matches!(self.name(), "dcat" | "dflat")
    }

    /// The one that stands in for it in a case such as `edge`.
    pub fn variant(&self, case: &str) -> Option<&'static Distribution> {
        distribution(&format!("{} {case}", self.name()))
    }
}

pub fn distribution(name: &str) -> Option<&'static Distribution> {
    DISTRIBUTIONS.iter().find(|row| row.names.split(',').any(|own| own == name))
}

pub fn names() -> impl Iterator<Item = &'static str> {
    DISTRIBUTIONS.iter().map(Distribution::name).filter(|name| !name.contains(' '))
}

/// `p` and `dnorm` for `pnorm`; `l` and `dnorm` for `logdensity.norm`.
pub fn function_of_distribution(name: &str) -> Option<(char, &'static Distribution)> {
    let (letter, stem) = match name.strip_prefix("logdensity.") {
        Some(stem) => ('l', stem),
        None => (name.chars().next().filter(|first| "dpq".contains(*first))?, &name[1..]),
    };
    let found = distribution(&format!("d{stem}")).filter(|found| !found.is_exact())?;
    (letter == 'l' || found.has_tails()).then_some((letter, found))
}
