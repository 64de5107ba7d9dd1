//! Formulas within the primitive operations, shared by functions and densities. None checks.

use stan_autodiff::{Real, ScalarFunction, is_exact_trace, is_tracing};
use stan_special::Tail;

/// From here, a difference of log gamma functions is taken from Stirling's series.
const LARGE: f64 = 1e4;

/// `Real::select` for costly arms: only a trace computes both.
pub fn branch(
    condition: Real,
    then: impl FnOnce() -> Real,
    otherwise: impl FnOnce() -> Real,
) -> Real {
    if !condition.is_constant() && is_tracing() {
        condition.select(then(), otherwise())
    } else if condition.value() != 0.0 {
        then()
    } else {
        otherwise()
    }
}

/// Whether a quick formula that fails at `edge` will do. On `false` the caller must use one that
/// holds everywhere, so that a number that is always at the edge does not cost the model its plan.
pub fn is_usually_above(x: Real, edge: f64) -> bool {
    x.current() > edge && x.usually_within(edge.next_up(), f64::INFINITY)
}

/// A tail's probability. Where that is 0, its derivative comes from the other tail's logarithm.
pub fn probability_from_logs(tail: Tail, log_tail: impl Fn(Tail) -> Real) -> Real {
    let log = log_tail(tail);
    if is_usually_above(log, f64::NEG_INFINITY) {
        return log.exp();
    }
    branch(log.equals(f64::NEG_INFINITY), || 0.0 - log_tail(tail.opposite()).exp_m1(), || log.exp())
}

/// A product that is 0 for a constant weight of 0, even if the other factor is infinite.
pub fn times(weight: Real, factor: impl FnOnce() -> Real) -> Real {
    match weight.as_constant() {
        Some(0.0) => Real::ZERO,
        None if is_exact_trace() => weight.scale(factor()),
        _ => weight * factor(),
    }
}

pub fn logit(p: Real) -> Real {
    (p / (1.0 - p)).ln()
}

pub fn log_inv_logit(x: Real) -> Real {
    -(-x).log1p_exp()
}

pub fn log_diff_exp(a: Real, b: Real) -> Real {
    a + branch(b.equals(f64::NEG_INFINITY), || Real::ZERO, || (b - a).log1m_exp())
}

/// log Γ(x + n) − log Γ(x), accurate however large x is.
pub fn log_rising_factorial(x: Real, n: Real) -> Real {
    if n.as_constant() == Some(0.0) {
        return Real::ZERO;
    }
    let end = x + n;
    let least = if n.as_constant().is_some_and(|n| n > 0.0) { x } else { x.min(end) };
    branch(
        least.less(LARGE),
        || end.lgamma() - x.lgamma(),
        || {
            let share = n * (1.0 / x);
            let growth = share.ln_1p();
            (end - 0.5) * growth + n * (x.ln() - 1.0) - share / (12.0 * end)
        },
    )
}

pub fn lbeta(a: Real, b: Real) -> Real {
    if let (Some(a), Some(b)) = (a.as_constant(), b.as_constant()) {
        return stan_special::lbeta(a, b).into();
    }
    if is_exact_trace() {
        // Such a trace is never differentiated.
        return ScalarFunction(|x, _, _| stan_special::lbeta(x[0], x[1])).of([a, b]);
    }
    let is_ordered = a.less(b);
    let (low, high) = (is_ordered.select(a, b), is_ordered.select(b, a));
    low.lgamma() - log_rising_factorial(high, low)
}

pub fn lchoose(n: Real, k: Real) -> Real {
    if k == Real::ZERO {
        return n.equals(n).select(0.0, n);
    }
    let rest = n - k;
    let is_ordered = k.less_or_equal(rest);
    let (low, high) = (is_ordered.select(k, rest), is_ordered.select(rest, k));
    log_rising_factorial(high + 1.0, low) - (low + 1.0).lgamma()
}

/// 1 or −1, never 0, so that a function built from its positive half keeps its slope at 0.
pub(crate) fn side(x: Real) -> Real {
    1.0 - 2.0 * x.less(0.0)
}
