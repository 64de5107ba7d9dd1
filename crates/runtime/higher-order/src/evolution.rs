//! The kernel that solves a differential equation together with its forward sensitivities.

use std::sync::Arc;

use stan_autodiff::{Backward, Fault, Forward, Kernel, Real};
use stan_linalg::dot;
use stan_solvers::{
    Explicit, Implicit, ImplicitProblem, Pair, StepControl, Tableau, Trajectory, adams, bdf,
};

use crate::formula::{Caller, Formula, Map, linearize};

#[derive(Clone, Copy)]
pub enum Method {
    RungeKutta(&'static Tableau),
    Adams,
    Bdf,
    /// The function is a residual, which also takes the slope.
    Residual,
}

/// The function's *point* is the state, the slope if it is a residual, the time and the parameters.
/// The kernel's inputs are the initial point and then the output times.
pub struct Evolution {
    method: Method,
    control: StepControl,
    pub states: usize,
    /// Where the time stands in the function's point, and where the point ends.
    time: usize,
    pub end: usize,
    /// The inputs that get a block of sensitivities.
    columns: Vec<usize>,
    pub plain: Formula,
    /// Takes and gives each vector followed by its sensitivities.
    coupled: Formula,
    jacobian: Formula,
}

impl Evolution {
    pub fn new(
        method: Method,
        control: StepControl,
        map: Map,
        states: usize,
        point: &[Real],
    ) -> Self {
        let time = if matches!(method, Method::Residual) { 2 * states } else { states };
        // The equations determine the initial slope, and a residual's times are data.
        let matters = |input: usize| time == states || !(states..=time).contains(&input);
        let columns: Vec<usize> = (0..point.len())
            .filter(|&input| !point[input].is_constant() && matters(input))
            .collect();
        Evolution {
            method,
            control,
            states,
            time,
            end: point.len(),
            coupled: Formula::new(couple(map.clone(), states, time, columns.clone())),
            jacobian: Formula::with_jacobian(&map, 0..time),
            plain: Formula::new(map),
            columns,
        }
    }

    /// Only the multistep methods keep a trajectory.
    pub fn solve(
        &self,
        inputs: &[f64],
        columns: &[usize],
        solution: &mut [f64],
        trajectory: Option<&mut Trajectory>,
    ) -> Result<(), Fault> {
        let (n, (point, times)) = (self.states, inputs.split_at(self.end));
        let (mut system, start) = (self.system(point, columns)?, point[self.time]);
        if let Method::RungeKutta(tableau) = self.method {
            return tableau.solve(&mut system, start, times, self.control, solution);
        }
        let (state, mut slope) = (system.state().to_vec(), vec![0.0; system.width]);
        match self.method {
            Method::Adams => {
                let slope = |time, state: &[f64], slope: &mut [f64]| {
                    system.state().copy_from_slice(state);
                    system.slope(time, slope)
                };
                return adams(slope, (start, &state), times, self.control, solution, trajectory);
            }
            Method::Residual => slope[..n].copy_from_slice(&point[n..self.time]),
            _ => system.slope(start, &mut slope)?,
        }
        let problem = ImplicitProblem {
            states: n,
            start,
            state: &state,
            slope: &slope,
            sensitivities_are_consistent: self.time == n,
        };
        bdf(&mut system, &problem, times, self.control, solution, trajectory)
    }

    /// The initial point, with a block of sensitivities for each of the `columns`.
    fn system(&self, point: &[f64], columns: &[usize]) -> Result<System<'_>, Fault> {
        let n = self.states;
        let width = n * (1 + columns.len());
        let mut inputs = Vec::with_capacity(3 * width + point.len());
        for vector in point[..self.time].chunks_exact(n) {
            inputs.extend_from_slice(vector);
            inputs.resize(inputs.len() + width - n, 0.0);
        }
        for (&input, block) in columns.iter().zip(inputs[n..].chunks_exact_mut(n)) {
            if input < n {
                block[input] = 1.0;
            } else if input == self.time {
                // The solution's derivative by the initial time starts as minus the initial slope.
                self.plain.run(point, block)?;
                block.iter_mut().for_each(|x| *x = -*x);
            }
        }
        let time = inputs.len();
        inputs.extend_from_slice(&point[self.time..]);
        let formula = if columns.is_empty() { &self.plain } else { &self.coupled };
        Ok(System {
            evolution: self,
            caller: formula.caller(inputs, width.next_multiple_of(2)),
            width,
            time,
        })
    }
}

/// Extends `map` by the chain rule, to blocks of sensitivities by the inputs in `columns`.
fn couple(map: Map, states: usize, time: usize, columns: Vec<usize>) -> Map {
    let width = states * (1 + columns.len());
    Arc::new(move |inputs| {
        let (vectors, rest) = inputs.split_at(time / states * width);
        let values = vectors.chunks_exact(width).flat_map(|all| &all[..states]);
        let point: Vec<Real> = values.chain(rest).copied().collect();
        let (mut results, gradients) = linearize(&map, &point)?;
        results.resize(width, Real::ZERO);
        for (row, gradient) in gradients.chunks_exact(point.len()).enumerate() {
            // Most derivatives of a large system are 0, and are skipped.
            let links: Vec<(usize, Real)> = (0..time)
                .filter(|&j| gradient[j] != Real::ZERO)
                .map(|j| (j / states * width + j % states, gradient[j]))
                .collect();
            for (block, &input) in (states..).step_by(states).zip(&columns) {
                let direct = Some(gradient[input]).filter(|&x| input > time && x != Real::ZERO);
                let terms = links.iter().map(|&(place, slope)| slope * vectors[block + place]);
                results[block + row] =
                    terms.chain(direct).reduce(|sum, term| sum + term).unwrap_or_default();
            }
        }
        Ok(results)
    })
}

impl Kernel for Evolution {
    fn nanoseconds_each(&self) -> f64 {
        let each = match self.method {
            Method::RungeKutta(_) => 30.0,
            Method::Adams => 200.0,
            Method::Bdf | Method::Residual => 600.0,
        };
        each * (1 + self.columns.len()) as f64
    }

    /// Keeps the solution with its sensitivities, and then the slope at each time if times vary.
    fn forward(&self, call: Forward<'_>) -> Result<(), Fault> {
        let n = self.states;
        let (point, times) = call.inputs.split_at(self.end);
        let columns = if call.active.contains(&true) { &self.columns[..] } else { &[] };
        let width = n * (1 + columns.len());
        let times_vary = call.active[self.end..].contains(&true) && self.time == n;
        call.memory.numbers.resize(times.len() * (width + if times_vary { n } else { 0 }), 0.0);
        let (solution, slopes) = call.memory.numbers.split_at_mut(times.len() * width);

        self.solve(call.inputs, columns, solution, None)?;
        for (output, row) in call.outputs.chunks_exact_mut(n).zip(solution.chunks_exact(width)) {
            output.iter_mut().zip(row).for_each(|(output, y)| *output = *y);
        }
        for (k, slope) in slopes.chunks_exact_mut(n).enumerate() {
            let point = [&call.outputs[k * n..][..n], &[times[k]], &point[n + 1..]].concat();
            self.plain.run(&point, slope)?;
        }
        Ok(())
    }

    fn backward(&self, call: Backward<'_>) {
        let n = self.states;
        let width = n * (1 + self.columns.len());
        let (solution, slopes) = call.memory.numbers.split_at(call.outputs.len() / n * width);
        let adjoints = call.output_adjoints.chunks_exact(n);
        for (row, adjoint) in solution.chunks_exact(width).zip(adjoints.clone()) {
            for (&input, block) in self.columns.iter().zip(row[n..].chunks_exact(n)) {
                call.input_adjoints[input] += dot(block, adjoint);
            }
        }
        for (k, (slope, adjoint)) in slopes.chunks_exact(n).zip(adjoints).enumerate() {
            call.input_adjoints[self.end + k] = dot(slope, adjoint);
        }
    }
}

/// One solve's view of the equations.
struct System<'a> {
    evolution: &'a Evolution,
    caller: Caller<'a>,
    width: usize,
    /// Where the time stands among the inputs.
    time: usize,
}

impl System<'_> {
    fn state(&mut self) -> &mut [f64] {
        &mut self.caller.numbers[..self.width]
    }

    fn slope(&mut self, time: f64, slope: &mut [f64]) -> Result<(), Fault> {
        self.caller.numbers[self.time] = time;
        self.caller.call(slope)
    }
}

/// The time, which follows the state and is set last, is the padding for an odd size.
impl Explicit for System<'_> {
    #[inline(always)]
    fn buffers(&mut self) -> (&mut [Pair], &[Pair]) {
        let (inputs, results) = self.caller.numbers.split_at_mut(self.caller.inputs);
        (inputs[..results.len()].as_chunks_mut().0, results.as_chunks().0)
    }

    #[inline(always)]
    fn compute_slope(&mut self, time: f64) -> Result<(), Fault> {
        self.caller.numbers[self.time] = time;
        self.caller.call_in_place()
    }
}

/// An ordinary equation has the residual f(t, y) - y'.
impl Implicit for System<'_> {
    fn residual(
        &mut self,
        time: f64,
        state: &[f64],
        slope: &[f64],
        residual: &mut [f64],
    ) -> Result<(), Fault> {
        self.state().copy_from_slice(state);
        if let Method::Residual = self.evolution.method {
            self.caller.numbers[self.width..self.time].copy_from_slice(slope);
            return self.slope(time, residual);
        }
        self.slope(time, residual)?;
        stan_linalg::add_multiple(residual, -1.0, slope);
        Ok(())
    }

    fn jacobians(
        &mut self,
        time: f64,
        state: &[f64],
        slope: &[f64],
        jacobians: &mut [f64],
    ) -> Result<(), Fault> {
        let Evolution { states: n, time: variables, end, jacobian, .. } = self.evolution;
        let parameters = &self.caller.numbers[self.time..][1..end - variables];
        let point = [state, &slope[..variables - n], &[time], parameters];
        let mut results = vec![0.0; n + 2 * n * n];
        results[n + n * n..].iter_mut().step_by(n + 1).for_each(|diagonal| *diagonal = -1.0);
        jacobian.run(&point.concat(), &mut results[..n + n * variables])?;
        jacobians.copy_from_slice(&results[*n..]);
        Ok(())
    }
}
