//! Which nodes are stored, and which are computed inside the formulas that use them.
//!
//! A node with one user joins that user's formula. But equal data makes observations share nodes
//! at random, which would give each row another shape; so nodes of the same structure, a *class*,
//! are stored or recomputed together.

use bytemuck::Zeroable;
use rustc_hash::FxHashMap;
use stan_autodiff::{Node, Op, Real};

use super::live::{Facts, is_fusable};
use super::{Scope, is_costly};

/// A class with this many nodes is worth running on tiles.
const WIDE: u32 = 12;
const DEEPEST_FORMULA: u8 = 40;
/// Without a lower limit on values that a formula uses twice, a whole recurrence would be one.
const DEEPEST_SHARING: u8 = 9;
const DEEPEST_CLASS: u8 = 48;

const OPAQUE_CLASS: u32 = 0;
const CONSTANT_CLASS: u32 = 1;
/// Far down a recurrence, where every node would be a class of its own.
const DEEP_CLASS: u32 = 2;

/// Other owners are positions counted from 1.
const NO_OWNER: u32 = 0;
const SEVERAL_OWNERS: u32 = u32::MAX;

/// What has been decided about the nodes that read a node.
#[derive(Clone, Copy, Zeroable)]
struct Users {
    /// The root whose formula holds them all, and how many formulas would hold the node.
    owner: u32,
    copies: u16,
    depth: u8,
    has_narrow: bool,
    has_two: bool,
}

#[derive(Clone, Copy, Default)]
struct Class {
    count: u32,
    depth: u8,
    is_costly: bool,
}

struct Cutter<'a> {
    scope: &'a Scope<'a>,
    facts: &'a mut [Facts],
    class_of: Vec<u32>,
    classes: Vec<Class>,
    users: Vec<Users>,
}

/// Makes roots of more of the live nodes.
pub(super) fn cut(scope: &Scope<'_>, list_rows: &[u32], facts: &mut [Facts]) {
    let deep = Class { depth: DEEPEST_CLASS, ..Class::default() };
    let mut cutter = Cutter {
        scope,
        class_of: vec![OPAQUE_CLASS; facts.len()],
        classes: vec![Class::default(), Class::default(), deep],
        // Pages that hold only roots are never touched, and so take no memory.
        users: bytemuck::zeroed_vec(facts.len()),
        facts,
    };
    cutter.classify(list_rows);
    cutter.decide_all();
}

#[inline]
fn class_of(scope: &Scope<'_>, classes: &[u32], x: Real) -> u32 {
    let of_node = |node| scope.position(node).map_or(OPAQUE_CLASS, |position| classes[position]);
    x.node().map_or(CONSTANT_CLASS, of_node)
}

impl Cutter<'_> {
    /// A class is numbered after those of its operands.
    fn classify(&mut self, list_rows: &[u32]) {
        let scope = self.scope;
        let mut numbers: FxHashMap<(Op, u32, u32), u32> = FxHashMap::default();
        for node in 0..self.facts.len() {
            if !self.facts[node].is_live || !is_fusable(scope.graph, list_rows, scope.node_at(node))
            {
                continue;
            }
            let class_of = |x: Real| class_of(scope, &self.class_of, x);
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
            let class = match scope.node_at(node) {
                Node::Operation(op, a, b) => combine(op, class_of(a), class_of(b)),
                Node::Linear { terms, .. } => scope.graph.lists[terms]
                    .iter()
                    .fold(CONSTANT_CLASS, |sum, &term| combine(Op::Add, sum, class_of(term))),
                _ => OPAQUE_CLASS,
            };
            self.class_of[node] = class;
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
            let users = self.users[node];
            let is_shared = users.owner == SEVERAL_OWNERS;
            count += 1;
            shared += u64::from(is_shared);
            copies += if is_shared { u64::from(users.copies) } else { 1 };
            under_narrow += u64::from(users.has_narrow);
        }
        match shared {
            // A costly input of a recurrence is stored, so that it can be computed on tiles
            // beforehand.
            _ if class.is_costly && 2 * under_narrow > count => Some(true),
            0 => None,
            _ if shared == count => Some(true),
            _ => Some(4 * copies > count * if class.is_costly { 5 } else { 8 }),
        }
    }

    fn decide(&mut self, node: u32, class_is_stored: Option<bool>, is_narrow: bool) {
        let index = node as usize;
        let users = self.users[index];
        let is_shared = users.owner == SEVERAL_OWNERS;
        let is_root = match self.scope.node_at(index) {
            _ if self.facts[index].is_root || users.owner == NO_OWNER => true,
            _ if users.depth > DEEPEST_FORMULA => true,
            // Multiplying a column of data again is cheaper than looking the product up.
            Node::Operation(Op::Mul, a, b) if self.scales_stored(a, b) => false,
            _ => class_is_stored
                .unwrap_or(is_shared || (users.has_two && users.depth > DEEPEST_SHARING)),
        };
        self.facts[index].is_root = is_root;
        let (owner, copies, depth) = match is_root {
            true => (node + 1, 1, 1),
            false => (users.owner, if is_shared { users.copies } else { 1 }, users.depth + 1),
        };
        self.scope.for_each_operand(index, |operand| {
            if self.facts[operand].is_root {
                return;
            }
            let users = &mut self.users[operand];
            users.has_two |= users.owner != NO_OWNER;
            users.has_narrow |= is_narrow;
            users.depth = users.depth.max(depth);
            if users.owner != owner || owner == SEVERAL_OWNERS {
                users.copies = users.copies.saturating_add(copies);
                users.owner = if users.owner == NO_OWNER { owner } else { SEVERAL_OWNERS };
            }
        });
    }

    /// Whether a product is data times one of a few values, such as a regression coefficient.
    fn scales_stored(&self, a: Real, b: Real) -> bool {
        let is_plain = |x: Real| {
            !x.is_constant()
                && self.classes[class_of(self.scope, &self.class_of, x) as usize].count < WIDE
        };
        (a.is_constant() && is_plain(b)) || (b.is_constant() && is_plain(a))
    }
}
