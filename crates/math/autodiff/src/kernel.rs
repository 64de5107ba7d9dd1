//! Kernels: routines that a graph records as one call, and that supply their own derivatives. Tapes
//! and plans both run them.

use std::any::Any;
use std::borrow::Cow;
use std::sync::Arc;

use crate::graph::{is_tracing, with_graph};
use crate::{Fault, Real, Rng};

pub trait Kernel: Send + Sync {
    fn forward(&self, call: Forward<'_>) -> Result<(), Fault>;

    fn backward(&self, call: Backward<'_>);

    fn can_fail(&self) -> bool {
        true
    }

    /// Whether it draws random numbers. A plan makes such calls in the order that they were traced.
    fn is_random(&self) -> bool {
        false
    }

    /// For a solver, roughly what each output costs, there and back.
    fn nanoseconds_each(&self) -> f64 {
        0.0
    }

    /// For a kernel that applies one matrix to any number of columns: what it does, and how many of
    /// its first inputs are the matrix. A plan makes calls that agree in both as one, with their
    /// other inputs and their outputs end to end.
    fn columnwise(&self) -> Option<(Identity, usize)> {
        None
    }
}

pub struct Forward<'a> {
    pub inputs: &'a [f64],
    /// The inputs whose derivatives `backward` will be asked for.
    pub active: &'a [bool],
    pub outputs: &'a mut [f64],
    pub memory: &'a mut Memory,
    /// Present in a plan for generated quantities.
    pub rng: Option<&'a mut Rng>,
}

pub struct Backward<'a> {
    pub inputs: &'a [f64],
    pub active: &'a [bool],
    pub outputs: &'a [f64],
    pub memory: &'a mut Memory,
    pub output_adjoints: &'a [f64],
    /// Zero on entry. Those of inactive inputs are ignored.
    pub input_adjoints: &'a mut [f64],
}

/// What one call keeps from `forward` to `backward`, and in a plan from one point to the next.
#[derive(Default)]
pub struct Memory {
    pub numbers: Vec<f64>,
    pub other: Option<Box<dyn Any + Send>>,
}

impl Memory {
    /// What the kernel keeps in `other`, which starts as the default.
    pub fn kept<T: Default + Send + 'static>(&mut self) -> &mut T {
        let kept = self.other.get_or_insert_with(|| Box::new(T::default()));
        kept.downcast_mut().expect("a kernel's memory is its own")
    }
}

/// Runs a kernel with `outputs` results, and records it if any input is recorded.
pub fn call(kernel: Arc<dyn Kernel>, inputs: &[Real], outputs: usize) -> Result<Vec<Real>, Fault> {
    let values: Vec<f64> = inputs.iter().map(|x| x.current()).collect();
    let active: Vec<bool> = inputs.iter().map(|x| !x.is_constant()).collect();
    let (mut results, mut memory) = (vec![0.0; outputs], Memory::default());
    let forward = Forward {
        inputs: &values,
        active: &active,
        outputs: &mut results,
        memory: &mut memory,
        rng: None,
    };
    // A failure at this point says nothing about other points.
    kernel
        .forward(forward)
        .inspect_err(|_| with_graph(|graph| graph.peeked |= active.contains(&true)))?;
    if active.contains(&true) {
        Ok(record_call(kernel, inputs, &results, memory))
    } else {
        Ok(results.into_iter().map(Real::from).collect())
    }
}

/// [`call`], with the kernel given as its two routines.
pub fn call_with(
    inputs: &[Real],
    outputs: usize,
    forward: impl Fn(Forward<'_>) -> Result<(), Fault> + Send + Sync + 'static,
    backward: impl Fn(Backward<'_>) + Send + Sync + 'static,
) -> Result<Vec<Real>, Fault> {
    struct Routines<F, B>(F, B);
    impl<F, B> Kernel for Routines<F, B>
    where
        F: Fn(Forward<'_>) -> Result<(), Fault> + Send + Sync,
        B: Fn(Backward<'_>) + Send + Sync,
    {
        fn forward(&self, call: Forward<'_>) -> Result<(), Fault> {
            self.0(call)
        }

        fn backward(&self, call: Backward<'_>) {
            self.1(call);
        }
    }
    call(Arc::new(Routines(forward, backward)), inputs, outputs)
}

/// A routine's name, and whatever besides its inputs decides its results, such as their sizes.
pub type Identity = (&'static str, [usize; 3]);

/// Gives the results of `make_call`, which makes one call on `inputs`. A trace that already holds
/// that call does not make it again.
pub fn call_once(
    identity: Identity,
    inputs: &[Real],
    make_call: impl FnOnce() -> Result<Vec<Real>, Fault>,
) -> Result<Vec<Real>, Fault> {
    if inputs.iter().all(|x| x.is_constant()) || !is_tracing() {
        return make_call();
    }
    let (key, known) = with_graph(|graph| {
        let key = (identity, graph.list(inputs), graph.condition);
        let known = graph.known_calls.get(&key).map(|&index| &graph.calls[index]);
        // A call in an abandoned attempt would no longer report its failure.
        let known = known.filter(|call| call.is_wanted || !call.kernel.can_fail());
        (key, known.map(|call| call.first_output..call.first_output + call.outputs))
    });
    if let Some(outputs) = known {
        return Ok(outputs.map(Real::from_node).collect());
    }
    let results = make_call()?;
    with_graph(|graph| graph.known_calls.insert(key, graph.calls.len() - 1));
    Ok(results)
}

/// Records a call that has already run.
pub fn record_call(
    kernel: Arc<dyn Kernel>,
    inputs: &[Real],
    results: &[f64],
    memory: Memory,
) -> Vec<Real> {
    with_graph(|graph| {
        let (kernel, inputs): (Arc<dyn Kernel>, Cow<'_, [Real]>) =
            match graph.condition.filter(|_| kernel.can_fail()) {
                Some(condition) => {
                    (Arc::new(Conditional(kernel)), [&[condition], inputs].concat().into())
                }
                None => (kernel, inputs.into()),
            };
        let is_wanted = kernel.can_fail();
        graph.push_call(kernel, &inputs, results, memory, is_wanted).map(Real::from_node).collect()
    })
}

/// A plan runs both arms of a branch, so a call in one takes its condition as a first input.
struct Conditional(Arc<dyn Kernel>);

impl Kernel for Conditional {
    fn forward(&self, call: Forward<'_>) -> Result<(), Fault> {
        if call.inputs[0] == 0.0 {
            call.outputs.fill(0.0);
            return Ok(());
        }
        self.0.forward(Forward { inputs: &call.inputs[1..], active: &call.active[1..], ..call })
    }

    fn backward(&self, call: Backward<'_>) {
        if call.inputs[0] != 0.0 {
            let input_adjoints = &mut call.input_adjoints[1..];
            self.0.backward(Backward {
                inputs: &call.inputs[1..],
                active: &call.active[1..],
                input_adjoints,
                ..call
            });
        }
    }

    fn is_random(&self) -> bool {
        self.0.is_random()
    }

    fn nanoseconds_each(&self) -> f64 {
        self.0.nanoseconds_each()
    }
}

/// A function of a few numbers that fills in the partial derivatives of the active ones.
#[derive(Clone, Copy)]
pub struct ScalarFunction(pub fn(inputs: &[f64], active: &[bool], partials: &mut [f64]) -> f64);

impl ScalarFunction {
    pub fn of<const N: usize>(self, inputs: [Real; N]) -> Real {
        if inputs.iter().all(|x| x.is_constant()) {
            return self.0(&inputs.map(Real::current), &[false; N], &mut [0.0; N]).into();
        }
        let identity = ("scalar function", [self.0 as usize, 0, 0]);
        call_once(identity, &inputs, || call(Arc::new(self), &inputs, 1))
            .map_or(Real::NAN, |results| results[0])
    }
}

impl Kernel for ScalarFunction {
    fn can_fail(&self) -> bool {
        false
    }

    fn forward(&self, call: Forward<'_>) -> Result<(), Fault> {
        call.memory.numbers.clear();
        call.memory.numbers.resize(call.inputs.len(), 0.0);
        call.outputs[0] = self.0(call.inputs, call.active, &mut call.memory.numbers);
        Ok(())
    }

    fn backward(&self, call: Backward<'_>) {
        for (adjoint, partial) in call.input_adjoints.iter_mut().zip(&call.memory.numbers) {
            *adjoint = call.output_adjoints[0] * partial;
        }
    }
}
