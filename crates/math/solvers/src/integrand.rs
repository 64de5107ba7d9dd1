//! What the two quadrature rules share. They integrate a value and its derivatives in one pass.

use stan_autodiff::{Fault, show};

/// Takes `x`, the nearer limit less `x` (NaN if unknown), and a slice to fill with its values at
/// `x`.
pub type Integrand<'a> = dyn FnMut(f64, f64, &mut [f64]) -> Result<(), Fault> + 'a;

/// Integrates between two increasing limits, into a slice that starts as zeros.
pub type Quadrature =
    fn(&mut Integrand<'_>, [f64; 2], QuadratureControl, &mut [f64]) -> Result<(), Fault>;

#[derive(Clone, Copy, Debug)]
pub struct QuadratureControl {
    /// The error allowed, as a share of the integral of the integrand's absolute value.
    pub relative: f64,
    pub absolute: f64,
    /// How often the spacing or a panel may be halved.
    pub most_halvings: u32,
}

impl QuadratureControl {
    /// The component whose error is the largest multiple of its tolerance, and that multiple.
    pub(crate) fn worst(&self, errors: &[f64], norms: &[f64]) -> (usize, f64) {
        // A derivative that should be 0 is rounding noise, which no rule can resolve.
        let floor = self.absolute.max(f64::EPSILON * norms[0]).max(f64::MIN_POSITIVE);
        let excesses =
            errors.iter().zip(norms).map(|(e, norm)| e / floor.max(self.relative * norm));
        excesses
            .enumerate()
            .fold((0, 0.0), |worst, this| if this.1 > worst.1 { this } else { worst })
    }

    pub(crate) fn judge(&self, errors: &[f64], norms: &[f64]) -> Result<(), Fault> {
        let (component, excess) = self.worst(errors, norms);
        if excess <= 1.0 {
            return Ok(());
        }
        Err(Fault::domain(format!(
            "the estimated error of {} is {}, but the tolerance allows only {}",
            if component == 0 { "the integral" } else { "the integral's gradient" },
            show(errors[component]),
            show(errors[component] / excess)
        )))
    }
}

pub(crate) fn require_finite(x: f64, values: &[f64]) -> Result<(), Fault> {
    let Some(component) = values.iter().position(|value| !value.is_finite()) else { return Ok(()) };
    Err(Fault::domain(format!(
        "{} is {} at {}, but must be finite",
        if component == 0 { "the integrand" } else { "the integrand's gradient" },
        show(values[component]),
        show(x)
    )))
}

#[cfg(test)]
mod tests {
    use std::f64::consts::PI;

    use super::*;
    use crate::{double_exponential, gauss_kronrod};

    const INFINITY: f64 = f64::INFINITY;

    fn integral(rule: Quadrature, f: fn(f64, f64) -> f64, limits: [f64; 2]) -> Result<f64, Fault> {
        let control = QuadratureControl { relative: 1e-9, absolute: 0.0, most_halvings: 15 };
        let mut result = [0.0];
        let mut integrand = |x, gap, values: &mut [f64]| {
            values[0] = f(x, gap);
            Ok(())
        };
        rule(&mut integrand, limits, control, &mut result).map(|()| result[0])
    }

    fn check(rule: Quadrature, f: fn(f64, f64) -> f64, limits: [f64; 2], wanted: f64) {
        let found = integral(rule, f, limits).unwrap();
        assert!((found / wanted - 1.0).abs() < 1e-10, "{found} for {wanted} on {limits:?}");
    }

    #[test]
    fn both_rules_take_every_kind_of_interval() {
        for rule in [double_exponential, gauss_kronrod] {
            check(rule, |x, _| x.powi(30), [-1.0, 2.0], (2.0_f64.powi(31) + 1.0) / 31.0);
            check(rule, |x, _| (-(x - 3.0).powi(2)).exp(), [-INFINITY, INFINITY], PI.sqrt());
            check(rule, |x, _| 1.0 / (1.0 + x * x), [-1.0, INFINITY], 0.75 * PI);
            check(rule, |x, _| 1.0 / (1.0 + x * x), [-INFINITY, -1.0], 0.25 * PI);
            check(rule, |x, _| x.exp(), [-INFINITY, 2.0], 2.0_f64.exp());
            check(rule, |x, _| x.powi(9) * (-x).exp(), [0.0, INFINITY], 362_880.0);
            assert!(integral(rule, |x, _| 1.0 / x, [0.0, 1.0]).is_err());
            assert!(integral(rule, |x, _| (x - 0.4).ln(), [0.0, 1.0]).is_err());
        }
    }

    #[test]
    fn double_exponential_takes_poles_at_the_limits() {
        check(double_exponential, |x, _| x.ln(), [0.0, 1.0], -1.0);
        check(double_exponential, |x, _| x.abs().powf(-0.5), [-1.0, 4.0], 6.0);
        let arcsine = |x: f64, gap: f64| (x * if x > 0.5 { gap } else { 1.0 - x }).powf(-0.5);
        check(double_exponential, arcsine, [0.0, 1.0], PI);
    }
}
