//! Explicit Runge-Kutta pairs of orders 5 and 4. Steps are chosen by Stan's rule, so that the
//! results are Stan's even at loose tolerances.

use stan_autodiff::Fault;
use stan_linalg::add_multiple;

use crate::StepControl;
use crate::control::require_progress;

/// States are worked on in pairs, since every processor's vector registers hold two numbers.
pub type Pair = [f64; 2];

/// y' = f(t, y).
pub trait Explicit {
    /// Where the solver writes a state, and the slope that was last computed. An odd size is
    /// padded with a finite state whose slope is 0.
    fn buffers(&mut self) -> (&mut [Pair], &[Pair]);

    fn compute_slope(&mut self, time: f64) -> Result<(), Fault>;
}

/// Six stages, and a seventh at the new state that is also the next step's first.
pub struct Tableau {
    nodes: [f64; 6],
    rows: [&'static [f64]; 6],
    lower_order: [f64; 7],
    /// The weights of the stages at a fraction of the step. Without it, steps end on output times.
    interpolant: Option<fn(f64) -> [f64; 7]>,
}

pub static DORMAND_PRINCE: Tableau = Tableau {
    nodes: [0.2, 0.3, 0.8, 8.0 / 9.0, 1.0, 1.0],
    rows: [
        &[0.2],
        &[3.0 / 40.0, 9.0 / 40.0],
        &[44.0 / 45.0, -56.0 / 15.0, 32.0 / 9.0],
        &[19372.0 / 6561.0, -25360.0 / 2187.0, 64448.0 / 6561.0, -212.0 / 729.0],
        &[9017.0 / 3168.0, -355.0 / 33.0, 46732.0 / 5247.0, 49.0 / 176.0, -5103.0 / 18656.0],
        &DORMAND_PRINCE_WEIGHTS,
    ],
    lower_order: [
        5179.0 / 57600.0,
        0.0,
        7571.0 / 16695.0,
        393.0 / 640.0,
        -92097.0 / 339200.0,
        187.0 / 2100.0,
        1.0 / 40.0,
    ],
    interpolant: Some(dormand_prince_interpolant),
};

const DORMAND_PRINCE_WEIGHTS: [f64; 6] =
    [35.0 / 384.0, 0.0, 500.0 / 1113.0, 125.0 / 192.0, -2187.0 / 6784.0, 11.0 / 84.0];

pub static CASH_KARP: Tableau = Tableau {
    nodes: [0.2, 0.3, 0.6, 1.0, 0.875, 1.0],
    rows: [
        &[0.2],
        &[3.0 / 40.0, 9.0 / 40.0],
        &[0.3, -0.9, 1.2],
        &[-11.0 / 54.0, 2.5, -70.0 / 27.0, 35.0 / 27.0],
        &[1631.0 / 55296.0, 175.0 / 512.0, 575.0 / 13824.0, 44275.0 / 110592.0, 253.0 / 4096.0],
        &[37.0 / 378.0, 0.0, 250.0 / 621.0, 125.0 / 594.0, 0.0, 512.0 / 1771.0],
    ],
    lower_order: [
        2825.0 / 27648.0,
        0.0,
        18575.0 / 48384.0,
        13525.0 / 55296.0,
        277.0 / 14336.0,
        0.25,
        0.0,
    ],
    interpolant: None,
};

/// Hermite's cubic through both ends, plus Shampine's correction.
fn dormand_prince_interpolant(fraction: f64) -> [f64; 7] {
    const fn line(factor: f64, intercept: f64, slope: f64) -> [f64; 2] {
        [factor * intercept, -factor * slope]
    }
    const CORRECTIONS: [[f64; 2]; 7] = [
        line(-5.0 / 11282082432.0, 2558722523.0, 31403016.0),
        [0.0; 2],
        line(100.0 / 32700410799.0, 882725551.0, 15701508.0),
        line(-25.0 / 1880347072.0, 443332067.0, 31403016.0),
        line(32805.0 / 199316789632.0, 23143187.0, 3489224.0),
        line(-55.0 / 822651844.0, 29972135.0, 7076736.0),
        line(10.0 / 29380423.0, 7414447.0, 829305.0),
    ];
    let bump = fraction * (1.0 - fraction);
    let mut weights = [bump * bump; 7];
    for (weight, [a, b]) in weights.iter_mut().zip(&CORRECTIONS) {
        *weight *= a + b * fraction;
    }
    let rise = fraction * fraction * (3.0 - 2.0 * fraction);
    add_multiple(&mut weights[..6], rise, &DORMAND_PRINCE_WEIGHTS);
    weights[0] += bump * (1.0 - fraction);
    weights[6] -= bump * fraction;
    weights
}

const FIRST_STEP: f64 = 0.1;

/// Two components' values at the start of the step, and their slopes at each stage.
struct Components {
    state: Pair,
    slopes: [Pair; 7],
}

impl Components {
    /// `base` plus a weighted sum of the first `N` slopes.
    #[inline(always)]
    fn combine<const N: usize>(&self, mut base: Pair, weights: &[f64; N]) -> Pair {
        for k in 0..N {
            base[0] += weights[k] * self.slopes[k][0];
            base[1] += weights[k] * self.slopes[k][1];
        }
        base
    }
}

#[inline(always)]
fn scaled<const N: usize>(step: f64, weights: &[f64]) -> [f64; N] {
    let mut products = [step; N];
    for k in 0..N {
        products[k] *= weights[k];
    }
    products
}

impl Tableau {
    /// Starts from the system's state, and fills `solution` with the state at each of the sorted
    /// `times`, which lie after `start`.
    pub fn solve(
        &self,
        system: &mut impl Explicit,
        start: f64,
        times: &[f64],
        control: StepControl,
        solution: &mut [f64],
    ) -> Result<(), Fault> {
        let Some(&last) = times.last() else { return Ok(()) };
        let width = solution.len() / times.len();
        system.compute_slope(start)?;
        let (states, slopes) = system.buffers();
        let begin = |(&mut state, &slope)| Components { state, slopes: [slope; 7] };
        let all = &mut states.iter_mut().zip(slopes).map(begin).collect::<Vec<_>>()[..];

        let mut error_weights = self.lower_order;
        add_multiple(&mut error_weights, -1.0, self.rows[5]);
        let (mut time, mut wanted_step, mut steps, mut next) = (start, FIRST_STEP, 0, 0);
        while let Some(&target) = times.get(next) {
            let stop = if self.interpolant.is_some() { last } else { target };
            let (step, end) = match time + wanted_step {
                end if end < stop => (wanted_step, end),
                _ => (stop - time, stop),
            };
            require_progress(time, step)?;
            self.stage::<1>(system, time, step, all)?;
            self.stage::<2>(system, time, step, all)?;
            self.stage::<3>(system, time, step, all)?;
            self.stage::<4>(system, time, step, all)?;
            self.stage::<5>(system, time, step, all)?;
            self.stage::<6>(system, time, step, all)?;
            let (states, slopes) = system.buffers();
            let error = finish_step(all, slopes, step, &error_weights, control);
            if error > 1.0 {
                wanted_step = step * (0.9 / error.cbrt()).max(0.2);
                continue;
            }
            if error < 0.5 {
                wanted_step = wanted_step.max(step * (0.9 * error.powf(-0.2)).min(4.5));
            }

            control.count_step(&mut steps, target)?;
            while let Some(&output) = times.get(next).filter(|&&output| output <= end) {
                let row = &mut solution[next * width..][..width];
                match self.interpolant {
                    Some(weights) => {
                        interpolate(all, &scaled(step, &weights((output - time) / step)), row)
                    }
                    None => row.copy_from_slice(&states.as_flattened()[..width]),
                }
                (next, steps) = (next + 1, 0);
            }
            for (components, state) in all.iter_mut().zip(states) {
                (components.state, components.slopes[0]) = (*state, components.slopes[6]);
            }
            time = end;
        }
        Ok(())
    }

    /// Takes in the slope of the stage before, and computes that of stage `N`.
    #[inline(always)]
    fn stage<const N: usize>(
        &self,
        system: &mut impl Explicit,
        time: f64,
        step: f64,
        all: &mut [Components],
    ) -> Result<(), Fault> {
        let weights = scaled::<N>(step, self.rows[N - 1]);
        let (states, slopes) = system.buffers();
        for ((components, state), slope) in all.iter_mut().zip(states).zip(slopes) {
            if N > 1 {
                components.slopes[N - 1] = *slope;
            }
            *state = components.combine(components.state, &weights);
        }
        system.compute_slope(time + self.nodes[N - 1] * step)
    }
}

/// Takes in the last slopes, and returns the largest error as a multiple of its tolerance.
#[inline(always)]
fn finish_step(
    all: &mut [Components],
    slopes: &[Pair],
    step: f64,
    weights: &[f64; 7],
    control: StepControl,
) -> f64 {
    let weights = scaled::<7>(step, weights);
    let (mut largest, mut sums) = ([0.0; 2], [0.0; 2]);
    for (components, slope) in all.iter_mut().zip(slopes) {
        components.slopes[6] = *slope;
        let errors = components.combine([0.0; 2], &weights);
        for i in 0..2 {
            let size = components.state[i].abs() + step * components.slopes[0][i].abs();
            let error = errors[i].abs() / (control.absolute + control.relative * size);
            largest[i] = if error > largest[i] { error } else { largest[i] };
            sums[i] += error;
        }
    }
    if (sums[0] + sums[1]).is_nan() { f64::INFINITY } else { largest[0].max(largest[1]) }
}

fn interpolate(all: &[Components], weights: &[f64; 7], row: &mut [f64]) {
    let (pairs, odd) = row.as_chunks_mut();
    for (pair, components) in pairs.iter_mut().zip(all) {
        *pair = components.combine(components.state, weights);
    }
    if let ([odd], Some(components)) = (odd, all.last()) {
        *odd = components.combine(components.state, weights)[0];
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::largest;

    struct System(Pair, fn(f64, Pair) -> Pair, Pair);

    impl Explicit for System {
        fn buffers(&mut self) -> (&mut [Pair], &[Pair]) {
            (std::slice::from_mut(&mut self.0), std::slice::from_ref(&self.2))
        }

        fn compute_slope(&mut self, time: f64) -> Result<(), Fault> {
            self.2 = self.1(time, self.0);
            Ok(())
        }
    }

    const CONTROL: StepControl = StepControl { relative: 1e-10, absolute: 1e-10, most_steps: 9999 };

    #[test]
    fn both_pairs_follow_a_chirp_between_steps_and_at_repeated_times() {
        let times = [1e-9, 0.013, 0.7, 0.7, 2.9, 4.0];
        for tableau in [&DORMAND_PRINCE, &CASH_KARP] {
            let mut chirp = System([0.0, 1.0], |t, [s, c]| [2.0 * t * c, -2.0 * t * s], [0.0; 2]);
            let mut solution = [0.0; 12];
            tableau.solve(&mut chirp, 0.0, &times, CONTROL, &mut solution).unwrap();
            for (t, row) in times.iter().zip(solution.chunks(2)) {
                assert!(largest([row[0] - (t * t).sin(), row[1] - (t * t).cos()]) < 1e-8, "{t}");
            }
        }
    }

    #[test]
    fn a_blow_up_and_a_spent_budget_are_named() {
        let failure = |end, most_steps| {
            let mut system = System([1.0, 0.0], |_, [y, _]| [y * y, 0.0], [0.0; 2]);
            let control = StepControl { most_steps, ..CONTROL };
            DORMAND_PRINCE.solve(&mut system, 0.0, &[end], control, &mut [0.0; 2]).unwrap_err()
        };
        assert!(failure(2.0, 99999).message.contains("cannot get past time 1"));
        assert!(failure(0.9, 3).message.contains("limit of 3 steps"));
    }
}
