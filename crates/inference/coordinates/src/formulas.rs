//! The few formulas of a graph that give locations and scales, on plain numbers.

use rustc_hash::{FxHashMap, FxHashSet};
use stan_autodiff::{Graph, Node, Op, Real};

/// A formula with more steps than this costs too much to follow.
const LONGEST: usize = 400;

/// The place of a number. The coordinates come first.
pub type Slot = usize;

#[derive(Clone, Copy)]
pub struct Step {
    op: Op,
    operands: [u32; 2],
    result: u32,
}

impl Step {
    /// A formula from a branch may be undefined where the program takes the other branch. The map
    /// must still reach such points, and any number serves.
    #[inline(always)]
    pub fn run(&self, values: &mut [f64]) {
        let [a, b] = self.operands.map(|slot| values[slot as usize]);
        values[self.result as usize] = match self.op {
            Op::Add => a + b,
            Op::Sub => a - b,
            Op::Mul => a * b,
            op => Some(op.value(a, b)).filter(|value| !value.is_nan()).unwrap_or(1.0),
        };
    }

    /// Moves the result's adjoint to the operands.
    #[inline(always)]
    pub fn pull_back(&self, values: &[f64], adjoints: &mut [f64]) {
        let adjoint = std::mem::take(&mut adjoints[self.result as usize]);
        let [a, b] = self.operands.map(|slot| values[slot as usize]);
        let partials = match self.op {
            Op::Add => [1.0, 1.0],
            Op::Sub => [1.0, -1.0],
            Op::Mul => [b, a],
            _ if adjoint == 0.0 => return,
            op if values[self.result as usize] == 1.0 && op.value(a, b).is_nan() => return,
            _ => self.partials(a, b, values[self.result as usize]),
        };
        for (slot, partial) in self.operands.into_iter().zip(partials) {
            adjoints[slot as usize] += adjoint * partial;
        }
    }

    #[inline(always)]
    fn partials(&self, a: f64, b: f64, result: f64) -> [f64; 2] {
        let partial = |side: usize| match self.op.differentiable()[side] {
            true => self.op.partial(side, a.into(), b.into(), result.into()).current(),
            false => 0.0,
        };
        [partial(0), partial(1)]
    }
}

pub struct Formulas {
    dimension: usize,
    /// For each slot, its value if it is a constant.
    pub constants: Vec<f64>,
    /// For each slot, the step that computes it from earlier ones.
    steps: Vec<Option<Step>>,
    slots: FxHashMap<Real, Slot>,
}

/// What one number is computed from.
#[derive(Default)]
pub struct Sources {
    pub coordinates: Vec<usize>,
    /// In an order in which they can run.
    pub steps: Vec<Step>,
}

impl Formulas {
    pub fn new(dimension: usize) -> Formulas {
        let slots = (0..dimension).map(|index| (Real::from_node(index as u32), index)).collect();
        Formulas { dimension, constants: vec![0.0; dimension], steps: vec![None; dimension], slots }
    }

    pub fn constant(&mut self, value: f64) -> Slot {
        let known = self.slots.get(&value.into()).copied();
        known.unwrap_or_else(|| {
            self.slots.insert(value.into(), self.steps.len());
            self.constants.push(value);
            self.steps.push(None);
            self.steps.len() - 1
        })
    }

    /// Later formulas take the node from this slot.
    pub fn define(&mut self, node: Real, slot: Slot) {
        self.slots.insert(node, slot);
    }

    pub fn is_constant(&self, slot: Slot) -> bool {
        slot >= self.dimension && self.steps[slot].is_none()
    }

    /// Copies a node's formula. `None` where it is long, or calls a kernel.
    pub fn add(&mut self, graph: &Graph, x: Real) -> Option<Slot> {
        let slot = self.copy(graph, x, &mut { LONGEST })?;
        (self.reach(slot, LONGEST, &mut FxHashSet::default()).len() <= LONGEST).then_some(slot)
    }

    fn copy(&mut self, graph: &Graph, x: Real, room: &mut usize) -> Option<Slot> {
        let Some(node) = x.node() else { return Some(self.constant(x.current())) };
        if let Some(&slot) = self.slots.get(&x) {
            return Some(slot);
        }
        *room = room.checked_sub(1)?;
        let slot = match graph.nodes[node as usize] {
            Node::Operation(op, a, b) => {
                let operands = [self.copy(graph, a, room)?, self.copy(graph, b, room)?];
                self.step(op, operands)
            }
            Node::Linear { terms, weights } => {
                *room = room.checked_sub(graph.lists[terms].len())?;
                let mut sum = None;
                for (index, &term) in graph.lists[terms].iter().enumerate() {
                    let weight = weights.map_or(1.0, |list| graph.lists[list][index].current());
                    if weight != 0.0 {
                        let operands = [self.copy(graph, term, room)?, self.constant(weight)];
                        let term = self.step(Op::Mul, operands);
                        sum = Some(sum.map_or(term, |sum| self.step(Op::Add, [sum, term])));
                    }
                }
                sum.unwrap_or_else(|| self.constant(0.0))
            }
            _ => return None,
        };
        self.slots.insert(x, slot);
        Some(slot)
    }

    pub fn step(&mut self, op: Op, operands: [Slot; 2]) -> Slot {
        let neutral = match op {
            Op::Add => 0.0,
            Op::Mul => 1.0,
            _ => f64::NAN,
        };
        let is_neutral = |slot: Slot| self.is_constant(slot) && self.constants[slot] == neutral;
        if let Some(side) = operands.iter().position(|&slot| is_neutral(slot)) {
            return operands[1 - side];
        }
        let result = self.steps.len();
        let operands = operands.map(|slot| slot as u32);
        self.steps.push(Some(Step { op, operands, result: result as u32 }));
        self.constants.push(0.0);
        result
    }

    pub fn sources(&self, slot: Slot) -> Sources {
        self.new_sources(slot, &mut FxHashSet::default())
    }

    /// Leaves out the slots that have been seen, and adds the others to them.
    pub fn new_sources(&self, slot: Slot, seen: &mut FxHashSet<Slot>) -> Sources {
        let mut slots = self.reach(slot, usize::MAX, seen);
        slots.sort_unstable();
        let steps = slots.iter().filter_map(|&slot| self.steps[slot]).collect();
        slots.retain(|&slot| slot < self.dimension);
        Sources { coordinates: slots, steps }
    }

    /// It stops once it has more than `most`.
    fn reach(&self, slot: Slot, most: usize, seen: &mut FxHashSet<Slot>) -> Vec<Slot> {
        let (mut reached, mut pending) = (Vec::new(), vec![slot]);
        while let Some(slot) = pending.pop().filter(|_| reached.len() <= most) {
            if !self.is_constant(slot) && seen.insert(slot) {
                reached.push(slot);
                pending.extend(
                    self.steps[slot].iter().flat_map(|step| step.operands.map(|slot| slot as Slot)),
                );
            }
        }
        reached
    }

    /// The steps that give all these slots.
    pub fn program(&self, slots: impl Iterator<Item = Slot>) -> Vec<Step> {
        let mut seen = FxHashSet::default();
        slots.flat_map(|slot| self.new_sources(slot, &mut seen).steps).collect()
    }
}
