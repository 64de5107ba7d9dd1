//! A user's function, or something derived from it, as a routine on plain numbers.

use std::ops::Range;
use std::sync::Arc;

use stan_autodiff::{Backward, Fault, FaultKind, Graph, Real, jacobian, symbolic_gradient};
use stan_linalg::dot;

pub type Map = Arc<dyn Fn(&[Real]) -> Result<Vec<Real>, Fault> + Send + Sync>;

pub struct Formula {
    map: Map,
}

impl Formula {
    pub fn new(map: Map) -> Formula {
        Formula { map }
    }

    /// The results of `map`, followed by their derivatives by each of the `variables` in turn.
    pub fn with_jacobian(map: &Map, variables: Range<usize>) -> Formula {
        let map = map.clone();
        Formula::new(Arc::new(move |point| {
            let (mut results, gradients) = linearize(&map, point)?;
            for variable in variables.clone() {
                results.extend(gradients.iter().skip(variable).step_by(point.len()));
            }
            Ok(results)
        }))
    }

    pub fn run(&self, inputs: &[f64], outputs: &mut [f64]) -> Result<(), Fault> {
        // A graph of its own hides from nested solvers that an outer one is being traced.
        let results = Graph::tape().record(|| (self.map)(&constants(inputs)))?;
        outputs.iter_mut().zip(results).for_each(|(output, result)| *output = result.current());
        Ok(())
    }
}

pub fn constants(numbers: &[f64]) -> Vec<Real> {
    numbers.iter().map(|&x| x.into()).collect()
}

/// The numbers, if none is recorded.
pub fn as_constants(numbers: &[Real]) -> Option<Vec<f64>> {
    numbers.iter().map(|x| x.as_constant()).collect()
}

/// The results of `map` and their gradients, one after another: as numbers at a constant point, and
/// as formulas at a recorded one.
pub fn linearize(map: &Map, point: &[Real]) -> Result<(Vec<Real>, Vec<Real>), Fault> {
    if let Some(point) = as_constants(point) {
        let (results, gradients) = jacobian(&point, |point| map(point))?;
        return Ok((constants(&results), constants(&gradients)));
    }
    let results = map(point)?;
    let mut gradients = Vec::with_capacity(results.len() * point.len());
    for &result in &results {
        gradients.extend(symbolic_gradient(&[(result, Real::ONE)], point).ok_or_else(opaque)?);
    }
    Ok((results, gradients))
}

/// Ends an attempt to compile.
pub fn opaque() -> Fault {
    Fault::new(FaultKind::OffTrace, "the function has no formula for its derivatives")
}

/// The pullback of a kernel that left, in its memory, its results' derivatives by each input in turn.
pub fn pull_back_jacobian(call: Backward<'_>) {
    let columns = call.memory.numbers.chunks_exact(call.outputs.len());
    for (adjoint, column) in call.input_adjoints.iter_mut().zip(columns) {
        *adjoint = dot(column, call.output_adjoints);
    }
}
