//! The Adams-Bashforth-Moulton formulas of orders 1 to 12, for equations that are not stiff.
//! The past is kept as divided differences of the slope, so a step of any length is exact for them.

use stan_autodiff::Fault;
use stan_linalg::add_multiple;

use crate::control::require_progress;
use crate::{StepControl, Trajectory, largest};

const HIGHEST_ORDER: usize = 12;
/// One more than the highest formula uses, for the error of the order above.
const KEPT: usize = HIGHEST_ORDER + 2;

struct Stepper {
    control: StepControl,
    step: f64,
    order: usize,
    state: Vec<f64>,
    /// The latest first, as many as there are differences.
    times: Vec<f64>,
    differences: Vec<Vec<f64>>,
    /// Those that the step being tried would give.
    trial: Vec<Vec<f64>>,
    trial_state: Vec<f64>,
}

/// Fills `solution` with the state at each of the sorted `times`, which lie after the start.
/// `slope` is given a time and a state.
pub fn adams(
    mut slope: impl FnMut(f64, &[f64], &mut [f64]) -> Result<(), Fault>,
    (start, state): (f64, &[f64]),
    times: &[f64],
    control: StepControl,
    solution: &mut [f64],
    mut trajectory: Option<&mut Trajectory>,
) -> Result<(), Fault> {
    let Some(&last) = times.last() else { return Ok(()) };
    let zeros = vec![vec![0.0; state.len()]; KEPT];
    let mut stepper = Stepper {
        control,
        step: (1e-6 * (last - start)).max(100.0 * f64::EPSILON * start.abs()),
        order: 1,
        state: state.to_vec(),
        times: vec![start],
        differences: zeros.clone(),
        trial: zeros,
        trial_state: state.to_vec(),
    };
    slope(start, state, &mut stepper.differences[0])?;
    for (&target, row) in times.iter().zip(solution.chunks_exact_mut(state.len())) {
        let mut steps = 0;
        while stepper.times[0] < target {
            control.count_step(&mut steps, target)?;
            stepper.advance(&mut slope, last)?;
            if let Some(trajectory) = &mut trajectory {
                let span = [stepper.times[1], stepper.times[0]];
                trajectory.add_step(span, row.len(), |time, row| stepper.state_at(time, row))?;
            }
        }
        stepper.state_at(target, row);
    }
    Ok(())
}

impl Stepper {
    /// The integrals of Newton's first `count` basis polynomials, from the latest time to `end`.
    fn integrals(&self, end: f64, count: usize) -> [f64; KEPT] {
        let length = end - self.times[0];
        // Each is of the basis polynomial times a power of the share of the way that is left.
        let mut moments: [f64; KEPT] = std::array::from_fn(|power| length / (power + 1) as f64);
        let mut integrals = moments;
        for k in 1..count {
            for power in 0..count - k {
                moments[power] =
                    (end - self.times[k - 1]) * moments[power] - length * moments[power + 1];
            }
            integrals[k] = moments[0];
        }
        integrals
    }

    fn state_at(&self, time: f64, state: &mut [f64]) {
        let count = self.times.len().min(self.order + 1);
        state.copy_from_slice(&self.state);
        for (integral, difference) in
            self.integrals(time, count).iter().zip(&self.differences[..count])
        {
            add_multiple(state, *integral, difference);
        }
    }

    /// Fills the trial's differences up to the `highest`, from its slope.
    fn extend_differences(&mut self, end: f64, highest: usize) {
        for k in 0..highest {
            let (lower, higher) = self.trial.split_at_mut(k + 1);
            let scale = 1.0 / (end - self.times[k]);
            for ((new, lower), old) in higher[0].iter_mut().zip(&lower[k]).zip(&self.differences[k])
            {
                *new = (lower - old) * scale;
            }
        }
    }

    /// The local error of an order, in tolerances.
    fn error(&self, order: usize, end: f64, integrals: &[f64; KEPT]) -> f64 {
        let StepControl { relative, absolute, .. } = self.control;
        let factor = integrals[order] - (end - self.times[order - 1]) * integrals[order - 1];
        let parts = self.trial[order].iter().zip(&self.state);
        largest(parts.map(|(difference, y)| factor * difference / (absolute + relative * y.abs())))
    }

    /// Predicts, evaluates, corrects and evaluates again, no further than `last`.
    fn advance(
        &mut self,
        slope: &mut impl FnMut(f64, &[f64], &mut [f64]) -> Result<(), Fault>,
        last: f64,
    ) -> Result<(), Fault> {
        let growth = |error: f64, order: usize| (8.0 * error).powf(-1.0 / (order + 1) as f64);
        let (time, mut failures) = (self.times[0], 0);
        let (end, integrals, highest) = loop {
            require_progress(time, self.step)?;
            let (end, order) = ((time + self.step).min(last), self.order);
            let highest = self.times.len().min(order + 1);
            let integrals = self.integrals(end, highest + 1);
            self.trial_state.copy_from_slice(&self.state);
            for k in 0..order {
                add_multiple(&mut self.trial_state, integrals[k], &self.differences[k]);
            }
            slope(end, &self.trial_state, &mut self.trial[0])?;
            self.extend_differences(end, order);
            let mut error = self.error(order, end, &integrals);
            if error <= 1.0 {
                add_multiple(&mut self.trial_state, integrals[order], &self.trial[order]);
                slope(end, &self.trial_state, &mut self.trial[0])?;
                self.extend_differences(end, highest);
                error = self.error(order, end, &integrals);
            }
            if error <= 1.0 {
                break (end, integrals, highest);
            }
            // At a kink or a jump in the slope, the past says nothing.
            failures += 1;
            self.order = if failures > 2 { 1 } else { (order + 1 - failures).max(1) };
            self.step = (end - time) * growth(error, order).clamp(0.1, 0.5);
        };

        let orders = (self.order - 1).max(1)..=highest.min(HIGHEST_ORDER);
        let growths =
            orders.map(|order| (order, growth(self.error(order, end, &integrals), order)));
        let (order, growth) =
            growths.fold((1, 0.0), |best, it| if it.1 > best.1 { it } else { best });
        let most_growth = if failures > 0 { 1.0 } else { 2.0 };
        (self.order, self.step) = (order, (end - time) * growth.clamp(0.5, most_growth));
        self.times.insert(0, end);
        self.times.truncate(highest + 1);
        std::mem::swap(&mut self.differences, &mut self.trial);
        std::mem::swap(&mut self.state, &mut self.trial_state);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CONTROL: StepControl = StepControl { relative: 1e-10, absolute: 1e-10, most_steps: 9999 };

    #[test]
    fn an_oscillator_is_followed_at_all_times_in_few_evaluations() {
        let (mut evaluations, mut solution, mut trajectory) = (0, [0.0; 6], Trajectory::default());
        let swing = |_, y: &[f64], slope: &mut [f64]| {
            evaluations += 1;
            slope.copy_from_slice(&[y[1], -y[0]]);
            Ok(())
        };
        let times = [0.3, 0.3 + 1e-13, 20.0];
        adams(swing, (0.0, &[0.0, 1.0]), &times, CONTROL, &mut solution, Some(&mut trajectory))
            .unwrap();
        for (time, state) in times.iter().zip(solution.chunks(2)) {
            assert!((state[0] - time.sin()).abs() < 1e-8, "{state:?} at {time}");
        }
        for time in (0..=200).map(|tenths| f64::from(tenths) / 10.0) {
            let mut state = [0.0; 2];
            trajectory.state_at(time, &mut state);
            assert!((state[1] - time.cos()).abs() < 1e-8, "{state:?} at {time}");
        }
        assert!(evaluations < 600, "{evaluations}");
    }

    #[test]
    fn a_jump_in_the_slope_is_crossed() {
        let dose = |time: f64, y: &[f64], slope: &mut [f64]| {
            slope[0] = f64::from(time > 1.0) - y[0];
            Ok(())
        };
        let mut solution = [0.0];
        adams(dose, (0.0, &[1.0]), &[3.0], CONTROL, &mut solution, None).unwrap();
        let wanted = 1.0 + f64::exp(-3.0) - f64::exp(-2.0);
        assert!((solution[0] - wanted).abs() < 1e-7, "{solution:?}, not {wanted}");
    }
}
