//! An assessment's findings as diagnostics on the statements concerned.

use stan_diagnostics::{Diagnostic, Group, Severity};
use stan_posterior::table::rounded;
use stan_run_options::codes::{
    HIGH_PARETO_K, LOG_LIK_NOT_FINITE, POOR_PREDICTIONS, PRIOR_CONFLICT,
};

use crate::{Assessment, Check, Feature, Influence, Outcome, Prior};

/// Whether it says that the draws may not be from the posterior, so that what rests on them is unsure.
pub fn doubts_draws(found: &Diagnostic) -> bool {
    (found.code.group, found.severity) == (Group::Sampler, Severity::Warning)
        && ![&HIGH_PARETO_K, &LOG_LIK_NOT_FINITE].contains(&found.code)
}

impl Assessment {
    pub fn diagnostics(&self) -> Vec<Diagnostic> {
        let mut found: Vec<Diagnostic> = self.priors.iter().filter_map(Prior::warning).collect();
        let has_conflict = !found.is_empty();
        found.extend(self.outcomes.iter().filter_map(|outcome| outcome.warning(has_conflict)));
        found.extend(self.hint());
        found
    }

    /// A high Pareto k is no fault of the model: it is usual where observations have parameters of
    /// their own.
    fn hint(&self) -> Option<Diagnostic> {
        let (loo, worst) = (self.loo.as_ref()?, self.influential.first()?);
        let count = loo.unreliable().count();
        let message = format!(
            "{count} of {} observations sway the fit too much for a quick leave-one-out estimate; \
             the first is `{}`, with a Pareto k of {:.2}",
            loo.pointwise.len(),
            worst.name,
            worst.pareto_k
        );
        let help = "look at whether they are outliers; `stan-ls compare` refits without them";
        (count > 0)
            .then(|| Diagnostic::hint(&HIGH_PARETO_K, worst.statement, message).with_help(help))
    }
}

impl Prior {
    fn warning(&self) -> Option<Diagnostic> {
        let Influence::Conflict(z) = self.influence else { return None };
        let (parameter, direction) = (&self.parameter, if z > 0.0 { "higher" } else { "lower" });
        let message = format!(
            "this prior conflicts with the data, which favour a {direction} `{parameter}` than it \
             allows, so the estimate is a compromise between the two"
        );
        let help = "check the prior against the units of the data, and widen it if it was meant to be weak";
        Some(Diagnostic::warning(&PRIOR_CONFLICT, self.statement, message).with_help(help))
    }
}

impl Outcome {
    pub fn failures(&self) -> impl Iterator<Item = &Check> {
        self.checks.iter().filter(|check| check.fails)
    }

    /// The checks are in the order in which one miss tends to cause the next.
    fn warning(&self, has_conflict: bool) -> Option<Diagnostic> {
        let mut failures = self.failures();
        let first = failures.next()?;
        let (finding, help) = self.explain(first);
        let help =
            if has_conflict { "see to the prior first, which may be the cause" } else { help };
        let others: Vec<String> = failures.map(|check| check.feature.title()).collect();
        let mut message = format!("the model does not reproduce `{}`: {finding}", self.name);
        if !others.is_empty() {
            message += &format!(". It also misses on: {}", others.join(", "));
        }
        let warning = Diagnostic::warning(&POOR_PREDICTIONS, self.statements[0], message);
        let relate =
            |warning: Diagnostic, &other| warning.with_related(other, "also its likelihood");
        Some(self.statements[1..].iter().fold(warning.with_help(help), relate))
    }

    fn explain(&self, check: &Check) -> (String, &'static str) {
        let (observed, expected) = check.figures();
        let is_above = check.observed > check.expected.end;
        let beside = |what: &str| format!("{what} is {observed}, against {expected} in replicates");
        let wider = match self.is_integer {
            true => {
                "allow more variation, as with `neg_binomial_2` for `poisson` or `beta_binomial` for `binomial`, or add a missing predictor"
            }
            false => {
                "let the scale be estimated, or allow heavier tails, as with `student_t` for `normal`"
            }
        };
        let shape = "try a family with another skew, bounds or tails, such as `lognormal` for positive values";
        match &check.feature {
            Feature::Mean => {
                (beside("its mean"), "look for a missing intercept, or a prior that is too tight")
            }
            Feature::ResidualSpread => (
                format!("it varies more than predicted; {}", beside("the residuals' spread")),
                wider,
            ),
            Feature::Spread => (
                beside("its standard deviation"),
                if is_above {
                    wider
                } else {
                    "the likelihood allows more variation than the data have; check its scale and family"
                },
            ),
            Feature::Zeros => (
                beside("the number of zeros"),
                if is_above {
                    "try zero inflation, a hurdle, or a family with more variation"
                } else {
                    "try a hurdle, or truncate with `T[1, ]` if zeros cannot be recorded"
                },
            ),
            Feature::Outlier => (
                format!(
                    "`{}` lies {observed} standard deviations from its prediction",
                    self.furthest
                ),
                "check that value, or allow heavier tails, as with `student_t` for `normal`",
            ),
            Feature::Maximum => (beside("its largest value"), shape),
            Feature::Minimum => (beside("its smallest value"), shape),
            Feature::GroupMeans(by) => (
                beside(&format!("the share of the residuals' variance that {by} explains")),
                "give each group an effect of its own",
            ),
            Feature::GroupSpreads(by) => (
                format!("the groups of {by} differ in spread more than they do in replicates"),
                "let the scale differ between the groups",
            ),
            Feature::SerialCorrelation => (
                beside("the correlation of successive residuals"),
                "if the order is that of time or place, add a trend or an autoregressive term; otherwise look for what the rows are sorted by",
            ),
            Feature::Calibration => {
                let percent = |range: std::ops::Range<f64>| {
                    100 * self.pit.iter().filter(|value| range.contains(value)).count()
                        / self.pit.len()
                };
                let (above, inside) = (percent(0.5..1.0), percent(0.05..0.95));
                let finding = format!(
                    "its values fall unevenly in their leave-one-out predictions, with {above}% \
                     above the median and {inside}% inside the 90% interval"
                );
                (finding, shape)
            }
        }
    }
}

impl Check {
    /// The data's value, and the range of the replicates'.
    pub fn figures(&self) -> (String, String) {
        let (from, to) = (self.expected.start, self.expected.end);
        let values = [self.observed, from, to];
        let are_whole = values.iter().all(|value| value.fract() == 0.0 && value.abs() < 1e15);
        let precision = if to > from { 10.0 * (to - from) } else { self.observed };
        let [observed, from, to] = values
            .map(|value| if are_whole { format!("{value}") } else { rounded(value, precision) });
        (observed, if from == to { from } else { format!("{from} to {to}") })
    }
}

impl Feature {
    pub fn title(&self) -> String {
        match self {
            Feature::Mean => "mean",
            Feature::Spread => "standard deviation",
            Feature::ResidualSpread => "spread of residuals",
            Feature::Zeros => "zeros",
            Feature::Outlier => "largest residual",
            Feature::Maximum => "maximum",
            Feature::Minimum => "minimum",
            Feature::GroupMeans(by) => return format!("means by {by}"),
            Feature::GroupSpreads(by) => return format!("spreads by {by}"),
            Feature::SerialCorrelation => "serial correlation",
            Feature::Calibration => "LOO-PIT",
        }
        .to_owned()
    }
}
