//! Declared bounds that disagree with a distribution's support or with an argument's domain.

use rustc_hash::FxHashSet;
use stan_dataflow::{Entry, Factor};
use stan_diagnostics::{Code, Diagnostic, Fix, Group};
use stan_program::{Constraint, Expr, Type, VariableId};
use stan_signatures::{Argument, Domain, Trait, has_trait};

use crate::bounds::{Excess, Limit};
use crate::context::Facts;
use crate::declared_type;
use crate::patterns::{builtin, increasing, literal};
use crate::reach::Reach;
use crate::wrong_link::use_inverse;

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
            factor,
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
            if let Some((finding, variable)) = each.mistake(&reported) {
                reported.extend(variable);
                findings.push(finding);
            }
        }
    }
    for call in &facts.operations {
        if let Some((name, [_, transitions, _])) = builtin(call)
            && transitions.ty == Type::Matrix
            && has_trait(name, Trait::TakesTransitions)
            && let Some(parameter) = facts.parameter_in(transitions)
            && *facts.constraint(parameter) != Constraint::StochasticRows
            && reported.insert(parameter)
        {
            let (quoted, declared) = (facts.quote(transitions), facts.name(parameter));
            let message = format!(
                "the rows of {quoted} are not declared `simplex`, but \
                 each row of the transition matrix of `{name}` must be one"
            );
            findings.push(
                Diagnostic::warning(&OUTSIDE_DOMAIN, transitions.span, message)
                    .with_related(facts.program[parameter].span, "declared here")
                    .with_help(format!(
                        "declare `{declared}` with the type `row_stochastic_matrix`"
                    )),
            );
        }
    }
}

/// An expression in one position of a density.
#[derive(Clone, Copy)]
struct Use<'f, 'a> {
    facts: &'f Facts<'a>,
    factor: &'f Factor<'a>,
    expr: &'a Expr,
    expected: &'static Argument,
    is_outcome: bool,
}

impl<'a> Use<'_, 'a> {
    fn warning(&self, problem: &str, requirement: &str) -> Diagnostic {
        let (quoted, name) = (self.facts.quote(self.expr), self.factor.density.name());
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

    /// The finding, and the variable whose declaration is at fault.
    fn mistake(
        &self,
        reported: &FxHashSet<VariableId>,
    ) -> Option<(Diagnostic, Option<VariableId>)> {
        let is_new = |variable: &VariableId| !reported.contains(variable);
        if let Some(misfit) = declared_type::misfit(self.facts, self.expr, self.expected.domain) {
            let warning = self.warning(&misfit.problem, &self.expected.domain.describe());
            return is_new(&misfit.parameter)
                .then(|| (warning.with_help(misfit.help), Some(misfit.parameter)));
        }
        let variable = self.expr.root_variable();
        variable.as_ref().is_none_or(is_new).then(|| Some((self.wrong_range()?, variable)))?
    }

    fn limit_at(&self, expr: &'a Expr) -> Option<Limit<'a>> {
        Some(Limit::at(self.facts, self.facts.in_blocks(expr, self.factor.frame)?))
    }

    fn limits(&self) -> (Option<Limit<'a>>, Option<Limit<'a>>) {
        let [zero, one] =
            [(0.0, "0"), (1.0, "1")].map(|(value, text)| Some(Limit { value, text, expr: None }));
        let named = |name: &str| {
            let position = self
                .factor
                .density
                .distribution?
                .arguments
                .iter()
                .position(|each| each.name == name)?;
            self.limit_at(self.factor.density.arguments.get(position)?).filter(|_| self.is_outcome)
        };
        let (lower, upper) = match self.expected.domain {
            Domain::Positive | Domain::NonNegative => (zero, None),
            Domain::Probability | Domain::Proportion => (zero, one),
            Domain::AtLeast(least) | Domain::Above(least) => (named(least), None),
            Domain::Between(least, most) => (named(least), named(most)),
            _ => (None, None),
        };
        match self
            .factor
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
        let requirement = match (&lower, &upper) {
            (Some(low), Some(high)) => format!("between {} and {}", low.text, high.text),
            (Some(Limit { value: 0.0, .. }), _) if self.expected.domain == Domain::Positive => {
                "positive".to_owned()
            }
            (Some(low), _) => format!("at least {}", low.text),
            (_, high) => format!("at most {}", high.as_ref()?.text),
        };
        let mut warning = self.warning(&problem, &requirement);
        let Use { facts, factor, expr, .. } = *self;
        let (help, fix) = match facts.parameter_in(expr) {
            Some(parameter) => {
                let (limits, passes) = ([lower, upper], [too_low.is_some(), too_high.is_some()]);
                Excess { facts, factor, parameter, expr, limits, passes }.advice()
            }
            None if reach.constant().is_some() => return Some(warning),
            None => self.link_advice().unwrap_or_else(|| {
                let link = if upper.is_some() { "inv_logit" } else { "exp" };
                (format!("bound the parameters in it, or pass it through `{link}`"), None)
            }),
        };
        warning.fixes.extend(fix);
        Some(warning.with_help(help))
    }

    /// For a value from a link such as `log`, which leads out of the domain and not into it.
    fn link_advice(&self) -> Option<(String, Option<Fix>)> {
        let defined =
            self.expr.root_variable().and_then(|variable| self.facts.definition(variable));
        let call = defined.unwrap_or(self.expr).unpromoted();
        let ((name, _), (link, argument)) = (builtin(call)?, increasing(call)?);
        let (inverse, (least, most)) = (link.inverse?, link.from.ends());
        if link.onto != Domain::Real || self.expected.domain.ends() != (least, most) {
            return None;
        }
        let (reach, quoted) = (Reach::of(self.facts, argument), self.facts.quote(argument));
        Some(match reach.low < least || reach.high > most {
            true => (
                format!(
                    "`{name}` is the link; its inverse, `{inverse}`, takes {quoted} into this range"
                ),
                use_inverse(call),
            ),
            false => (format!("{quoted} is in this range already, and needs no `{name}`"), None),
        })
    }
}
