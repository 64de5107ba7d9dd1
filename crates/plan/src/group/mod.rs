//! From a graph to batches of rows that have one shape and do not depend on each other.

mod cut;
mod schedule;
mod template;

use stan_autodiff::{Graph, ListId, Node, Op, Real};

pub(crate) use schedule::{Batch, Schedule, schedule};
pub(crate) use template::groups;

/// A formula with its operands left open. Each part refers to earlier ones.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Template {
    pub parts: Vec<Part>,
    pub result: u32,
    pub role: Role,
    /// Whether an adjoint may be 0 because its arm is not taken, with NaN for a partial.
    pub is_masked: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Part {
    /// The row's next operand, which is a stored value.
    Stored,
    /// The row's next operand, which is data.
    Constant,
    Apply(Op, u32, u32),
    /// A part must lie between two constants.
    Require(u32, Real, Real),
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) enum Role {
    /// Other rows use the result, and derivatives pass through it or not.
    Value { differentiated: bool },
    /// The result only adds to the log density, so its derivatives can follow at once.
    Term,
    #[default]
    Check,
}

pub(crate) enum Kind {
    Formula(Template),
    /// Inner products of one list of values with different data.
    Dense(ListId),
    /// Other long sums.
    Sparse,
    Call,
}

pub(crate) struct Group {
    pub kind: Kind,
    /// Each row's result; for a call, its first.
    pub nodes: Vec<u32>,
    /// For a formula, the rows' operands end to end, and for terms their weights.
    pub operands: Vec<Real>,
    pub weights: Vec<f64>,
}

impl Group {
    pub fn row(&self, row: u32) -> &[Real] {
        let width = self.operands.len() / self.nodes.len();
        &self.operands[row as usize * width..][..width]
    }

    /// The values that a row reads.
    pub fn inputs<'a>(&'a self, graph: &'a Graph, row: u32) -> &'a [Real] {
        match (&self.kind, graph.nodes[self.nodes[row as usize] as usize]) {
            (Kind::Formula(_), _) => self.row(row),
            (_, Node::Linear { terms, .. }) => &graph.lists[terms],
            (_, Node::Output { call }) => &graph.lists[graph.calls[call as usize].inputs],
            _ => &[],
        }
    }

    /// The nodes that a row stores.
    pub fn results(&self, graph: &Graph, row: u32) -> std::ops::Range<u32> {
        let node = self.nodes[row as usize];
        match (&self.kind, graph.nodes[node as usize]) {
            (Kind::Formula(Template { role: Role::Term | Role::Check, .. }), _) => node..node,
            (Kind::Call, Node::Output { call }) => node..node + graph.calls[call as usize].outputs,
            _ => node..node + 1,
        }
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
            | Op::Abs
            | Op::Sign
            | Op::Floor
            | Op::Square
            | Op::Sqrt
    )
}
