//! A user's function, or something derived from it, as a routine on plain numbers.

use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, OnceLock};

use stan_autodiff::{
    Backward, Fault, FaultKind, Graph, Real, is_tracing, jacobian, symbolic_gradient,
};
use stan_linalg::dot;
use stan_plan::Routine;

pub type Map = Arc<dyn Fn(&[Real]) -> Result<Vec<Real>, Fault> + Send + Sync>;

/// How many calls are interpreted before compiling, which takes about as long as they do.
const PATIENCE: u32 = 100;
/// Only the interpreter notices that a run was cancelled, so it gets a turn this often.
const CALLS_PER_POLL: u32 = 1 << 16;

pub struct Formula {
    map: Map,
    /// Set once compiling has been tried, to `None` if that failed.
    routine: OnceLock<Option<Routine>>,
    /// How many more evaluations are interpreted. In a plan none are, so that no chain's
    /// rounding depends on how far the others have come.
    patience: AtomicU32,
}

impl Formula {
    pub fn new(map: Map) -> Formula {
        let patience = AtomicU32::new(if is_tracing() { 0 } else { PATIENCE });
        Formula { map, routine: OnceLock::new(), patience }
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

    /// Prepares calls that start with the given inputs and give `results` numbers.
    pub fn caller(&self, mut inputs: Vec<f64>, results: usize) -> Caller<'_> {
        let count = inputs.len();
        inputs.resize(count + results, 0.0);
        Caller { formula: self, numbers: inputs, inputs: count, calls: 0 }
    }

    pub fn run(&self, inputs: &[f64], results: &mut [f64]) -> Result<(), Fault> {
        self.caller(inputs.to_vec(), results.len()).call(results)
    }
}

pub struct Caller<'a> {
    formula: &'a Formula,
    /// The inputs, which may be changed between calls, followed by room for the results.
    pub numbers: Vec<f64>,
    pub inputs: usize,
    calls: u32,
}

impl Caller<'_> {
    pub fn call(&mut self, results: &mut [f64]) -> Result<(), Fault> {
        self.call_in_place()?;
        results.copy_from_slice(&self.numbers[self.inputs..][..results.len()]);
        Ok(())
    }

    #[inline(always)]
    pub fn call_in_place(&mut self) -> Result<(), Fault> {
        self.calls = (self.calls + 1) % CALLS_PER_POLL;
        match self.formula.routine.get() {
            Some(Some(routine)) if self.calls != 0 && routine.run(&mut self.numbers) => Ok(()),
            _ => self.interpret(),
        }
    }

    /// Also compiles the map when that is due, since it needs a point where the map succeeds.
    #[inline(never)]
    fn interpret(&mut self) -> Result<(), Fault> {
        let Formula { map, routine, patience } = self.formula;
        let inputs = &self.numbers[..self.inputs];
        // A graph of its own hides from nested solvers that an outer one is being traced.
        let results = Graph::tape().record(|| map(&constants(inputs)))?;
        let is_due = patience
            .fetch_update(Ordering::Relaxed, Ordering::Relaxed, |left| left.checked_sub(1))
            .is_err();
        let compile = || Routine::compile(inputs, |point| map(point));
        let routine = is_due.then(|| routine.get_or_init(compile).as_ref()).flatten();
        if !routine.is_some_and(|routine| routine.run(&mut self.numbers)) {
            let room = self.numbers[self.inputs..].iter_mut();
            room.zip(results).for_each(|(number, result)| *number = result.current());
        }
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

/// The fault that ends an attempt to compile a function, which is then interpreted.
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
