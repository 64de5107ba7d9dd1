//! The evaluator, which defines what a Stan program means.
//!
//! It walks the typed program over [`Real`]s. On constants it runs transformed data and generated
//! quantities, on a tape it differentiates any program, and in a trace it leaves a plan's graph.

mod assign;
mod branch;
mod builtin;
mod call;
mod declare;
mod exact;
mod expression;
mod fold;
mod index;
mod memory;
mod obstacles;
mod opaque;
mod opaque_statement;
mod operator;
mod printing;
mod rowwise;
mod stated;
mod statement;
mod target;
mod traced_index;
mod tracking;
mod transform_tree;
mod witness;
mod wording;

use std::sync::Arc;

use stan_autodiff::{Fault, FaultKind, Real, Rng};
use stan_diagnostics::{Related, Span};
use stan_functions::memory_limit;
use stan_program::VariableId;
use stan_value::{Shape, Value};

pub use assign::sizes;
pub(crate) use declare::BrokenConstraint;
pub(crate) use obstacles::{OPERATIONS_IN_A_STEP, Obstacles};
pub(crate) use printing::{Printing, holding_lines};
pub(crate) use stated::Stated;
pub(crate) use statement::Flow;
pub(crate) use tracking::{Tagged, Tracker};

use crate::prepared::PreparedProgram;
use crate::profile::Stopwatch;
use crate::statistics::Scalings;

pub(crate) type Evaluated<T = Value> = Result<T, Fault>;

/// How often the evaluator looks up from its work to see whether it should stop.
const STEPS_BETWEEN_POLLS: usize = 2048;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mode {
    Plain,
    Tracing,
    /// Fails at the first term that is not finite, and remembers where each term came from.
    Explaining,
    /// Carries on past rejections, to reach the sizes and indices behind them.
    Probing,
}

pub(crate) struct Evaluator<'a> {
    code: &'a Arc<PreparedProgram>,
    mode: Mode,
    rng: &'a mut Rng,
    /// The variables of the function being run, or else those of the blocks.
    pub frame: Vec<Value>,
    /// The frames that wait for a function to return, outermost first.
    caller_frames: Vec<Vec<Value>>,
    memory: memory::MemoryUse,
    /// The terms of the log density.
    pub terms: Vec<Real>,
    /// When explaining, the statement that added each term.
    pub term_places: Vec<Span>,
    /// Whether `~` and `_lupdf` leave out constants here.
    pub drop_constants: bool,
    /// When probing, the rejections that were passed over.
    pub rejections: Vec<Fault>,
    /// If present, built-in densities are listed here and count as 0.
    pub stated: Option<Vec<Stated>>,
    /// If present, calls that centre or scale data are listed here, and keep their fitted values.
    pub scalings: Option<Scalings>,
    /// Whether a trace takes observed integers as inputs, so that a family's formulas are traced for any.
    pub varies_outcomes: bool,
    /// Present while `profile` blocks are timed.
    pub stopwatch: Option<Box<Stopwatch>>,
    pub printing: Printing,
    /// Present in a trace that can be made again.
    pub obstacles: Option<Box<Obstacles>>,
    /// How many terms `target()` has added up, and their sum.
    target_so_far: (usize, Real),
    branches: branch::Branches,
    /// Present while the terms are told apart by observation.
    tracker: Option<Box<Tracker>>,
    has_traced_ints: bool,
    /// How much the opaque statements of a trace have taken as input.
    numbers_copied: usize,
    /// When explaining, each variable's latest shape, to name an element that was never assigned.
    shapes: Vec<Option<Shape>>,
    /// When explaining, the first assignment of a NaN that was computed.
    first_nan: Option<Related>,
    /// When explaining, the latest value assigned or returned that made log(0) out of finite numbers.
    latest_log_zero: Option<Span>,
    polled_steps: usize,
    unpolled_steps: usize,
}

impl<'a> Evaluator<'a> {
    pub fn new(
        code: &'a Arc<PreparedProgram>,
        mode: Mode,
        frame: Vec<Value>,
        rng: &'a mut Rng,
    ) -> Self {
        let shapes = if mode == Mode::Explaining {
            vec![None; code.program.variables.len()]
        } else {
            Vec::new()
        };
        memory_limit::set_ceiling(code.settings.budget.map(|steps| steps.saturating_mul(8)));
        stan_autodiff::limit_graphs(code.settings.memory_limit);
        Evaluator {
            code,
            mode,
            rng,
            frame,
            caller_frames: Vec::new(),
            memory: memory::MemoryUse::new(code.settings.memory_limit),
            terms: Vec::new(),
            term_places: Vec::new(),
            rejections: Vec::new(),
            stated: None,
            scalings: None,
            varies_outcomes: false,
            drop_constants: false,
            stopwatch: None,
            printing: if mode == Mode::Plain { Printing::Heard } else { Printing::Silent },
            obstacles: None,
            target_so_far: (0, Real::ZERO),
            branches: branch::Branches::default(),
            tracker: None,
            has_traced_ints: false,
            numbers_copied: 0,
            shapes,
            first_nan: None,
            latest_log_zero: None,
            polled_steps: 0,
            unpolled_steps: 0,
        }
    }

    #[inline]
    pub fn variable(&self, id: VariableId) -> &Value {
        &self.frame[self.code.slot(id)]
    }

    #[inline]
    pub fn set(&mut self, id: VariableId, value: Value) {
        self.frame[self.code.slot(id)] = value;
    }

    /// Counts work, and stops if the budget is spent or the caller has lost interest.
    #[inline]
    pub fn spend(&mut self, steps: usize) -> Evaluated<()> {
        self.unpolled_steps = self.unpolled_steps.saturating_add(steps);
        if self.unpolled_steps < STEPS_BETWEEN_POLLS { Ok(()) } else { self.poll() }
    }

    /// Counts the work of building a container.
    #[inline]
    fn spend_on(&mut self, value: &Value) -> Evaluated<()> {
        match value {
            Value::Dense(_, matrix) => self.spend(matrix.items.len() / 8),
            Value::ComplexDense(_, matrix) => self.spend(matrix.items.len() / 4),
            Value::Array(items) => self.spend(items.len() / 4),
            _ => Ok(()),
        }
    }

    /// How much work has been counted.
    pub fn steps(&self) -> usize {
        self.polled_steps.saturating_add(self.unpolled_steps)
    }

    fn poll(&mut self) -> Evaluated<()> {
        self.polled_steps = self.steps();
        match self.code.must_stop(std::mem::take(&mut self.unpolled_steps)) {
            true => Err(Fault::new(FaultKind::Interrupted, "the evaluation was stopped")),
            false => self.check_memory(),
        }
    }
}

/// Gives a fault its place, unless something further in already has.
fn at(mut fault: Fault, place: Span) -> Fault {
    fault.place.get_or_insert(place);
    fault
}
