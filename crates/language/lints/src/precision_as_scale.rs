//! A precision, as BUGS writes it, or a variance where Stan takes a standard deviation.

use rustc_hash::FxHashMap;
use stan_dataflow::Density;
use stan_diagnostics::{Code, Diagnostic, Group};
use stan_program::{BinaryOp, Expr, VariableId};
use stan_signatures::{Role, Trait};

use crate::context::Facts;
use crate::patterns::{literal, operands, plain_variable, power, quotient, replacement};

pub static PRECISION_AS_SCALE: Code = Code {
    name: "precision-as-scale",
    group: Group::Lint,
    summary: "A precision or a variance stands where Stan takes a standard deviation.",
    explanation: "`dnorm(mu, tau)` in BUGS, JAGS and NIMBLE takes a precision, and textbooks write a variance. Stan's
`normal` and `lognormal` take the standard deviation.

| Elsewhere | In Stan |
|---|---|
| `dnorm(mu, tau)` | `normal(mu, inv_sqrt(tau))` |
| `dnorm(0, 1.0E-6)` | `normal(0, 1000)` |
| N(μ, σ²) | `normal(mu, sigma)` |",
};

/// As a standard deviation in a prior, this or less all but fixes the parameter.
const VAGUE_PRECISION: f64 = 1e-3;

pub fn check(facts: &Facts, findings: &mut Vec<Diagnostic>) {
    let normals: Vec<(&Density, &Expr)> = facts
        .densities
        .iter()
        .filter_map(|density| {
            let normal =
                density.distribution.filter(|it| it.is(Trait::Gaussian) && it.is_univariate())?;
            Some((density, density.arguments.get(normal.position(Role::Scale)?)?.unpromoted()))
        })
        .collect();
    if normals.is_empty() {
        return;
    }
    let powers = powers_of_a_deviation(facts);
    for (density, scale) in normals {
        let exponent = match (scale.root_variable(), literal(scale)) {
            (Some(variable), _) => powers.get(&variable).copied(),
            (_, Some(x)) => is_vague_prior(facts, density, x).then_some(-2.0),
            _ => as_power(scale)
                .filter(|&(base, _)| is_named_as_deviation(facts, base))
                .map(|(_, exponent)| exponent),
        };
        let (kind, function) = match exponent {
            Some(-2.0) => ("precision", "inv_sqrt"),
            Some(2.0) => ("variance", "sqrt"),
            _ => continue,
        };
        let (name, quoted) = (density.name(), facts.quote(scale));
        let message =
            format!("{quoted} looks like a {kind}, but `{name}` takes a standard deviation");
        let converted = format!("{function}({})", facts.text(scale.span));
        findings.push(
            Diagnostic::warning(&PRECISION_AS_SCALE, scale.span, message)
                .with_help(format!("if it is a {kind}, write `{converted}`"))
                .with_fix(replacement(format!("Convert the {kind}"), scale.span, converted, false)),
        );
    }
}

fn is_vague_prior(facts: &Facts, density: &Density, scale: f64) -> bool {
    let is_on_parameter =
        plain_variable(density.outcome).is_some_and(|outcome| facts.is_parameter(outcome));
    let is_centred = literal(&density.arguments[0]) == Some(0.0);
    is_on_parameter && is_centred && 0.0 < scale && scale <= VAGUE_PRECISION
}

/// The variables that the program shows to be a power of a standard deviation.
fn powers_of_a_deviation(facts: &Facts) -> FxHashMap<VariableId, f64> {
    let mut powers = FxHashMap::default();
    for variable in facts.variables() {
        let name = facts.name(variable);
        if name == "prec" || name.starts_with("prec_") || name.starts_with("precision") {
            powers.insert(variable, -2.0);
        }
        let Some((base, exponent)) = facts.definition(variable).and_then(as_power) else {
            continue;
        };
        match (is_named_as_deviation(facts, variable), is_named_as_deviation(facts, base)) {
            (false, true) => powers.insert(variable, exponent),
            (true, _) if exponent.abs() == 0.5 => powers.insert(base, exponent.recip()),
            _ => None,
        };
    }
    powers
}

fn is_named_as_deviation(facts: &Facts, variable: VariableId) -> bool {
    let words = || facts.name(variable).split('_');
    words().any(|word| matches!(word, "sigma" | "sd"))
        && !words().any(|word| matches!(word, "sq" | "squared" | "2" | "inv"))
}

/// An expression as a power of one variable.
fn as_power(expr: &Expr) -> Option<(VariableId, f64)> {
    if let Some(variable) = expr.root_variable() {
        Some((variable, 1.0))
    } else if let Some((base, outer)) = power(expr) {
        as_power(base).map(|(variable, inner)| (variable, inner * outer))
    } else if let Some((one, divisor)) = quotient(expr) {
        as_power(divisor)
            .filter(|_| literal(one) == Some(1.0))
            .map(|(variable, inner)| (variable, -inner))
    } else {
        let (left, right) = operands(BinaryOp::Multiply, expr)?;
        let variable = plain_variable(left).filter(|&left| plain_variable(right) == Some(left))?;
        Some((variable, 2.0))
    }
}
