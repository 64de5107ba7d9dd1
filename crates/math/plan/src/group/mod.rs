//! From a graph to batches of rows that have one shape and do not depend on each other.

mod arrange;
mod cut;
mod live;
mod schedule;
mod template;

use std::ops::Range;

use stan_autodiff::{Call, Graph, ListId, Node, Op, Real, Role, Rows, Template};

pub(crate) use arrange::{arrange, level_weights};
pub(crate) use schedule::{Batch, Schedule, schedule};
pub(crate) use template::groups;

/// A stretch of a graph, and what is wanted of it.
pub(crate) struct Scope<'a> {
    pub graph: &'a Graph,
    /// Earlier nodes count as stored.
    pub nodes: Range<u32>,
    /// Nodes of the stretch in order, and their weights in the log density.
    pub terms: &'a [(u32, f64)],
    /// Nodes in order, and the closed intervals that they must lie in.
    pub bounds: &'a [(u32, f64, f64)],
    pub outputs: &'a [Real],
    /// Whether the trace goes on after it, and may differentiate the outputs.
    pub is_piece: bool,
}

impl Scope<'_> {
    /// How far into the stretch a node lies, unless it lies before it.
    #[inline]
    fn position(&self, node: u32) -> Option<usize> {
        node.checked_sub(self.nodes.start).map(|position| position as usize)
    }
}

pub(crate) enum Kind {
    Formula(Template),
    /// Inner products of one list of values with different data.
    Dense(ListId),
    /// Other long sums.
    Sparse,
    Call,
    /// Calls that apply one matrix of this area to different columns.
    Columns(usize),
}

pub(crate) struct Group {
    pub kind: Kind,
    /// Each row's result, where it stores one; for a call, its first.
    pub nodes: Vec<u32>,
    /// A formula's operands.
    pub rows: Rows,
    /// Each row's whole node, where the group is no formula.
    pub definitions: Vec<Node>,
    /// Whether long sums must be added up as written. A formula's template says so itself.
    pub has_exact_sums: bool,
}

impl Group {
    fn of(kind: Kind) -> Group {
        let (nodes, rows, definitions) = Default::default();
        Group { kind, nodes, rows, definitions, has_exact_sums: false }
    }

    /// The values that a row reads.
    pub fn inputs(&self, graph: &Graph, row: u32) -> impl Iterator<Item = u32> {
        let listed = match self.definitions.get(row as usize) {
            Some(&Node::Linear { terms, .. }) => &graph.lists[terms],
            Some(&Node::Output { call }) => &graph.lists[graph.calls[call as usize].inputs],
            _ => &[],
        };
        self.rows.get(row).chain(listed.iter().copied()).filter_map(Real::node)
    }

    pub fn call<'a>(&self, graph: &'a Graph, row: u32) -> Option<&'a Call> {
        match self.definitions.get(row as usize)? {
            Node::Output { call } => Some(&graph.calls[*call as usize]),
            _ => None,
        }
    }

    /// The weights of a row that is a long sum.
    pub fn weights<'a>(&self, graph: &'a Graph, row: u32) -> Option<&'a [Real]> {
        match self.definitions.get(row as usize)? {
            Node::Linear { weights, .. } => weights.map(|weights| &graph.lists[weights]),
            _ => None,
        }
    }

    pub fn stores(&self) -> bool {
        !matches!(self.kind, Kind::Formula(Template { role: Role::Term | Role::Check, .. }))
    }

    /// The nodes that a row stores.
    pub fn results(&self, graph: &Graph, row: u32) -> Range<u32> {
        let Some(&node) = self.nodes.get(row as usize) else { return 0..0 };
        node..node + self.call(graph, row).map_or(1, |call| call.outputs)
    }
}

/// Whether an operation is a call in scalar code, and a long kernel on a tile.
#[inline(always)]
pub(crate) fn is_costly(op: Op) -> bool {
    !matches!(
        op,
        Op::Add
            | Op::Sub
            | Op::Mul
            | Op::Div
            | Op::Scale
            | Op::Min
            | Op::Max
            | Op::Less
            | Op::LessOrEqual
            | Op::Equal
            | Op::When
            | Op::Unless
            | Op::InvLogitGiven
            | Op::Neg
            | Op::Exact
            | Op::Abs
            | Op::Sign
            | Op::Floor
            | Op::Square
            | Op::Sqrt
    )
}
