//! Double-exponential quadrature: the trapezoidal rule, after a change of variable that crowds the
//! nodes towards the limits.

use std::f64::consts::FRAC_PI_2;

use stan_autodiff::{Fault, FaultKind};
use stan_linalg::add_multiple;

use crate::integrand::require_finite;
use crate::{Integrand, QuadratureControl};

/// Further out, a node's distance from a finite limit underflows.
const REACH: f64 = 6.1;
/// Coarser rules could agree only because both miss a peak.
const FEWEST_HALVINGS: u32 = 4;
/// A rule that still fails with millions of nodes is not worth more.
const MOST_HALVINGS: u32 = 20;

/// As in Stan, an interval with a finite limit is split at 0, where integrands often have a kink.
pub fn double_exponential(
    integrand: &mut Integrand<'_>,
    [lower, upper]: [f64; 2],
    control: QuadratureControl,
    result: &mut [f64],
) -> Result<(), Fault> {
    let knows_gap = lower.is_finite() && upper.is_finite();
    let mut integrand =
        |x, gap, values: &mut [f64]| integrand(x, if knows_gap { gap } else { f64::NAN }, values);
    if lower < 0.0 && 0.0 < upper && (lower.is_finite() || upper.is_finite()) {
        add_piece(&mut integrand, [lower, 0.0], control, result)?;
        add_piece(&mut integrand, [0.0, upper], control, result)
    } else {
        add_piece(&mut integrand, [lower, upper], control, result)
    }
}

/// The place, its gap to the nearer limit, and its weight.
fn node([lower, upper]: [f64; 2], t: f64) -> (f64, f64, f64) {
    let (u, speed) = (FRAC_PI_2 * t.sinh(), FRAC_PI_2 * t.cosh());
    match (lower.is_finite(), upper.is_finite()) {
        (true, true) => {
            let share = 1.0 / (1.0 + (2.0 * u.abs()).exp());
            let distance = (upper - lower) * share;
            let (limit, gap) = if t < 0.0 { (lower, -distance) } else { (upper, distance) };
            (limit - gap, gap, 2.0 * speed * distance * (1.0 - share))
        }
        (true, false) => (lower + u.exp(), f64::NAN, speed * u.exp()),
        (false, true) => (upper - u.exp(), f64::NAN, speed * u.exp()),
        (false, false) => (u.sinh(), f64::NAN, speed * u.cosh()),
    }
}

fn add_piece(
    integrand: &mut Integrand<'_>,
    limits: [f64; 2],
    control: QuadratureControl,
    result: &mut [f64],
) -> Result<(), Fault> {
    let [mut values, mut sums, mut norms, mut errors] = [(); 4].map(|()| vec![0.0; result.len()]);
    let mut spacing = 1.0;
    for level in 0..=control.most_halvings.min(MOST_HALVINGS) {
        // Each level adds the nodes between the last one's.
        let stride = if level == 0 { spacing } else { 2.0 * spacing };
        sums.iter_mut().chain(&mut norms).for_each(|x| *x *= 0.5);
        errors.copy_from_slice(&sums);
        for (first, side) in [(if level == 0 { 0.0 } else { spacing }, 1.0), (spacing, -1.0)] {
            let mut last_term = f64::INFINITY;
            for t in (0..).map(|k| first + f64::from(k) * stride).take_while(|&t| t <= REACH) {
                let (x, gap, weight) = node(limits, side * t);
                let outcome = integrand(x, gap, &mut values);
                if let Err(fault) = outcome.and_then(|()| require_finite(x, &values)) {
                    // Far in a tail, or on a limit, the integrand may overflow where it has no mass.
                    let is_spent = last_term <= control.relative * norms[0] && t >= 2.0;
                    let is_extreme =
                        limits.contains(&x) || t >= 3.0 && limits.iter().any(|x| x.is_infinite());
                    if fault.kind == FaultKind::Domain && (is_spent || is_extreme) {
                        break;
                    }
                    return Err(fault);
                }
                add_multiple(&mut sums, spacing * weight, &values);
                for (norm, value) in norms.iter_mut().zip(&values) {
                    *norm += spacing * weight * value.abs();
                }
                last_term = weight * values[0].abs();
            }
        }
        require_finite(limits[1], &norms)?;
        for (error, sum) in errors.iter_mut().zip(&sums) {
            *error = (2.0 * *error - sum).abs();
        }
        if level >= FEWEST_HALVINGS && control.worst(&errors, &norms).1 <= 1.0 {
            break;
        }
        spacing *= 0.5;
    }
    add_multiple(result, 1.0, &sums);
    control.judge(&errors, &norms)
}
