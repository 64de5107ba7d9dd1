//! Scalar code under construction: a graph of operations, and the stores and checks (its *effects*)
//! that use their results.

use rustc_hash::FxHashMap;
use stan_autodiff::{Graph, Node, Op, Real, input};

use super::{Address, Instruction, ScalarCode};

#[derive(Clone, Copy)]
pub(crate) enum Effect {
    Store(Address),
    AddTo(Address),
    Require(f64, f64),
}

/// No effect may write what the same draft loads, since loads are put off until they are needed.
pub(crate) struct Draft {
    graph: Graph,
    loads: FxHashMap<Real, Address>,
    pub effects: Vec<(Real, Effect)>,
}

impl Default for Draft {
    fn default() -> Draft {
        Draft { graph: Graph::trace(), loads: FxHashMap::default(), effects: Vec::new() }
    }
}

impl Draft {
    /// Runs `work` with this draft's graph as the current one.
    pub fn record<T>(&mut self, work: impl FnOnce(&mut Draft) -> T) -> T {
        let mut graph = std::mem::take(&mut self.graph);
        let result = graph.record(|| work(self));
        self.graph = graph;
        result
    }

    pub fn graph(&self) -> &Graph {
        &self.graph
    }

    pub fn load(&mut self, address: Address) -> Real {
        self.load_as(address, 0.0)
    }

    /// Records a load from the address, whose result is taken to be `value` while recording.
    pub fn load_as(&mut self, address: Address, value: f64) -> Real {
        let loaded = input(value);
        self.loads.insert(loaded, address);
        loaded
    }

    pub fn require(&mut self, checks: &[(Real, f64, f64)]) {
        self.effects
            .extend(checks.iter().map(|&(x, lower, upper)| (x, Effect::Require(lower, upper))));
    }

    /// Only what the effects need, each effect as early as it can be.
    pub fn finish(mut self, is_loop: bool) -> ScalarCode {
        let mut is_live = vec![false; self.graph.nodes.len()];
        let mark = |is_live: &mut [bool], x: Real| {
            x.node().into_iter().for_each(|node| is_live[node as usize] = true)
        };
        self.effects.iter().for_each(|&(x, _)| mark(&mut is_live, x));
        for (index, &node) in self.graph.nodes.iter().enumerate().rev() {
            match node {
                Node::Operation(_, a, b) if is_live[index] => {
                    [a, b].into_iter().for_each(|x| mark(&mut is_live, x))
                }
                Node::Linear { terms, .. } if is_live[index] => {
                    self.graph.lists[terms].iter().for_each(|&x| mark(&mut is_live, x))
                }
                _ => {}
            }
        }

        let mut effects = std::mem::take(&mut self.effects);
        effects.sort_by_key(|(x, _)| x.node());
        let mut effects = effects.into_iter().peekable();
        let mut writer =
            Writer { draft: &self, instructions: Vec::new(), registers: vec![None; is_live.len()] };
        for node in std::iter::once(None)
            .chain((0..is_live.len() as u32).filter(|&node| is_live[node as usize]).map(Some))
        {
            node.into_iter().for_each(|node| writer.compute(node));
            while let Some((x, effect)) = effects.next_if(|(x, _)| x.node() == node) {
                let register = writer.read(x);
                writer.push(match effect {
                    Effect::Store(address) => Instruction::Store(address, register),
                    Effect::AddTo(address) => Instruction::AddTo(address, register),
                    Effect::Require(lower, upper) => Instruction::Require(register, lower, upper),
                });
            }
        }
        ScalarCode { instructions: writer.instructions, is_loop, native: None }
    }
}

/// A value loaded this many instructions ago is loaded again, which is cheaper than a spill.
const RELOAD_AFTER: usize = 48;

struct Writer<'a> {
    draft: &'a Draft,
    instructions: Vec<Instruction>,
    registers: Vec<Option<u32>>,
}

impl Writer<'_> {
    fn push(&mut self, instruction: Instruction) -> u32 {
        self.instructions.push(instruction);
        self.instructions.len() as u32 - 1
    }

    fn read(&mut self, x: Real) -> u32 {
        let Some(node) = x.node() else { return self.push(Instruction::Constant(x.current())) };
        match (self.registers[node as usize], self.draft.loads.get(&x)) {
            (Some(register), None) => register,
            (Some(register), _) if register as usize + RELOAD_AFTER > self.instructions.len() => {
                register
            }
            (_, Some(&address)) => {
                let register = self.push(Instruction::Load(address));
                *self.registers[node as usize].insert(register)
            }
            (None, None) => unreachable!("operands come before their users"),
        }
    }

    fn compute(&mut self, node: u32) {
        let lists = &self.draft.graph.lists;
        self.registers[node as usize] = match self.draft.graph.nodes[node as usize] {
            Node::Operation(op, a, b) => {
                let first = self.read(a);
                let second = if op.is_binary() { self.read(b) } else { first };
                Some(self.push(Instruction::Apply(op, first, second)))
            }
            Node::Linear { terms, weights } => {
                lists[terms].iter().enumerate().fold(None, |sum, (position, &term)| {
                    let mut term = self.read(term);
                    if let Some(weights) = weights {
                        let weight = self.read(lists[weights][position]);
                        term = self.push(Instruction::Apply(Op::Mul, weight, term));
                    }
                    Some(sum.map_or(term, |sum| self.push(Instruction::Apply(Op::Add, sum, term))))
                })
            }
            _ => None,
        };
    }
}
