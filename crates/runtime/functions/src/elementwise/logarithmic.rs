//! Functions on the log and logit scales.

use stan_autodiff::{Domain, Fault, Node, Op, Real};
use stan_value::{Registry, Value};

use crate::elementwise::broadcast::{add, add_checked};
use crate::elementwise::checks::{
    FROM_MINUS_ONE, length_mismatch, require, require_all, require_or_nan,
};
use crate::elementwise::formulas::{branch, is_usually_above, log_diff_exp, log_inv_logit, logit};

const UP_TO_ONE: Domain = Domain::new(f64::NEG_INFINITY, 1.0, "1 or less");

pub fn register(registry: &mut Registry) {
    add_checked(registry, "log1p", |[x]| {
        require_or_nan(x, 0, FROM_MINUS_ONE, "argument").map(Real::ln_1p)
    });
    add_checked(registry, "log1m", |[x]| log1m(x, 0));
    add(registry, "log1p_exp", |[x]| x.log1p_exp());
    add(registry, "log1m_exp", |[x]| x.log1m_exp());
    add(registry, "log_diff_exp", |[a, b]| log_diff_exp(a, b));
    add(registry, "logit", |[p]| logit(p));
    add(registry, "inv_logit", |[x]| x.inv_logit());
    add(registry, "log_inv_logit", |[x]| log_inv_logit(x));
    add(registry, "log1m_inv_logit", |[x]| -x.log1p_exp());
    add(registry, "log_inv_logit_diff", |[a, b]| {
        log_inv_logit(a) - b.log1p_exp() + (b - a).log1m_exp()
    });
    add(registry, "inv_cloglog", |[x]| -(-x.exp()).exp_m1());
    add(registry, "lmultiply", |[a, b]| {
        if a.as_constant().is_some_and(|a| a != 0.0) {
            a * b.ln()
        } else {
            (a.equals(0.0) * b.equals(0.0)).select(0.0, a * b.ln())
        }
    });
    add_checked(registry, "binary_log_loss", |[y, p]| {
        Ok(-(if y.value() == 0.0 { log1m(p, 1)? } else { p.ln() }))
    });
    registry.add("log_mix", |arguments, _| {
        match arguments {
            [theta, a, b] => mix_two(theta.as_real(), a.as_real(), b.as_real()),
            _ => mix_many(arguments),
        }
        .map(Value::from)
    });
}

fn log1m(x: Real, position: usize) -> Result<Real, Fault> {
    require_or_nan(x, position, UP_TO_ONE, "argument").map(|x| (-x).ln_1p())
}

fn mix_two(theta: Real, a: Real, b: Real) -> Result<Real, Fault> {
    require(a, 1, Domain::NOT_NAN, "first log density")?;
    require(b, 2, Domain::NOT_NAN, "second log density")?;
    require(theta, 0, Domain::PROBABILITY, "mixing proportion")?;
    let mixture = (theta.ln() + a).log_sum_exp((-theta).ln_1p() + b);
    // An inverse logit is flat wherever it rounds to 0 or 1.
    if matches!(theta.definition(), None | Some(Node::Operation(Op::InvLogit, ..))) {
        return Ok(mixture);
    }
    // Rounding reaches 1 too often to leave that case to the evaluator.
    let mixture = with_slope_at_zero(mixture, 1.0 - theta, b);
    Ok(if is_usually_above(theta, 0.0) { mixture } else { with_slope_at_zero(mixture, theta, a) })
}

/// The logarithm of a weight of 0 passes on no derivative, so this adds a 0 that does.
fn with_slope_at_zero(mixture: Real, weight: Real, log_density: Real) -> Real {
    /// Keeps the exponential finite.
    const LARGEST_GAP: f64 = 700.0;
    let share = || weight * (log_density - mixture).min(LARGEST_GAP).exp();
    mixture + branch(weight.equals(0.0), share, || Real::ZERO)
}

/// An array of vectors holds one mixture for each observation, and their logs are added.
fn mix_many(arguments: &[Value]) -> Result<Real, Fault> {
    require_all(arguments, 0, Domain::PROBABILITY, "mixing proportion")?;
    require_all(arguments, 1, Domain::FINITE, "log density")?;
    let weights = arguments[0].numbers();
    let log_weights: Vec<Real> = weights.iter().map(|theta| theta.ln()).collect();
    let zeros: Vec<usize> = (0..weights.len())
        .filter(|&k| !weights[k].is_constant() && !is_usually_above(weights[k], 0.0))
        .collect();
    let observations = match &arguments[1] {
        Value::Array(items) if !items.first().is_some_and(Value::is_scalar) => &items[..],
        _ => &arguments[1..],
    };
    let mixtures = observations.iter().map(|observation| {
        let log_densities = observation.numbers();
        if log_densities.len() != log_weights.len() {
            return Err(length_mismatch((0, log_weights.len()), (1, log_densities.len())));
        }
        let terms = log_weights.iter().zip(log_densities.iter()).map(|(&a, &b)| a + b);
        let mixture = terms.reduce(Real::log_sum_exp).unwrap_or(Real::NEG_INFINITY);
        Ok(zeros
            .iter()
            .fold(mixture, |sum, &k| with_slope_at_zero(sum, weights[k], log_densities[k])))
    });
    mixtures.sum()
}
