//! The record of a computation, and this thread's current one.

use std::cell::{Cell, RefCell};

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::check::Checks;
use crate::memo::Memo;
use crate::{Folding, Identity, Kernel, Mark, Memory, Op, Real, Table};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    Input,
    Operation(Op, Real, Real),
    /// The sum of `terms`, each times its constant weight if there are any.
    Linear {
        terms: ListId,
        weights: Option<ListId>,
    },
    /// One result of a call. A call's results are consecutive.
    Output {
        call: u32,
    },
    /// The result of a table's row.
    Row {
        table: u32,
        row: u32,
    },
    /// The sum of the terms in the tables that name it.
    Total,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ListId(pub u32);

/// Lists of numbers, end to end.
#[derive(Default)]
pub struct Lists {
    items: Vec<Real>,
    ends: Vec<usize>,
    by_hash: Memo,
}

pub struct Call {
    pub kernel: Arc<dyn Kernel>,
    pub inputs: ListId,
    pub first_output: u32,
    pub outputs: u32,
    pub memory: Memory,
    /// Whether a plan must make the call even if nothing uses its results.
    pub is_wanted: bool,
}

/// Operands come before their users. A trace holds an operation that is repeated only once.
#[derive(Default)]
pub struct Graph {
    pub nodes: Vec<Node>,
    pub values: Vec<f64>,
    pub lists: Lists,
    pub calls: Vec<Call>,
    pub checks: Checks,
    pub folding: Option<Folding>,
    pub tables: Vec<Table>,
    /// Where the latest fold ended. Nothing before it moves again.
    pub settled: Mark,
    /// Whether a table makes a check that is an assumption.
    pub has_folded_assumptions: bool,
    /// Whether a decision was taken on a recorded value, so that a trace holds at this point alone.
    pub peeked: bool,
    /// Whether a check failed, so that what followed was traced for an invalid point.
    pub has_failed_check: bool,
    /// Whether all of a trace must give the bits that the same code gives on constants.
    pub is_exact: bool,
    /// Roughly how many operations a trace has been asked to record, repeated ones included.
    pub operations: usize,
    pub(crate) tracing: bool,
    /// What must hold for the code being traced to run at all.
    pub(crate) condition: Option<Real>,
    /// Whether the density being traced is added straight to the log density.
    pub(crate) is_term: bool,
    /// Most nodes have one user, which this finds without hashing. 0 is none.
    first_user: Vec<u32>,
    later_users: Memo,
    /// The calls that may be shared, by routine, inputs and condition.
    pub(crate) known_calls: FxHashMap<(Identity, ListId, Option<Real>), usize>,
}

thread_local! {
    static CURRENT: RefCell<Graph> = RefCell::default();
    static MOST_NODES: Cell<usize> = const { Cell::new(usize::MAX) };
}

/// A node, its value and its adjoint.
const NODE_BYTES: usize = size_of::<Node>() + 2 * size_of::<f64>();

/// On this thread, a tape or an abandoned trace of more bytes stops growing, and its operations
/// give NaN. One built-in can record billions, before its caller sees from [`Graph::bytes`] that
/// it must fail.
pub fn limit_graphs(bytes: usize) {
    MOST_NODES.set(bytes / NODE_BYTES);
}

/// `work` must not compute with recorded numbers.
#[inline]
pub fn with_graph<T>(work: impl FnOnce(&mut Graph) -> T) -> T {
    CURRENT.with_borrow_mut(work)
}

/// A new independent variable of the current graph.
pub fn input(value: f64) -> Real {
    with_graph(|graph| graph.push(Node::Input, value))
}

pub fn is_tracing() -> bool {
    with_graph(|graph| graph.tracing)
}

/// Whether recorded values must take the formulas that constants do, and no quicker ones.
pub fn is_exact_trace() -> bool {
    with_graph(|graph| graph.is_exact)
}

/// Notes that the trace holds at this point alone.
pub fn abandon_trace() {
    with_graph(|graph| graph.peeked = true);
}

/// Runs `work` and says whether its trace holds at other points. If not, the trace forgets its
/// checks and calls, and the caller must record the same work in another way.
pub fn attempt<T>(work: impl FnOnce() -> T) -> (T, bool) {
    let (peeked, had_failed_check, start) = with_graph(|graph| {
        (std::mem::take(&mut graph.peeked), graph.has_failed_check, graph.mark())
    });
    let result = work();
    with_graph(|graph| {
        // What has been folded cannot be forgotten, so the whole trace is given up instead.
        if graph.peeked && graph.settled > start {
            return (result, true);
        }
        let holds = !std::mem::replace(&mut graph.peeked, peeked);
        if !holds {
            graph.has_failed_check = had_failed_check;
            graph.checks.all.truncate(start.checks);
            graph.calls[start.calls..].iter_mut().for_each(|call| call.is_wanted = false);
        }
        (result, holds)
    })
}

impl Graph {
    pub fn tape() -> Graph {
        Graph::default()
    }

    pub fn trace() -> Graph {
        Graph { tracing: true, ..Graph::default() }
    }

    /// The memory of its nodes and lists.
    #[inline]
    pub fn bytes(&self) -> usize {
        self.nodes.len() * NODE_BYTES
            + size_of_val(&self.lists.items[..])
            + size_of_val(&self.calls[..])
    }

    /// Empties a tape and keeps its memory.
    pub fn clear(&mut self) {
        self.nodes.clear();
        self.values.clear();
        self.lists.items.clear();
        self.lists.ends.clear();
        self.calls.clear();
    }

    /// Forgets all that a trace has recorded since the mark.
    pub fn truncate(&mut self, mark: Mark) {
        let size = mark.nodes as usize;
        for node in self.nodes.drain(size..) {
            if let Node::Operation(_, a, b) = node
                && let Some(operand) = a.node().max(b.node())
                && self.first_user[operand as usize] >= mark.nodes
            {
                self.first_user[operand as usize] = 0;
            }
        }
        self.values.truncate(size);
        self.first_user.truncate(size);
        self.later_users.forget_from(mark.nodes);
        self.checks.all.truncate(mark.checks);
        self.calls.truncate(mark.calls);
        self.known_calls.retain(|_, call| *call < mark.calls);
        self.lists.ends.truncate(mark.lists);
        self.lists.items.truncate(self.lists.ends.last().copied().unwrap_or(0));
        self.lists.by_hash.forget_from(mark.lists as u32);
    }

    /// Frees what only recording needs.
    pub fn seal(&mut self) {
        self.nodes.shrink_to_fit();
        self.values = Vec::new();
        self.first_user = Vec::new();
        self.later_users = Memo::default();
        self.known_calls = FxHashMap::default();
        self.lists.by_hash = Memo::default();
    }

    /// Makes this the thread's current graph during `work`. Recordings nest, but a recorded value
    /// means something only in its own graph, so `work` must not use those of an outer one.
    pub fn record<T>(&mut self, work: impl FnOnce() -> T) -> T {
        struct Restore<'a>(&'a mut Graph);
        impl Drop for Restore<'_> {
            fn drop(&mut self) {
                with_graph(|current| std::mem::swap(current, self.0));
            }
        }
        with_graph(|current| std::mem::swap(current, self));
        let _restore = Restore(self);
        work()
    }

    #[inline]
    pub fn value(&self, x: Real) -> f64 {
        x.as_constant().unwrap_or_else(|| self.values[x.node().unwrap_or_default() as usize])
    }

    #[inline]
    pub fn push(&mut self, node: Node, value: f64) -> Real {
        self.nodes.push(node);
        self.values.push(value);
        if self.tracing {
            self.first_user.push(0);
        }
        Real::from_node(self.nodes.len() as u32 - 1)
    }

    #[inline]
    pub fn operation(&mut self, op: Op, a: Real, b: Real) -> Real {
        if self.nodes.len() > MOST_NODES.get() && (self.peeked || !self.tracing) {
            return Real::NAN;
        }
        let node = Node::Operation(op, a, b);
        if self.tracing
            && let Some(known) = self.find_or_announce(node, a.node().max(b.node()))
        {
            return known;
        }
        self.push(node, op.value(self.value(a), self.value(b)))
    }

    pub fn linear(&mut self, terms: &[Real], weights: Option<&[Real]>) -> Real {
        let node = Node::Linear {
            terms: self.list(terms),
            weights: weights.map(|weights| self.list(weights)),
        };
        if self.tracing
            && let Some(known) = self.find_or_announce(node, None)
        {
            return known;
        }
        let values = terms.iter().map(|&term| self.value(term));
        let value = match weights {
            Some(weights) => {
                values.zip(weights).map(|(term, &weight)| term * self.value(weight)).sum()
            }
            None => values.sum(),
        };
        self.push(node, value)
    }

    /// Gives the numbers of the call's results.
    pub fn push_call(
        &mut self,
        kernel: Arc<dyn Kernel>,
        inputs: &[Real],
        results: &[f64],
        memory: Memory,
        is_wanted: bool,
    ) -> Range<u32> {
        let (call, first_output) = (self.calls.len() as u32, self.nodes.len() as u32);
        let (inputs, outputs) = (self.list(inputs), results.len() as u32);
        self.calls.push(Call { kernel, inputs, first_output, outputs, memory, is_wanted });
        results.iter().for_each(|&result| _ = self.push(Node::Output { call }, result));
        first_output..first_output + outputs
    }

    /// The equal node, if there is one; otherwise notes that `node` is pushed next.
    #[inline(always)]
    fn find_or_announce(&mut self, node: Node, newest_operand: Option<u32>) -> Option<Real> {
        let next = self.nodes.len() as u32;
        self.operations += 1;
        if let Some(operand) = newest_operand {
            let first = &mut self.first_user[operand as usize];
            if *first == 0 {
                *first = next;
                return None;
            }
            if self.nodes[*first as usize] == node {
                return Some(Real::from_node(*first));
            }
        }
        let is_equal = |known: u32| self.nodes[known as usize] == node;
        self.later_users.find(node, next, is_equal).map(Real::from_node)
    }

    pub(crate) fn list(&mut self, list: &[Real]) -> ListId {
        self.operations += list.len() / 4;
        let Lists { items, ends, by_hash } = &mut self.lists;
        let next = ends.len() as u32;
        let is_equal = |known| items[extent(ends, ListId(known))] == *list;
        if self.tracing
            && let Some(known) = by_hash.find(list, next, is_equal)
        {
            return ListId(known);
        }
        items.extend_from_slice(list);
        ends.push(items.len());
        ListId(next)
    }
}

#[inline]
fn extent(ends: &[usize], ListId(list): ListId) -> Range<usize> {
    list.checked_sub(1).map_or(0, |previous| ends[previous as usize])..ends[list as usize]
}

impl Lists {
    pub fn count(&self) -> usize {
        self.ends.len()
    }
}

impl std::ops::Index<ListId> for Lists {
    type Output = [Real];

    #[inline]
    fn index(&self, list: ListId) -> &[Real] {
        &self.items[extent(&self.ends, list)]
    }
}
