//! The probability of an arc under the von Mises distribution.

use std::f64::consts::{PI, TAU};

use crate::Dual;
use crate::quadrature::integrate_decay;

/// The arc's ends are measured from the mode, and lie at most a turn apart.
pub fn log_von_mises_mass(from: f64, to: f64, concentration: f64) -> Dual<3> {
    let [kappa] = Dual::<1>::variables([concentration]);
    let log_total = log_side(0.0, PI, kappa) + std::f64::consts::LN_2;
    let turns = TAU * (from / TAU).round();
    let (from, to) = (from - turns, to - turns);
    let mut log = Dual::from(f64::NEG_INFINITY);
    for mode in [0.0, TAU] {
        for (near, far) in [(from - mode, to - mode), (mode - to, mode - from)] {
            let (near, far) = (near.max(0.0), far.min(PI));
            if near < far {
                log = log.log_sum_exp(log_side(near, far, kappa));
            }
        }
    }
    let hazard = |angle: f64| (concentration * fall(0.0, angle) - log.value).exp();
    let share = log - log_total;
    Dual { value: share.value.min(0.0), slopes: [-hazard(from), hazard(to), share.slopes[0]] }
}

/// cos(from + step) − cos(from)
fn fall(from: f64, step: f64) -> f64 {
    -2.0 * (from + 0.5 * step).sin() * (0.5 * step).sin()
}

/// The log integral of exp(κ (cos − 1)) between two angles on one side of the mode.
fn log_side(near: f64, far: f64, kappa: Dual<1>) -> Dual<1> {
    let scale = 2.0 / (kappa.value * near.sin() + kappa.value.sqrt() + 1.0);
    kappa * fall(0.0, near)
        + integrate_decay(far - near, scale, |step| (kappa * fall(near, step)).exp()).ln()
}
