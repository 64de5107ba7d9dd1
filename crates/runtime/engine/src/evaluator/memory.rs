//! The limit on all the memory of one evaluation: its variables, its terms and its graph.
//!
//! The graph's size is read at each poll, after a built-in of containers, and at the end. Variables
//! are counted less often, since whatever fills them counts as work: a small model never counts them.

use rustc_hash::FxHashSet;
use stan_autodiff::{Column, Fault, FaultKind, Graph, Real, with_graph};
use stan_functions::memory_limit::footprint;
use stan_value::{Shape, Value};

use super::{Evaluated, Evaluator};

/// In so many steps, variables can grow by a few tens of megabytes.
const STEPS_BETWEEN_COUNTS: usize = 1 << 17;
const MEGABYTE: usize = 1_000_000;

pub(super) struct MemoryUse {
    /// The bytes that the latest count left for the graph.
    left_for_graph: usize,
    /// After how many steps the next count is due.
    next_count: usize,
}

impl MemoryUse {
    pub fn new(limit: usize) -> MemoryUse {
        MemoryUse { left_for_graph: limit, next_count: STEPS_BETWEEN_COUNTS }
    }
}

impl Evaluator<'_> {
    #[inline(never)]
    pub fn check_memory(&mut self) -> Evaluated<()> {
        let is_due = self.steps() >= self.memory.next_count
            || with_graph(|graph| graph.bytes()) > self.memory.left_for_graph;
        if is_due { self.count_memory() } else { Ok(()) }
    }

    #[cold]
    fn count_memory(&mut self) -> Evaluated<()> {
        let (graph, tables) = with_graph(|graph| (graph.bytes(), table_bytes(graph)));
        let terms = size_of_val(&self.terms[..]) + size_of_val(&self.term_places[..]);
        let (variables, limit) = (self.variable_bytes(), self.code.settings.memory_limit);
        let rest = variables + tables + terms;
        if graph + rest > limit {
            let [limit, variables, record] =
                [limit, variables, graph + tables + terms].map(|bytes| bytes / MEGABYTE);
            return Err(Fault::new(
                FaultKind::OutOfMemory,
                format!(
                    "the model needs more memory than the limit of {limit} MB: by here its variables \
                 take {variables} MB, and the record of operations for its gradient {record} MB"
                ),
            ));
        }
        self.memory = MemoryUse {
            left_for_graph: limit - rest,
            next_count: self.steps().saturating_add(STEPS_BETWEEN_COUNTS),
        };
        Ok(())
    }

    /// An argument shares its caller's memory. Variables of one frame may share too, but only
    /// until one is written to, so each counts in full.
    fn variable_bytes(&self) -> usize {
        let (mut in_callers, mut words) = (FxHashSet::default(), 0);
        for frame in self.caller_frames.iter().chain([&self.frame]) {
            let own = frame
                .iter()
                .filter(|value| address(value).is_none_or(|at| !in_callers.contains(&at)));
            words += own.map(|value| footprint(&Shape::of(value))).sum::<usize>();
            in_callers.extend(frame.iter().filter_map(address));
        }
        words * size_of::<Real>()
    }
}

fn address(container: &Value) -> Option<usize> {
    match container {
        Value::Dense(_, matrix) => Some(matrix.items.as_ptr().addr()),
        Value::ComplexDense(_, matrix) => Some(matrix.items.as_ptr().addr()),
        Value::Array(items) | Value::Tuple(items) => Some(items.as_ptr().addr()),
        _ => None,
    }
}

fn table_bytes(graph: &Graph) -> usize {
    let columns = graph
        .tables
        .iter()
        .flat_map(|table| table.rows.columns.iter().chain([&table.rows.weights]));
    columns
        .map(|column| match column {
            Column::Uniform(_) => 0,
            Column::Nodes(nodes) => size_of_val(&nodes[..]),
            Column::Constants(constants) => size_of_val(&constants[..]),
        })
        .sum()
}
