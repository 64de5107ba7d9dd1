//! Roots of systems of equations, by Newton's method with a line search or Powell's dogleg.

use stan_autodiff::{Fault, FaultKind, show};
use stan_linalg::{Lu, add_multiple, dot, times};

use crate::largest;

pub trait Equations {
    fn residual(&mut self, at: &[f64], residual: &mut [f64]) -> Result<(), Fault>;

    fn jacobian(&mut self, at: &[f64], jacobian: &mut [f64]) -> Result<(), Fault>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RootMethod {
    Newton,
    Dogleg,
}

#[derive(Clone, Copy, Debug)]
pub struct RootControl {
    /// The largest norm of the residual that counts as a root.
    pub tolerance: f64,
    pub most_steps: u64,
}

/// Newton's method doubles the digits in a step, so after a step this small the root is exact.
const LAST_STEP: f64 = 1e-10;

fn norm(x: &[f64]) -> f64 {
    x.iter().fold(0.0, |norm, &x| f64::hypot(norm, x))
}

/// Improves the guess in `point` for as long as that is possible, and then asks for the tolerance.
pub fn find_root(
    equations: &mut impl Equations,
    method: RootMethod,
    control: RootControl,
    point: &mut [f64],
) -> Result<(), Fault> {
    let n = point.len();
    let (mut residual, mut trial_residual) = (vec![0.0; n], vec![0.0; n]);
    let mut jacobian = vec![0.0; n * n];
    equations.residual(point, &mut residual)?;
    let mut radius = 100.0 * norm(point).max(1.0);
    let mut steps = 0;
    'search: while steps < control.most_steps && norm(&residual) > 0.0 {
        steps += 1;
        equations.jacobian(point, &mut jacobian)?;
        let model = LinearModel::new(&jacobian, &residual);
        if method == RootMethod::Newton && model.newton.is_some() {
            radius = f64::INFINITY;
        }
        let mut is_first_try = true;
        loop {
            let step = model.step(method, radius);
            let mut trial = point.to_vec();
            add_multiple(&mut trial, 1.0, &step);
            let length = norm(&step);
            if trial == point || !length.is_finite() {
                break 'search;
            }
            let gain = match equations.residual(&trial, &mut trial_residual) {
                Ok(()) => model.share_of_promised_gain(&step, &trial_residual),
                Err(fault) if fault.kind == FaultKind::Domain => f64::NAN,
                Err(fault) => return Err(fault),
            };
            radius = if gain > 0.25 { radius.max(2.0 * length) } else { 0.5 * length };
            let is_good = gain > 1e-4;
            if is_good {
                point.copy_from_slice(&trial);
                std::mem::swap(&mut residual, &mut trial_residual);
            }
            let is_small =
                largest(step.iter().zip(&trial).map(|(step, x)| step / (x.abs() + LAST_STEP)))
                    < LAST_STEP;
            if is_first_try && is_small && norm(&residual) <= control.tolerance {
                break 'search;
            }
            if is_good {
                break;
            }
            is_first_try = false;
        }
    }
    if norm(&residual) <= control.tolerance {
        return Ok(());
    }
    let reason = if steps == control.most_steps { "used up its steps" } else { "got stuck" };
    Err(Fault::domain(format!(
        "the search for a root {reason} where the residual's norm is {}, above the tolerance of {}",
        show(norm(&residual)),
        show(control.tolerance)
    )))
}

/// The equations' linear approximation at the current point.
struct LinearModel<'a> {
    jacobian: &'a [f64],
    residual: Vec<f64>,
    /// The step to its root, unless it is singular.
    newton: Option<Vec<f64>>,
    /// The step to its smallest norm along the steepest descent.
    cauchy: Vec<f64>,
}

impl<'a> LinearModel<'a> {
    fn new(jacobian: &'a [f64], residual: &[f64]) -> Self {
        let n = residual.len();
        let mut newton = scaled(-1.0, residual);
        let mut factors = Lu::default();
        factors.factor(jacobian, n);
        factors.solve(&mut newton);
        let descent: Vec<f64> = jacobian.chunks(n).map(|column| -dot(column, residual)).collect();
        let length = (norm(&descent) / norm(&times(jacobian, &descent))).powi(2);
        let newton = Some(newton).filter(|step| norm(step).is_finite());
        Self { jacobian, residual: residual.to_vec(), newton, cauchy: scaled(length, &descent) }
    }

    /// The method's best step that is no longer than `radius`.
    fn step(&self, method: RootMethod, radius: f64) -> Vec<f64> {
        let clipped = |step: &[f64]| scaled((radius / norm(step)).min(1.0), step);
        match &self.newton {
            Some(newton) if method == RootMethod::Newton || norm(newton) <= radius => {
                clipped(newton)
            }
            Some(newton) if norm(&self.cauchy) < radius => {
                let (mut step, mut leg) = (self.cauchy.clone(), newton.clone());
                add_multiple(&mut leg, -1.0, &step);
                let (along, room) = (dot(&step, &leg), radius * radius - dot(&step, &step));
                let fraction = room / (along + (along * along + room * dot(&leg, &leg)).sqrt());
                add_multiple(&mut step, fraction, &leg);
                step
            }
            _ => clipped(&self.cauchy),
        }
    }

    /// How much a step lowered the residual, as a share of what the linear model predicted. NaN or
    /// negative for a step that did not lower it.
    fn share_of_promised_gain(&self, step: &[f64], reached: &[f64]) -> f64 {
        let mut promised = times(self.jacobian, step);
        add_multiple(&mut promised, 1.0, &self.residual);
        let before = norm(&self.residual);
        (before - norm(reached)) / (before - norm(&promised)).abs()
    }
}

fn scaled(factor: f64, x: &[f64]) -> Vec<f64> {
    x.iter().map(|x| factor * x).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The residual, followed by the Jacobian.
    struct Pair(fn(f64, f64) -> [f64; 6]);

    impl Equations for Pair {
        fn residual(&mut self, at: &[f64], residual: &mut [f64]) -> Result<(), Fault> {
            residual.copy_from_slice(&self.0(at[0], at[1])[..2]);
            Ok(())
        }

        fn jacobian(&mut self, at: &[f64], jacobian: &mut [f64]) -> Result<(), Fault> {
            jacobian.copy_from_slice(&self.0(at[0], at[1])[2..]);
            Ok(())
        }
    }

    fn root(mut pair: Pair, method: RootMethod, mut guess: [f64; 2]) -> Result<[f64; 2], Fault> {
        let control = RootControl { tolerance: 1e-6, most_steps: 200 };
        find_root(&mut pair, method, control, &mut guess).map(|()| guess)
    }

    #[test]
    fn both_methods_reach_roots_that_full_steps_would_miss() {
        for method in [RootMethod::Newton, RootMethod::Dogleg] {
            let valley = Pair(|x, y| [10.0 * (y - x * x), 1.0 - x, -20.0 * x, -1.0, 10.0, 0.0]);
            let [x, y] = root(valley, method, [-1.2, 1.0]).unwrap();
            assert!(largest([x - 1.0, y - 1.0]) < 1e-14);
            let flat = Pair(|x, y| [x.atan(), y.ln(), 1.0 / (1.0 + x * x), 0.0, 0.0, 1.0 / y]);
            let [x, y] = root(flat, method, [5.0, 30.0]).unwrap();
            assert!(largest([x, y - 1.0]) < 1e-14);
        }
    }

    #[test]
    fn equations_without_a_root_are_refused() {
        for method in [RootMethod::Newton, RootMethod::Dogleg] {
            let none = Pair(|x, y| [x * x + 1.0, y, 2.0 * x, 0.0, 0.0, 1.0]);
            assert!(root(none, method, [3.0, 0.0]).unwrap_err().message.contains("norm is 1,"));
        }
    }
}
