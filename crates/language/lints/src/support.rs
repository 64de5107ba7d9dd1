//! Declared bounds that disagree with a distribution's support or with an argument's domain.

use rustc_hash::FxHashSet;
use stan_dataflow::{Density, Entry, Frame};
use stan_diagnostics::{Code, Diagnostic, Fix, Group, Span, TextRange, TextSize};
use stan_program::{Constraint, Expr, Type, VariableId};
use stan_signatures::{Argument, Domain};

use crate::context::Facts;
use crate::patterns::{literal, replacement};
use crate::reach::Reach;

pub static OUTSIDE_SUPPORT: Code = Code {
    name: "outside-support",
    group: Group::Lint,
    summary: "A parameter's declaration allows values that its distribution rules out.",
    explanation: "The sampler explores all that the declaration allows. Where the density there is zero it meets a
wall, which gives divergences or a failure to start. Declare the same limits as the prior has, or
choose a prior without hard limits:

```stan
parameters {
  real<lower=0, upper=8> sigma;
  simplex[3] theta;
}
model {
  sigma ~ uniform(0, 8);
  theta ~ dirichlet([2, 2, 2]');
}
```",
};

pub static OUTSIDE_DOMAIN: Code = Code {
    name: "outside-domain",
    group: Group::Lint,
    summary: "An argument of a distribution can take values that the distribution refuses.",
    explanation: "A scale must be positive and a probability must lie between 0 and 1. Every point where one does not
is rejected, which slows the sampler or keeps it from starting. Give the parameter bounds, or pass a
linear predictor through a link:

```stan
parameters {
  real<lower=0> sigma;
}
model {
  y ~ normal(mu, sigma);
  z ~ bernoulli_logit(alpha + beta * x);
}
```",
};

pub fn check(facts: &Facts, findings: &mut Vec<Diagnostic>) {
    // One wrong declaration is one mistake, however often the variable is used.
    let mut reported = FxHashSet::default();
    for factor in &facts.factors {
        let (density, frame) = (&factor.density, factor.frame);
        let Some(distribution) = density.distribution else { continue };
        if facts.is_guarded_by_parameter(factor) {
            continue;
        }
        let outcome = Use {
            facts,
            density,
            frame,
            expr: density.outcome,
            expected: &distribution.outcome,
            is_outcome: true,
        };
        let arguments = density.arguments.iter().zip(distribution.arguments);
        let arguments =
            arguments.map(|(expr, expected)| Use { expr, expected, is_outcome: false, ..outcome });
        // Outside a uniform component of a mixture, the other components still have mass.
        let is_component = factor.entry == Entry::Mixed
            && matches!(distribution.outcome.domain, Domain::Between(..) | Domain::AtLeast(_));
        for mut each in (!is_component).then_some(outcome).into_iter().chain(arguments) {
            let Some(passed) = facts.in_blocks(each.expr, frame) else { continue };
            if passed.root_variable().is_some_and(|variable| facts.is_empty(variable)) {
                continue;
            }
            each.expr = passed;
            if let Some(finding) = each.wrong_structure().or_else(|| each.wrong_range())
                && each.expr.root_variable().is_none_or(|variable| reported.insert(variable))
            {
                findings.push(finding);
            }
        }
    }
}

/// An expression in one position of a density.
#[derive(Clone, Copy)]
struct Use<'f, 'a> {
    facts: &'f Facts<'a>,
    density: &'f Density<'a>,
    frame: Frame,
    expr: &'a Expr,
    expected: &'static Argument,
    is_outcome: bool,
}

/// An end of the allowed values: NaN where it is finite and not a constant.
struct Limit<'a> {
    value: f64,
    text: &'a str,
}

impl<'a> Use<'_, 'a> {
    fn warning(&self, problem: &str, requirement: &str) -> Diagnostic {
        let (quoted, name) = (self.facts.quote(self.expr), self.density.name());
        let (code, role) = match self.is_outcome {
            true => (&OUTSIDE_SUPPORT, format!("with this `{name}` distribution it")),
            false => (&OUTSIDE_DOMAIN, format!("the {} of `{name}`", self.expected.meaning)),
        };
        let message = format!("{quoted} {problem}, but {role} must be {requirement}");
        let warning = Diagnostic::warning(code, self.expr.span, message);
        match self.expr.root_variable() {
            Some(variable) => {
                warning.with_related(self.facts.program[variable].span, "declared here")
            }
            None => warning,
        }
    }

    fn wrong_structure(&self) -> Option<Diagnostic> {
        use Constraint::*;
        let parameter = self.facts.parameter_in(self.expr)?;
        let (_, declared) = self.facts.program[parameter].ty.without_arrays();
        let is_whole = self.expr.ty.without_arrays().1 == declared && !declared.is_scalar();
        let constraint = self.facts.constraint(parameter);
        let (fits, wanted) = match self.expected.domain {
            Domain::Simplex => (*constraint == Simplex, "simplex"),
            Domain::Ordered => (matches!(constraint, Ordered | PositiveOrdered), "ordered"),
            Domain::Covariance => (matches!(constraint, Covariance | Correlation), "cov_matrix"),
            Domain::Correlation => (*constraint == Correlation, "corr_matrix"),
            Domain::CholeskyCovariance => {
                (matches!(constraint, CholeskyCov | CholeskyCorr), "cholesky_factor_cov")
            }
            Domain::CholeskyCorrelation => (*constraint == CholeskyCorr, "cholesky_factor_corr"),
            _ => return Option::None,
        };
        let sizes = self.facts[parameter].declaration?.ty.sizes();
        let is_single = sizes.last().is_some_and(|size| literal(size) == Some(1.0));
        (is_whole && !fits && !is_single).then(|| {
            self.warning(&format!("is not declared `{wanted}`"), &self.expected.domain.describe())
                .with_help(format!(
                    "declare `{}` with the type `{wanted}`",
                    self.facts.name(parameter)
                ))
        })
    }

    fn limit_at(&self, expr: &'a Expr) -> Option<Limit<'a>> {
        let expr = self.facts.in_blocks(expr, self.frame)?;
        let value = Reach::of(self.facts, expr).constant().unwrap_or(f64::NAN);
        Some(Limit { value, text: self.facts.text(expr.span) })
    }

    fn limits(&self) -> (Option<Limit<'a>>, Option<Limit<'a>>) {
        let [zero, one] = [(0.0, "0"), (1.0, "1")].map(|(value, text)| Some(Limit { value, text }));
        let named = |name: &str| {
            let position =
                self.density.distribution?.arguments.iter().position(|each| each.name == name)?;
            self.limit_at(self.density.arguments.get(position)?).filter(|_| self.is_outcome)
        };
        let (lower, upper) = match self.expected.domain {
            Domain::Positive | Domain::NonNegative => (zero, None),
            Domain::Probability | Domain::Proportion => (zero, one),
            Domain::AtLeast(least) | Domain::Above(least) => (named(least), None),
            Domain::Between(least, most) => (named(least), named(most)),
            _ => (None, None),
        };
        match self
            .density
            .tilde
            .and_then(|tilde| tilde.truncation.as_ref())
            .filter(|_| self.is_outcome)
        {
            Some(truncation) => {
                let cut = |end: &'a Option<(Expr, Expr)>| {
                    end.as_ref().and_then(|(bound, _)| self.limit_at(bound))
                };
                (cut(&truncation.lower).or(lower), cut(&truncation.upper).or(upper))
            }
            None => (lower, upper),
        }
    }

    fn wrong_range(&self) -> Option<Diagnostic> {
        let (lower, upper) = self.limits();
        lower.as_ref().or(upper.as_ref())?;
        let reach = Reach::of(self.facts, self.expr);
        let passes = |limit: &Limit, end: f64, sign: f64| {
            sign * end > sign * limit.value || (limit.value.is_nan() && end.is_infinite())
        };
        let is_zero_scale =
            self.expected.domain == Domain::Positive && reach.constant() == Some(0.0);
        let too_low =
            lower.as_ref().filter(|limit| passes(limit, reach.low, -1.0) || is_zero_scale);
        let too_high = upper.as_ref().filter(|limit| passes(limit, reach.high, 1.0));
        let problem = match (reach.constant(), too_low, too_high) {
            (_, None, None) => return None,
            (Some(x), ..) if literal(self.expr).is_none() => format!("is {x}"),
            (Some(_), ..) => "is given".to_owned(),
            (_, Some(limit), _) => format!("can go below {}", limit.text),
            (_, _, Some(limit)) => format!("can go above {}", limit.text),
        };
        let (requirement, bounds) = match (&lower, &upper) {
            (Some(Limit { text: low, .. }), Some(Limit { text: high, .. })) => {
                (format!("between {low} and {high}"), format!("<lower={low}, upper={high}>"))
            }
            (Some(Limit { value: 0.0, .. }), _) if self.expected.domain == Domain::Positive => {
                ("positive".to_owned(), "<lower=0>".to_owned())
            }
            (Some(Limit { text, .. }), _) => {
                (format!("at least {text}"), format!("<lower={text}>"))
            }
            (_, limit) => {
                let text = limit.as_ref()?.text;
                (format!("at most {text}"), format!("<upper={text}>"))
            }
        };
        let mut warning = self.warning(&problem, &requirement);
        if let Some(parameter) = self.facts.parameter_in(self.expr) {
            warning.help =
                Some(format!("declare `{}` with `{bounds}`", self.facts.name(parameter)));
            warning.fixes.extend(add_bounds(self.facts, parameter, bounds));
        } else if reach.constant().is_none() {
            let link = if upper.is_some() { "inv_logit" } else { "exp" };
            warning.help = Some(format!("bound the parameters in it, or pass it through `{link}`"));
        }
        Some(warning)
    }
}

/// For a declaration with no constraint yet.
fn add_bounds(facts: &Facts, parameter: VariableId, bounds: String) -> Option<Fix> {
    let declaration = facts[parameter]
        .declaration
        .filter(|_| *facts.constraint(parameter) == Constraint::None)?;
    let (_, element) = facts.program[parameter].ty.without_arrays();
    let keyword = if *element == Type::Real { "real".to_owned() } else { format!("{element}[") };
    let start = facts.text(declaration.type_span).rfind(&keyword)?;
    let end = declaration.type_span.range.start()
        + TextSize::new((start + element.to_string().len()) as u32);
    let span = Span::new(declaration.type_span.file, TextRange::empty(end));
    Some(replacement(
        format!("Declare `{}` with `{bounds}`", facts.name(parameter)),
        span,
        bounds,
        false,
    ))
}
