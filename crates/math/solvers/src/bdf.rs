//! Backward differentiation formulas of orders 1 to 5, for stiff equations and those of index 1.
//! The past is kept as backward differences on an even grid, which is rescaled when the step changes.

use stan_autodiff::Fault;
use stan_linalg::{Lu, add_multiple};

use crate::control::require_progress;
use crate::{StepControl, Trajectory, largest};

/// F(t, y, y') = 0. The states may be followed by blocks of sensitivities, each of their size.
pub trait Implicit {
    fn residual(
        &mut self,
        time: f64,
        state: &[f64],
        slope: &[f64],
        residual: &mut [f64],
    ) -> Result<(), Fault>;

    /// ∂F/∂y and then ∂F/∂y', for the first block alone.
    fn jacobians(
        &mut self,
        time: f64,
        state: &[f64],
        slope: &[f64],
        jacobians: &mut [f64],
    ) -> Result<(), Fault>;
}

pub struct ImplicitProblem<'a> {
    /// The size of a block.
    pub states: usize,
    pub start: f64,
    pub state: &'a [f64],
    pub slope: &'a [f64],
    /// Whether the initial sensitivities satisfy the equations. If not, they jump in the first
    /// steps.
    pub sensitivities_are_consistent: bool,
}

const HIGHEST_ORDER: usize = 5;
const HARMONIC: [f64; HIGHEST_ORDER + 1] = [0.0, 1.0, 1.5, 11.0 / 6.0, 25.0 / 12.0, 137.0 / 60.0];
const MOST_CORRECTIONS: usize = 5;
const STEPS_PER_JACOBIAN: u32 = 20;
/// After this many steps, a jump in the initial values no longer shows in the error estimate.
const SETTLING_STEPS: u32 = 2;

struct Stepper {
    states: usize,
    control: StepControl,
    start: f64,
    time: f64,
    step: f64,
    order: usize,
    /// Steps taken since the step or the order changed.
    even_steps: usize,
    differences: [Vec<f64>; HIGHEST_ORDER + 3],
    jacobians: Vec<f64>,
    /// How many steps ago the Jacobian was computed.
    jacobian_age: u32,
    /// The LU factors of the matrix in Newton's method.
    factors: Lu,
    /// How fast the corrections last shrank, or `None` if the factors are out of date.
    rate: Option<f64>,
    /// One over each component's tolerance.
    weights: Vec<f64>,
    state: Vec<f64>,
    slope: Vec<f64>,
    /// The new state less the predicted one.
    correction: Vec<f64>,
    residual: Vec<f64>,
}

/// Fills `solution` with the state at each of the sorted `times`, which lie after the start.
pub fn bdf(
    system: &mut impl Implicit,
    problem: &ImplicitProblem<'_>,
    times: &[f64],
    control: StepControl,
    solution: &mut [f64],
    mut trajectory: Option<&mut Trajectory>,
) -> Result<(), Fault> {
    let Some(&last) = times.last() else { return Ok(()) };
    let mut stepper = Stepper::new(problem, last, control);
    let width = problem.state.len();
    let mut unsettled = if problem.sensitivities_are_consistent { 0 } else { SETTLING_STEPS };
    for (&target, row) in times.iter().zip(solution.chunks_exact_mut(width)) {
        let mut steps = 0;
        while stepper.time < target {
            control.count_step(&mut steps, target)?;
            let from = stepper.time;
            stepper.advance(system, last, if unsettled > 0 { problem.states } else { width })?;
            if let Some(trajectory) = &mut trajectory {
                let span = [from, stepper.time];
                trajectory.add_step(span, width, |time, row| stepper.state_at(time, row))?;
            }
            if unsettled > 0 {
                // The higher differences still hold the jump, and must not choose the order.
                (unsettled, stepper.even_steps) = (unsettled - 1, 0);
            }
        }
        stepper.state_at(target, row);
    }
    Ok(())
}

/// The weight of each backward difference in the polynomial's value, `steps` after the newest point.
fn newton_basis(steps: f64) -> [f64; HIGHEST_ORDER + 1] {
    let mut weights = [1.0; HIGHEST_ORDER + 1];
    for k in 1..=HIGHEST_ORDER {
        weights[k] = weights[k - 1] * (steps + (k - 1) as f64) / k as f64;
    }
    weights
}

fn weighted_size(numbers: &[f64], weights: &[f64]) -> f64 {
    largest(numbers.iter().zip(weights).map(|(x, weight)| x * weight))
}

/// By how much the step may grow, where its error at this order was `error` times the tolerance.
fn growth(error: f64, order: usize) -> f64 {
    (4.0 * error).powf(-1.0 / (order + 1) as f64)
}

impl Stepper {
    fn new(problem: &ImplicitProblem<'_>, last: f64, control: StepControl) -> Stepper {
        let zeros = vec![0.0; problem.state.len()];
        let mut stepper = Stepper {
            states: problem.states,
            control,
            start: problem.start,
            time: problem.start,
            step: 0.0,
            order: 1,
            even_steps: 0,
            differences: std::array::from_fn(|_| zeros.clone()),
            jacobians: vec![0.0; 2 * problem.states * problem.states],
            jacobian_age: STEPS_PER_JACOBIAN,
            factors: Lu::default(),
            rate: None,
            weights: zeros.clone(),
            state: zeros.clone(),
            slope: zeros.clone(),
            correction: zeros.clone(),
            residual: zeros,
        };
        stepper.differences[0].copy_from_slice(problem.state);
        stepper.weigh();
        let cautious = 0.5 / weighted_size(problem.slope, &stepper.weights);
        let visible = 100.0 * f64::EPSILON * problem.start.abs();
        stepper.step = cautious.min(1e-6 * (last - problem.start)).max(visible);
        add_multiple(&mut stepper.differences[1], stepper.step, problem.slope);
        stepper
    }

    fn state_at(&self, time: f64, state: &mut [f64]) {
        let weights = newton_basis((time - self.time) / self.step);
        state.fill(0.0);
        for k in 0..=self.order {
            add_multiple(state, weights[k], &self.differences[k]);
        }
    }

    fn weigh(&mut self) {
        for (weight, y) in self.weights.iter_mut().zip(&self.differences[0]) {
            *weight = 1.0 / (self.control.absolute + self.control.relative * y.abs());
        }
    }

    /// Takes one step, no further than `last`, whose first `tested` components pass the error test.
    fn advance(
        &mut self,
        system: &mut impl Implicit,
        last: f64,
        tested: usize,
    ) -> Result<(), Fault> {
        self.weigh();
        if self.even_steps > self.order {
            self.choose_order_and_step(tested);
        }
        let mut failures = 0;
        self.time = loop {
            let end = (self.time + self.step).min(last);
            if end == last {
                self.rescale((last - self.time) / self.step);
            }
            require_progress(self.time, self.step).map_err(|mut fault| {
                if self.time == self.start {
                    fault.message += "; do the initial values satisfy the equations?";
                }
                fault
            })?;
            if !self.correct(system, end)? {
                if self.jacobian_age == 0 {
                    self.rescale(0.25);
                }
                self.jacobian_age = STEPS_PER_JACOBIAN;
                continue;
            }
            let error = self.error(&self.correction[..tested], self.order);
            if error <= 1.0 {
                break end;
            }
            let shrink = growth(error, self.order).max(0.1);
            failures += 1;
            if failures > 1 && self.order > 1 {
                self.order -= 1;
            }
            self.rescale(shrink);
        };

        for (i, &correction) in self.correction.iter().enumerate() {
            let differences = &mut self.differences;
            differences[self.order + 2][i] = correction - differences[self.order + 1][i];
            differences[self.order + 1][i] = correction;
            for k in (0..=self.order).rev() {
                differences[k][i] += differences[k + 1][i];
            }
        }
        self.even_steps += 1;
        self.jacobian_age += 1;
        Ok(())
    }

    /// The local error at `order` in tolerances, from the difference of the next order.
    fn error(&self, difference: &[f64], order: usize) -> f64 {
        weighted_size(difference, &self.weights) / (order + 1) as f64
    }

    fn choose_order_and_step(&mut self, tested: usize) {
        let orders = (self.order - 1).max(1)..=(self.order + 1).min(HIGHEST_ORDER);
        let (order, growth) = orders
            .map(|k| (k, growth(self.error(&self.differences[k + 1][..tested], k), k)))
            .fold((self.order, 0.0), |best, this| if this.1 > best.1 { this } else { best });
        // A small gain does not pay for a new factorisation.
        if !(0.9..1.3).contains(&growth) {
            self.order = order;
            self.rescale(growth.clamp(0.1, 10.0));
        }
    }

    /// Samples the same polynomial on a grid `factor` times as wide.
    fn rescale(&mut self, factor: f64) {
        let mut rows: [_; HIGHEST_ORDER + 1] =
            std::array::from_fn(|back| newton_basis(-(back as f64) * factor));
        for k in 1..=self.order {
            for back in 0..=self.order - k {
                rows[back] = std::array::from_fn(|j| rows[back][j] - rows[back + 1][j]);
            }
            let (new, higher) = self.differences.split_at_mut(k + 1);
            new[k].iter_mut().for_each(|x| *x *= factor.powi(k as i32));
            for j in k + 1..=self.order {
                add_multiple(&mut new[k], rows[0][j], &higher[j - k - 1]);
            }
        }
        self.step *= factor;
        self.even_steps = 0;
        self.rate = None;
    }

    /// Predicts the state at `end` and corrects it by Newton's method. Says whether that converged.
    fn correct(&mut self, system: &mut impl Implicit, end: f64) -> Result<bool, Fault> {
        let n = self.states;
        let slope_per_state = HARMONIC[self.order] / self.step;
        self.state.copy_from_slice(&self.differences[0]);
        self.slope.fill(0.0);
        self.correction.fill(0.0);
        for k in 1..=self.order {
            add_multiple(&mut self.state, 1.0, &self.differences[k]);
            add_multiple(&mut self.slope, HARMONIC[k] / self.step, &self.differences[k]);
        }
        if self.jacobian_age >= STEPS_PER_JACOBIAN {
            system.jacobians(end, &self.state[..n], &self.slope[..n], &mut self.jacobians)?;
            (self.jacobian_age, self.rate) = (0, None);
        }
        let rate = self.rate.get_or_insert_with(|| {
            let (by_state, by_slope) = self.jacobians.split_at(n * n);
            // A derivative that is not finite, as of a square root at 0, cannot guide Newton's
            // method. The residual still decides whether it has converged.
            let usable = |&x: &f64| if x.is_finite() { x } else { 0.0 };
            let mut matrix: Vec<f64> = by_state.iter().map(usable).collect();
            add_multiple(&mut matrix, slope_per_state, by_slope);
            self.factors.factor(&matrix, n);
            1.0
        });

        let mut previous = f64::INFINITY;
        for round in 0..MOST_CORRECTIONS {
            system.residual(end, &self.state, &self.slope, &mut self.residual)?;
            self.factors.solve(&mut self.residual);
            add_multiple(&mut self.state, -1.0, &self.residual);
            add_multiple(&mut self.correction, -1.0, &self.residual);
            add_multiple(&mut self.slope, -slope_per_state, &self.residual);
            let size = weighted_size(&self.residual, &self.weights);
            // The sensitivities follow the states one round late, so they may first grow.
            if size == f64::INFINITY || (round > 1 && size > previous) {
                break;
            }
            if round > 0 {
                *rate = (size / previous).max(0.3 * *rate);
            }
            if size * rate.min(1.0) <= 0.1 {
                return Ok(true);
            }
            previous = size;
        }
        Ok(false)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Robertson's kinetics, with the conservation of mass as the third equation.
    #[derive(Default)]
    struct Robertson {
        evaluations: usize,
    }

    impl Implicit for Robertson {
        fn residual(&mut self, _: f64, y: &[f64], dy: &[f64], f: &mut [f64]) -> Result<(), Fault> {
            self.evaluations += 1;
            let exchange = 0.04 * y[0] - 1e4 * y[1] * y[2];
            f[0] = dy[0] + exchange;
            f[1] = dy[1] - exchange + 3e7 * y[1] * y[1];
            f[2] = y[0] + y[1] + y[2] - 1.0;
            Ok(())
        }

        fn jacobians(&mut self, _: f64, y: &[f64], _: &[f64], j: &mut [f64]) -> Result<(), Fault> {
            let (b, c) = (1e4 * y[1], 1e4 * y[2]);
            j[..9].copy_from_slice(&[0.04, -0.04, 1.0, -c, c + 6e3 * b, 1.0, -b, b, 1.0]);
            j[9..].copy_from_slice(&[1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0]);
            Ok(())
        }
    }

    #[test]
    fn robertson_reaches_the_published_values_in_few_evaluations() {
        let problem = ImplicitProblem {
            states: 3,
            start: 0.0,
            state: &[1.0, 0.0, 0.0],
            slope: &[-0.04, 0.04, 0.0],
            sensitivities_are_consistent: true,
        };
        let control = StepControl { relative: 1e-9, absolute: 1e-14, most_steps: 10_000 };
        let (mut system, mut solution) = (Robertson::default(), [0.0; 6]);
        bdf(&mut system, &problem, &[40.0, 1e11], control, &mut solution, None).unwrap();
        assert!((solution[0] - 0.715_827_068_7).abs() < 1e-8, "{solution:?}");
        assert!((solution[1] - 9.185_534_764e-6).abs() < 1e-12, "{solution:?}");
        assert!((solution[3] - 2.083_340_149e-8).abs() < 1e-12, "{solution:?}");
        assert!(system.evaluations < 5000, "{}", system.evaluations);
    }
}
