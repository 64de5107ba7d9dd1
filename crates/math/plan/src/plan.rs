//! A compiled graph, and running it.

use std::ops::Range;

use pulp::{Arch, Simd, WithSimd};
use stan_autodiff::{FaultKind, Graph, Mark, Memory, Real, Rng};

use crate::calls::Calls;
use crate::compile::compile;
use crate::dense::Dense;
use crate::group::{Scope, groups};
use crate::memory::Aligned;
use crate::scalar::{Native, Passes, ScalarCode, Scan};
use crate::simplify::simplify;
use crate::sparse::Sparse;
use crate::tile::Program;

/// Values are computed once a draw, which does not repay compiling a shorter function.
const SHORTEST_NATIVE_FOR_VALUES: usize = 48;

/// What runs a plan. The default is the fastest that this machine has.
#[derive(Clone, Copy, Debug)]
pub struct Backend {
    pub vectors: Arch,
    pub native_code: bool,
}

impl Default for Backend {
    fn default() -> Backend {
        Backend { vectors: Arch::new(), native_code: true }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    /// A check failed in this step of the plan, so the point is invalid.
    Rejected { step: usize },
    /// Only the traced code itself can say what holds at this point.
    Unsure,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Direction {
    Forward,
    Reverse,
}

pub(crate) enum Step {
    Scalar(usize),
    Tiles(Program),
    Scan(usize, Direction),
    Dense(usize, Direction),
    Sparse(usize, Direction),
    Calls(Range<usize>, Direction),
}

#[derive(Default)]
pub(crate) struct Parts {
    pub steps: Vec<Step>,
    pub codes: Vec<ScalarCode>,
    pub scans: Vec<Scan>,
    pub dense: Vec<Dense>,
    pub sparse: Vec<Sparse>,
    pub calls: Calls,
    /// The tiles' columns of data.
    pub data: Aligned,
    pub memory_size: usize,
    pub constants: Vec<(u32, f64)>,
    pub adjoints: usize,
    pub target: usize,
    pub outputs: Vec<u32>,
}

impl Parts {
    /// Whether the steps that run without bounds checks stay within the memory and the data.
    pub fn stays_in_bounds(&self) -> bool {
        let size = self.memory_size;
        self.steps.iter().all(|step| match step {
            Step::Scalar(code) => self.codes[*code].stays_in_bounds(size, &[]),
            Step::Tiles(program) => program.stays_in_bounds(size, self.data.len()),
            Step::Scan(scan, _) => self.scans[*scan].stays_in_bounds(&self.codes, size),
            Step::Dense(..) | Step::Sparse(..) | Step::Calls(..) => true,
        })
    }
}

pub struct Plan {
    pub(crate) parts: Parts,
    inputs: usize,
    constant: f64,
    has_assumptions: bool,
    vectors: Arch,
    _native: Option<Native>,
}

/// One thread's memory for running a plan.
pub struct Workspace {
    memory: Aligned,
    calls: Vec<Memory>,
    scratch: Vec<f64>,
}

impl Plan {
    /// For the value and gradient of `target`. The trace's first nodes are its `inputs`.
    /// `None` where a sum that was folded as part of the target turns out to have another use.
    pub fn for_gradient(
        graph: Graph,
        inputs: usize,
        target: Real,
        backend: Backend,
    ) -> Option<Plan> {
        Plan::new(graph, inputs, target, None, backend)
    }

    /// For the values of `outputs`, which may come from random calls. `None` where a sum was folded.
    /// They are computed as written if the graph [is exact](Graph::is_exact).
    pub fn for_values(
        graph: Graph,
        inputs: usize,
        outputs: &[Real],
        backend: Backend,
    ) -> Option<Plan> {
        Plan::new(graph, inputs, Real::ZERO, Some(outputs), backend)
    }

    fn new(
        mut graph: Graph,
        inputs: usize,
        target: Real,
        outputs: Option<&[Real]>,
        backend: Backend,
    ) -> Option<Plan> {
        let (objective, requirements) = simplify(&mut graph, Mark::default(), target);
        graph.seal();
        let mut groups = groups(&Scope {
            graph: &graph,
            nodes: 0..graph.nodes.len() as u32,
            terms: &objective.terms,
            bounds: &requirements.bounds,
            outputs: outputs.unwrap_or_default(),
            is_piece: false,
        })?;
        groups.add_terms_and_checks(std::mem::take(&mut graph.tables), &objective.terms);
        let (constant, has_assumptions) =
            (objective.constant, requirements.has_assumptions || graph.has_folded_assumptions);
        drop((objective, requirements));

        let mut parts = compile(graph, inputs, groups.all, outputs);
        debug_assert!(parts.stays_in_bounds(), "a plan addresses memory that it does not have");
        let shortest = if parts.outputs.is_empty() { 0 } else { SHORTEST_NATIVE_FOR_VALUES };
        let native =
            backend.native_code.then(|| Native::compile(&mut parts.codes, shortest)).flatten();
        Some(Plan {
            parts,
            inputs,
            constant,
            has_assumptions,
            vectors: backend.vectors,
            _native: native,
        })
    }

    pub fn output_count(&self) -> usize {
        self.parts.outputs.len()
    }

    pub fn workspace(&self) -> Workspace {
        let mut memory = Aligned::zeroed(self.parts.memory_size);
        self.parts
            .constants
            .iter()
            .for_each(|&(place, constant)| memory[place as usize] = constant);
        Workspace {
            memory,
            calls: (0..self.parts.calls.len()).map(|_| Memory::default()).collect(),
            scratch: Vec::new(),
        }
    }

    /// The target, which is not finite at some invalid points, and its gradient.
    #[inline]
    pub fn gradient(
        &self,
        workspace: &mut Workspace,
        point: &[f64],
        gradient: &mut [f64],
    ) -> Result<f64, Refusal> {
        let adjoints = self.parts.adjoints..2 * self.parts.adjoints;
        workspace.memory[adjoints.clone()].fill(0.0);
        self.run(workspace, point, None)?;
        let slopes = &workspace.memory[adjoints][..self.inputs];
        let has_nan = self.vectors.dispatch(Deliver { slopes, gradient });
        let target = self.constant + workspace.memory[self.parts.target];
        // The tape does not multiply a zero adjoint by an infinite partial, as kernels do.
        if has_nan && target.is_finite() { Err(Refusal::Unsure) } else { Ok(target) }
    }

    pub fn values(
        &self,
        workspace: &mut Workspace,
        point: &[f64],
        rng: &mut Rng,
        outputs: &mut [f64],
    ) -> Result<(), Refusal> {
        self.run(workspace, point, Some(rng))?;
        let memory = &workspace.memory[..];
        outputs
            .iter_mut()
            .zip(&self.parts.outputs)
            .for_each(|(output, &place)| *output = memory[place as usize]);
        Ok(())
    }

    fn run(
        &self,
        workspace: &mut Workspace,
        point: &[f64],
        mut rng: Option<&mut Rng>,
    ) -> Result<(), Refusal> {
        let Plan { parts, vectors, .. } = self;
        let Workspace { memory, calls, scratch } = workspace;
        let memory = &mut memory[..parts.memory_size];
        memory[..self.inputs].copy_from_slice(point);
        for (index, step) in parts.steps.iter().enumerate() {
            let mut holds = true;
            match *step {
                Step::Scalar(code) => {
                    // SAFETY: the memory has the size of the layout that every step was built with,
                    // and the plan owns its native code.
                    holds = unsafe { parts.codes[code].run(memory, Passes::ONCE, scratch) };
                }
                Step::Tiles(ref program) => {
                    // SAFETY: as above.
                    holds = unsafe { program.run(*vectors, memory, &parts.data) };
                }
                Step::Scan(scan, Direction::Forward) => {
                    // SAFETY: as above.
                    holds = unsafe { parts.scans[scan].forward(&parts.codes, memory, scratch) };
                }
                Step::Scan(scan, Direction::Reverse) => {
                    // SAFETY: as above.
                    unsafe { parts.scans[scan].reverse(&parts.codes, memory, scratch) };
                }
                Step::Dense(dense, Direction::Forward) => {
                    parts.dense[dense].forward(*vectors, memory)
                }
                Step::Dense(dense, Direction::Reverse) => {
                    parts.dense[dense].reverse(*vectors, memory, parts.adjoints)
                }
                Step::Sparse(sparse, Direction::Forward) => {
                    if !parts.sparse[sparse].forward(memory) {
                        return Err(Refusal::Unsure);
                    }
                }
                Step::Sparse(sparse, Direction::Reverse) => {
                    parts.sparse[sparse].reverse(&mut memory[parts.adjoints..])
                }
                Step::Calls(ref range, Direction::Forward) => {
                    match parts.calls.forward(range.clone(), memory, calls, rng.as_deref_mut()) {
                        Ok(()) => {}
                        Err(FaultKind::Domain) => holds = false,
                        Err(_) => return Err(Refusal::Unsure),
                    }
                }
                Step::Calls(ref range, Direction::Reverse) => {
                    parts.calls.reverse(range.clone(), memory, parts.adjoints, calls, scratch)
                }
            }
            if !holds {
                // An assumption may have failed too, and then the program need not reach this check.
                return Err(if self.has_assumptions {
                    Refusal::Unsure
                } else {
                    Refusal::Rejected { step: index }
                });
            }
        }
        Ok(())
    }

    /// Rough nanoseconds for one run, which depend on the plan alone.
    pub fn cost(&self) -> f64 {
        self.parts.steps.iter().map(|step| self.step_cost(step)).sum()
    }

    fn step_cost(&self, step: &Step) -> f64 {
        let parts = &self.parts;
        match step {
            Step::Scalar(code) => parts.codes[*code].cost(),
            Step::Tiles(program) => program.cost(),
            Step::Scan(scan, _) => parts.scans[*scan].cost(&parts.codes),
            Step::Dense(dense, _) => parts.dense[*dense].cost(),
            Step::Sparse(sparse, _) => parts.sparse[*sparse].cost(),
            Step::Calls(calls, _) => parts.calls.cost(calls.clone()),
        }
    }
}

/// Copies the slopes, and says whether any is NaN.
struct Deliver<'a> {
    slopes: &'a [f64],
    gradient: &'a mut [f64],
}

impl WithSimd for Deliver<'_> {
    type Output = bool;

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) -> bool {
        assert_eq!(self.slopes.len(), self.gradient.len());
        let mut has_nan = false;
        for (copy, &slope) in self.gradient.iter_mut().zip(self.slopes) {
            *copy = slope;
            has_nan |= slope.is_nan();
        }
        has_nan
    }
}

/// One line for each step, with its estimated cost.
impl std::fmt::Debug for Plan {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.parts.steps.iter().try_for_each(|step| {
            let what = match step {
                Step::Scalar(code) => format!(
                    "scalar code of {} instructions",
                    self.parts.codes[*code].instructions.len()
                ),
                Step::Tiles(program) => format!("{program:?}"),
                Step::Scan(..) => "scan".to_owned(),
                Step::Dense(..) => "dense product".to_owned(),
                Step::Sparse(..) => "sparse product".to_owned(),
                Step::Calls(calls, _) => format!("{} calls", calls.len()),
            };
            writeln!(f, "{:>9.0} ns  {what}", self.step_cost(step))
        })
    }
}
