//! Which nodes are stored, and which are computed inside the formulas that use them.
//!
//! A node with one user joins that user's formula. But equal data makes observations share nodes
//! at random, which would give each row another shape; so nodes of the same structure, a *class*,
//! are stored or recomputed together.

use rustc_hash::FxHashMap;
use stan_autodiff::{Graph, Node, Op, Real};

use super::is_costly;
use crate::simplify::{Objective, Requirements};

/// A sum of up to this many terms is written out in its formula.
const SHORT_SUM: usize = 16;
/// From this many rows over one list of values, inner products become a dense product.
pub(super) const DENSE_ROWS: u32 = 8;
/// A class with this many nodes is worth running on tiles.
const WIDE: u32 = 12;
const DEEPEST_FORMULA: u8 = 40;
/// Without a lower limit on values that a formula uses twice, a whole recurrence would be one.
const DEEPEST_SHARING: u8 = 9;
const DEEPEST_CLASS: u8 = 48;

const CONSTANT_CLASS: u32 = 0;
const OPAQUE_CLASS: u32 = 1;
/// Far down a recurrence, where every node would be a class of its own.
const DEEP_CLASS: u32 = 2;

const NO_OWNER: u32 = u32::MAX;
const SEVERAL_OWNERS: u32 = u32::MAX - 1;

#[derive(Clone, Copy, Default)]
pub(super) struct Facts {
    pub is_live: bool,
    pub is_differentiated: bool,
    pub is_checked: bool,
    /// Whether a branch may discard it.
    pub is_masked: bool,
    /// Whether anything reads it, apart from the sum of terms.
    pub is_used: bool,
    /// Whether it is the result of a row of its own.
    pub is_root: bool,
    has_narrow_user: bool,
    has_two_users: bool,
    depth: u8,
}

#[derive(Clone, Copy, Default)]
struct Class {
    count: u32,
    depth: u8,
    is_costly: bool,
}

struct Cutter<'a> {
    graph: &'a Graph,
    list_rows: &'a [u32],
    facts: Vec<Facts>,
    class_of: Vec<u32>,
    classes: Vec<Class>,
    /// The root whose formula holds all of a node's users, and how many formulas would hold it.
    owners: Vec<u32>,
    copies: Vec<u32>,
}

/// How many inner products each list of values enters.
pub(super) fn list_rows(graph: &Graph) -> Vec<u32> {
    let mut rows = vec![0; graph.lists.count()];
    for node in &graph.nodes {
        if let Node::Linear { terms, weights: Some(_) } = node {
            rows[terms.0 as usize] += 1;
        }
    }
    rows
}

/// Whether a node can stand inside a formula.
pub(super) fn is_fusable(graph: &Graph, list_rows: &[u32], node: Node) -> bool {
    match node {
        Node::Operation(..) => true,
        Node::Linear { terms, weights } => {
            graph.lists[terms].len() <= SHORT_SUM
                && (weights.is_none() || list_rows[terms.0 as usize] < DENSE_ROWS)
        }
        Node::Input | Node::Output { .. } => false,
    }
}

#[inline]
fn for_each_operand(graph: &Graph, node: u32, mut visit: impl FnMut(Real)) {
    match graph.nodes[node as usize] {
        Node::Input => {}
        Node::Operation(_, a, b) => [a, b].into_iter().for_each(visit),
        Node::Linear { terms, .. } => graph.lists[terms].iter().copied().for_each(visit),
        Node::Output { call } => match &graph.calls[call as usize] {
            call if call.first_output == node => {
                graph.lists[call.inputs].iter().copied().for_each(visit)
            }
            call => visit(Real::from_node(call.first_output)),
        },
    }
}

pub(super) fn cut(
    graph: &Graph,
    list_rows: &[u32],
    objective: &Objective,
    requirements: &Requirements,
    outputs: &[Real],
) -> Vec<Facts> {
    let size = graph.nodes.len();
    let mut cutter = Cutter {
        graph,
        list_rows,
        facts: vec![Facts::default(); size],
        class_of: vec![OPAQUE_CLASS; size],
        classes: vec![
            Class::default(),
            Class::default(),
            Class { depth: DEEPEST_CLASS, ..Class::default() },
        ],
        owners: vec![NO_OWNER; size],
        copies: vec![0; size],
    };
    cutter.find_live(objective, requirements, outputs);
    cutter.classify();
    cutter.decide_all();
    cutter.facts
}

impl Cutter<'_> {
    fn is_fusable(&self, node: u32) -> bool {
        is_fusable(self.graph, self.list_rows, self.graph.nodes[node as usize])
    }

    fn find_live(&mut self, objective: &Objective, requirements: &Requirements, outputs: &[Real]) {
        for &(node, _) in &objective.terms {
            self.facts[node as usize] =
                Facts { is_live: true, is_differentiated: true, is_root: true, ..Facts::default() };
        }
        let wanted = self
            .graph
            .calls
            .iter()
            .filter(|call| call.is_wanted && call.outputs > 0)
            .map(|call| call.first_output);
        for node in outputs.iter().filter_map(|output| output.node()).chain(wanted) {
            let facts = &mut self.facts[node as usize];
            (facts.is_live, facts.is_used, facts.is_root) = (true, true, true);
        }
        for &(node, ..) in &requirements.bounds {
            let facts = &mut self.facts[node as usize];
            (facts.is_live, facts.is_checked) = (true, true);
        }
        for node in (0..self.facts.len() as u32).rev() {
            let user = self.facts[node as usize];
            if user.is_live {
                let reads_stored = !self.is_fusable(node);
                let masks = user.is_differentiated
                    && (user.is_masked
                        || matches!(self.graph.nodes[node as usize], Node::Operation(op, ..) if op.is_mask()));
                self.facts[node as usize].is_root |= reads_stored;
                for_each_operand(self.graph, node, |operand| {
                    let Some(operand) = operand.node() else { return };
                    let facts = &mut self.facts[operand as usize];
                    (facts.is_live, facts.is_used) = (true, true);
                    facts.is_differentiated |= user.is_differentiated;
                    facts.is_masked |= masks;
                    facts.is_root |= reads_stored;
                });
            }
        }
    }

    /// A class is numbered after those of its operands.
    fn classify(&mut self) {
        let mut numbers: FxHashMap<(Op, u32, u32), u32> = FxHashMap::default();
        for node in 0..self.facts.len() as u32 {
            if !self.facts[node as usize].is_live || !self.is_fusable(node) {
                continue;
            }
            let class_of =
                |x: Real| x.node().map_or(CONSTANT_CLASS, |node| self.class_of[node as usize]);
            let mut combine = |op: Op, a: u32, b: u32| {
                let (first, second) = (self.classes[a as usize], self.classes[b as usize]);
                let depth = first.depth.max(second.depth) + 1;
                if depth > DEEPEST_CLASS {
                    return DEEP_CLASS;
                }
                *numbers.entry((op, a, b)).or_insert_with(|| {
                    self.classes.push(Class {
                        count: 0,
                        depth,
                        is_costly: is_costly(op) || first.is_costly || second.is_costly,
                    });
                    self.classes.len() as u32 - 1
                })
            };
            let class = match self.graph.nodes[node as usize] {
                Node::Operation(op, a, b) => combine(op, class_of(a), class_of(b)),
                Node::Linear { terms, .. } => self.graph.lists[terms]
                    .iter()
                    .fold(CONSTANT_CLASS, |sum, &term| combine(Op::Add, sum, class_of(term))),
                _ => OPAQUE_CLASS,
            };
            self.class_of[node as usize] = class;
            self.classes[class as usize].count += 1;
        }
    }

    /// Decides for each node after all its users.
    fn decide_all(&mut self) {
        let mut ends: Vec<usize> = self
            .classes
            .iter()
            .scan(0, |end, class| Some(std::mem::replace(end, *end + class.count as usize)))
            .collect();
        let mut members = vec![0; self.classes.iter().map(|class| class.count as usize).sum()];
        for (node, &class) in
            self.class_of.iter().enumerate().filter(|&(_, &class)| class != OPAQUE_CLASS)
        {
            members[ends[class as usize]] = node as u32;
            ends[class as usize] += 1;
        }
        for &node in members[..ends[DEEP_CLASS as usize]].iter().rev() {
            self.decide(node, None, true);
        }
        for class in (DEEP_CLASS as usize + 1..self.classes.len()).rev() {
            let members = &members[ends[class - 1]..ends[class]];
            let stored = self.store_together(self.classes[class], members);
            members
                .iter()
                .for_each(|&node| self.decide(node, stored, members.len() < WIDE as usize / 2));
        }
    }

    /// Whether all of a class are stored, or none; `None` leaves it to each node.
    fn store_together(&self, class: Class, members: &[u32]) -> Option<bool> {
        if class.count < WIDE {
            return None;
        }
        let open = members
            .iter()
            .map(|&node| node as usize)
            .filter(|&node| !self.facts[node].is_root && self.facts[node].is_used);
        let (mut count, mut shared, mut copies, mut under_narrow) = (0_u64, 0, 0, 0);
        for node in open {
            let is_shared = self.owners[node] == SEVERAL_OWNERS;
            count += 1;
            shared += u64::from(is_shared);
            copies += if is_shared { u64::from(self.copies[node]) } else { 1 };
            under_narrow += u64::from(self.facts[node].has_narrow_user);
        }
        match shared {
            // What a recurrence needs, but does not feed, runs on tiles before it.
            _ if class.is_costly && 2 * under_narrow > count => Some(true),
            0 => None,
            _ if shared == count => Some(true),
            _ => Some(4 * copies > count * if class.is_costly { 5 } else { 8 }),
        }
    }

    fn decide(&mut self, node: u32, class_is_stored: Option<bool>, is_narrow: bool) {
        let index = node as usize;
        let (facts, owner) = (self.facts[index], self.owners[index]);
        let is_shared = owner == SEVERAL_OWNERS;
        let is_root = match self.graph.nodes[index] {
            _ if facts.is_root || owner == NO_OWNER || facts.depth > DEEPEST_FORMULA => true,
            // Multiplying a column of data again is cheaper than looking the product up.
            Node::Operation(Op::Mul, a, b) if self.scales_stored(a, b) => false,
            _ => class_is_stored
                .unwrap_or(is_shared || (facts.has_two_users && facts.depth > DEEPEST_SHARING)),
        };
        self.facts[index].is_root = is_root;
        let (owner, copies, depth) = match is_root {
            true => (node, 1, 1),
            false => (owner, if is_shared { self.copies[index] } else { 1 }, facts.depth + 1),
        };
        for_each_operand(self.graph, node, |operand| {
            let Some(operand) = operand.node().map(|operand| operand as usize) else { return };
            let (facts, current) = (&mut self.facts[operand], self.owners[operand]);
            facts.has_two_users |= current != NO_OWNER;
            facts.has_narrow_user |= is_narrow;
            facts.depth = facts.depth.max(depth);
            if current != owner || owner == SEVERAL_OWNERS {
                self.copies[operand] = self.copies[operand].saturating_add(copies);
                self.owners[operand] = if current == NO_OWNER { owner } else { SEVERAL_OWNERS };
            }
        });
    }

    /// Whether a product is data times one of a few values, such as a regression coefficient.
    fn scales_stored(&self, a: Real, b: Real) -> bool {
        let is_plain = |x: Real| {
            x.node().is_some_and(|node| {
                self.classes[self.class_of[node as usize] as usize].count < WIDE
            })
        };
        (a.is_constant() && is_plain(b)) || (b.is_constant() && is_plain(a))
    }
}
