//! What a trace needs so that a long stretch of it can be replaced by tables.

use crate::Graph;

/// How a trace is folded while it is recorded.
#[derive(Clone, Copy)]
pub struct Folding {
    /// How many nodes a loop may record before they are folded.
    pub longest_piece: usize,
    pub inputs: usize,
    pub sums: Sums,
}

/// Which sums are taken to add straight to the log density.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Sums {
    None,
    /// The terms of the log density.
    Terms,
    /// Running totals in variables, too.
    All,
}

/// How much a graph held at some moment.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Mark {
    pub nodes: u32,
    pub checks: usize,
    pub calls: usize,
    pub(crate) lists: usize,
    tables: usize,
}

impl Graph {
    #[inline]
    pub fn mark(&self) -> Mark {
        Mark {
            nodes: self.nodes.len() as u32,
            checks: self.checks.all.len(),
            calls: self.calls.len(),
            lists: self.lists.count(),
            tables: self.tables.len(),
        }
    }
}
