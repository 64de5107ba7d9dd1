//! The kernel that differentiates a differential equation by solving its adjoint backwards, at a
//! cost that grows with the states plus the parameters.

use std::sync::Arc;

use stan_autodiff::{
    Backward, Fault, Forward, Kernel, Real, symbolic_gradient, value_and_gradient,
};
use stan_linalg::{add_multiple, dot};
use stan_solvers::{Implicit, ImplicitProblem, StepControl, Trajectory, adams, bdf};

use crate::evolution::Evolution;
use crate::formula::{Caller, Formula, Map, as_constants, constants, opaque};

#[derive(Clone, Copy)]
pub struct BackwardPass {
    pub is_stiff: bool,
    pub control: StepControl,
    /// For the integral that gives the parameters' derivatives.
    pub quadrature: StepControl,
}

/// It has the inputs of its [`Evolution`].
pub struct Adjoint {
    evolution: Evolution,
    pass: BackwardPass,
    /// Takes the function's point and the adjoint state, and gives their product's gradient by the point.
    product: Formula,
}

impl Adjoint {
    pub fn new(evolution: Evolution, pass: BackwardPass, map: Map) -> Adjoint {
        let states = evolution.states;
        let product: Map = Arc::new(move |inputs| {
            let (point, weights) = inputs.split_at(inputs.len() - states);
            if let Some(point) = as_constants(point) {
                let weighted = |point: &[Real]| Ok(Real::dot(&map(point)?, weights));
                return Ok(constants(&value_and_gradient(&point, weighted)?.1));
            }
            let seeds = Vec::from_iter(map(point)?.into_iter().zip(weights.iter().copied()));
            symbolic_gradient(&seeds, point).ok_or_else(opaque)
        });
        Adjoint { evolution, pass, product: Formula::new(product) }
    }

    fn pull_back(&self, call: &mut Backward<'_>) -> Result<(), Fault> {
        let Evolution { states: n, end, .. } = self.evolution;
        let (point, times) = call.inputs.split_at(end);
        let mut system = Reversed {
            adjoint: self,
            states: call.memory.kept(),
            caller: self.product.caller([point, &vec![0.0; n]].concat(), end),
        };
        let (mut weights, mut slope) = (vec![0.0; n], vec![0.0; n]);
        for k in (0..times.len()).rev() {
            let (state, seeds) = (&call.outputs[k * n..][..n], &call.output_adjoints[k * n..][..n]);
            add_multiple(&mut weights, 1.0, seeds);
            if call.active[end + k] {
                self.evolution
                    .plain
                    .run(&[state, &[times[k]], &point[n + 1..]].concat(), &mut slope)?;
                call.input_adjoints[end + k] = dot(&slope, seeds);
            }
            let earlier = k.checked_sub(1).map_or(point[n], |previous| times[previous]);
            if earlier < times[k] {
                let by_parameters = &mut call.input_adjoints[n + 1..end];
                system.cross([-times[k], -earlier], &mut weights, by_parameters)?;
            }
        }
        self.evolution.plain.run(point, &mut slope)?;
        call.input_adjoints[n] = -dot(&slope, &weights);
        call.input_adjoints[..n].copy_from_slice(&weights);
        Ok(())
    }
}

impl Kernel for Adjoint {
    fn nanoseconds_each(&self) -> f64 {
        5e3
    }

    fn forward(&self, call: Forward<'_>) -> Result<(), Fault> {
        let trajectory: &mut Trajectory = call.memory.kept();
        trajectory.clear();
        let trajectory = call.active.contains(&true).then_some(trajectory);
        self.evolution.solve(call.inputs, &[], call.outputs, trajectory)
    }

    /// A gradient that is NaN rejects the point.
    fn backward(&self, mut call: Backward<'_>) {
        if self.pull_back(&mut call).is_err() {
            call.input_adjoints.fill(f64::NAN);
        }
    }
}

/// The adjoint equation, in the negative of time so that solvers run forwards.
struct Reversed<'a> {
    adjoint: &'a Adjoint,
    states: &'a Trajectory,
    caller: Caller<'a>,
}

impl Reversed<'_> {
    /// The gradient by the function's point, of the slope times these weights.
    fn product(&mut self, reversed_time: f64, weights: &[f64]) -> Result<&[f64], Fault> {
        let (n, inputs) = (weights.len(), self.caller.inputs);
        self.states.state_at(-reversed_time, &mut self.caller.numbers[..n]);
        self.caller.numbers[n] = -reversed_time;
        self.caller.numbers[inputs - n..inputs].copy_from_slice(weights);
        self.caller.call_in_place()?;
        Ok(&self.caller.numbers[inputs..])
    }

    /// Carries the weights across the span between two outputs, and adds to the parameters' derivatives.
    fn cross(
        &mut self,
        [start, end]: [f64; 2],
        weights: &mut [f64],
        by_parameters: &mut [f64],
    ) -> Result<(), Fault> {
        let BackwardPass { is_stiff, control, quadrature } = self.adjoint.pass;
        let (n, initial, mut path) = (weights.len(), weights.to_vec(), Trajectory::default());
        if is_stiff {
            let slope = self.product(start, &initial)?[..n].to_vec();
            let problem = ImplicitProblem {
                states: n,
                start,
                state: &initial,
                slope: &slope,
                sensitivities_are_consistent: true,
            };
            bdf(self, &problem, &[end], control, weights, Some(&mut path))?;
        } else {
            let slope = |time, weights: &[f64], slope: &mut [f64]| {
                self.product(time, weights).map(|product| slope.copy_from_slice(&product[..n]))
            };
            adams(slope, (start, &initial), &[end], control, weights, Some(&mut path))?;
        }
        if by_parameters.is_empty() {
            return Ok(());
        }
        let (so_far, mut between) = (by_parameters.to_vec(), initial);
        let integrand = |time, _: &[f64], slope: &mut [f64]| {
            path.state_at(time, &mut between);
            self.product(time, &between).map(|product| slope.copy_from_slice(&product[n + 1..]))
        };
        adams(integrand, (start, &so_far), &[end], quadrature, by_parameters, None)
    }
}

impl Implicit for Reversed<'_> {
    fn residual(
        &mut self,
        time: f64,
        weights: &[f64],
        slope: &[f64],
        residual: &mut [f64],
    ) -> Result<(), Fault> {
        residual.copy_from_slice(&self.product(time, weights)?[..weights.len()]);
        add_multiple(residual, -1.0, slope);
        Ok(())
    }

    /// The equation is linear, so its Jacobian's columns are its slopes at unit weights.
    fn jacobians(
        &mut self,
        time: f64,
        weights: &[f64],
        _: &[f64],
        jacobians: &mut [f64],
    ) -> Result<(), Fault> {
        let n = weights.len();
        let (by_weights, by_slope) = jacobians.split_at_mut(n * n);
        by_slope.iter_mut().step_by(n + 1).for_each(|diagonal| *diagonal = -1.0);
        for (k, column) in by_weights.chunks_exact_mut(n).enumerate() {
            let unit = Vec::from_iter((0..n).map(|row| f64::from(row == k)));
            column.copy_from_slice(&self.product(time, &unit)?[..n]);
        }
        Ok(())
    }
}
