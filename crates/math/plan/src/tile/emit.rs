//! Choosing places and instructions for a formula and its effects.

use stan_autodiff::{Graph, Node, Op, Real};

use super::build::{Source, Tiler, column};
use super::{Extent, Instruction, Lookup, Place, Program, TILE};
use crate::division::Division;
use crate::formula::Scaled;
use crate::group::is_costly;
use crate::memory::{LANES, MemoryLayout};

pub(super) enum Effect {
    Require(Real, f64, f64),
    /// Adds a multiple of the rows' products to one number. With another operation than `Mul`,
    /// the rows are logarithms.
    Sum {
        slot: u32,
        factor: Real,
        op: Op,
        a: Real,
        b: Real,
    },
    Accumulate(Place, Real, Real),
    Scatter(Lookup, Scaled),
    Store(Place, Real),
}

impl Effect {
    fn operands(&self) -> [Real; 3] {
        match *self {
            Effect::Sum { factor, a, b, .. } => [a, b, factor],
            Effect::Accumulate(_, a, b) => [a, b, Real::ZERO],
            Effect::Scatter(_, Scaled { factor, rest }) => [rest, Real::ZERO, factor],
            Effect::Require(x, ..) | Effect::Store(_, x) => [x, Real::ZERO, Real::ZERO],
        }
    }
}

/// Gives each node a place, and writes the instructions that its effects need.
pub(super) struct Emitter<'a> {
    tiler: &'a mut Tiler,
    layout: &'a mut MemoryLayout,
    graph: &'a Graph,
    sources: &'a [Source],
    /// Whether each operation must round as the scalar primitive does.
    is_exact: bool,
    is_uniform: Vec<bool>,
    /// How many reads of each node are still to come.
    reads: Vec<u32>,
    /// Places chosen beforehand, for the results and for what the reverse program needs.
    reserved: Vec<Option<Place>>,
    places: Vec<Option<Place>>,
    free: Vec<u32>,
    program: Program,
}

impl<'a> Emitter<'a> {
    pub fn new(
        tiler: &'a mut Tiler,
        layout: &'a mut MemoryLayout,
        graph: &'a Graph,
        sources: &'a [Source],
        rows: usize,
        is_exact: bool,
    ) -> Self {
        let size = graph.nodes.len();
        let is_uniform = derived(graph, |node| matches!(sources[node], Source::Uniform(_)), true);
        let (free, program) = (
            tiler.temporaries.clone(),
            Program { division: Division::whole(rows), ..Program::default() },
        );
        Emitter {
            tiler,
            layout,
            graph,
            sources,
            is_exact,
            is_uniform,
            reads: vec![0; size],
            reserved: vec![None; size],
            places: vec![None; size],
            free,
            program,
        }
    }

    fn operands_of(&self, node: u32) -> [Real; 2] {
        match self.graph.nodes[node as usize] {
            Node::Operation(_, a, b) => [a, b],
            _ => [Real::ZERO; 2],
        }
    }

    fn count_read(&mut self, x: Real) {
        let Some(node) = x.node() else { return };
        self.reads[node as usize] += 1;
        if self.reads[node as usize] == 1 {
            self.operands_of(node).into_iter().for_each(|operand| self.count_read(operand));
        }
    }

    pub fn emit_all(
        &mut self,
        forward: Vec<Effect>,
        reverse: Vec<Effect>,
        reverse_seed: Option<u32>,
    ) -> (Program, Option<Program>) {
        forward.iter().chain(&reverse).flat_map(Effect::operands).for_each(|x| self.count_read(x));
        for effect in &forward {
            if let Effect::Store(place, value) = effect
                && let Some(node) = value.node().filter(|&node| !self.is_uniform[node as usize])
            {
                self.reserved[node as usize] = Some(*place);
            }
        }
        // The forward program saves each value that the reverse one reads, unless it depends on the
        // result's adjoint (the seed), which is not known yet.
        let needs_seed = derived(self.graph, |node| Some(node as u32) == reverse_seed, false);
        let users = (0..needs_seed.len()).filter(|&node| needs_seed[node] && self.reads[node] > 0);
        let read = users
            .flat_map(|node| self.operands_of(node as u32))
            .chain(reverse.iter().flat_map(Effect::operands));
        let saved: Vec<u32> =
            read.filter_map(Real::node).filter(|&node| !needs_seed[node as usize]).collect();
        for &node in &saved {
            let is_computed = !self.is_uniform[node as usize]
                && !matches!(self.sources.get(node as usize), Some(Source::Column(_)));
            if is_computed && self.reserved[node as usize].is_none() {
                self.reserved[node as usize] =
                    Some(column(self.layout.allocate_lines(self.program.division.rows()), false));
            }
        }

        forward.into_iter().for_each(|effect| self.emit(effect));
        saved.into_iter().for_each(|node| _ = self.place(Real::from_node(node)));
        let empty = Program { division: self.program.division, ..Program::default() };
        let forward = std::mem::replace(&mut self.program, empty);
        reverse.into_iter().for_each(|effect| self.emit(effect));
        (
            forward,
            Some(std::mem::take(&mut self.program)).filter(|program| !program.body.is_empty()),
        )
    }

    fn emit(&mut self, effect: Effect) {
        let operands = effect.operands();
        let [a, b, factor] = operands.map(|x| self.place(x));
        let is_uniform = a.extent == Extent::Uniform;
        let instruction = match effect {
            Effect::Require(_, lower, upper) => Some(Instruction::Require { x: a, lower, upper }),
            Effect::Sum { slot, op: Op::Mul, .. } => Some(Instruction::Dot { slot, factor, a, b }),
            Effect::Sum { slot, op, .. } => {
                Some(Instruction::SumLogarithms { slot, factor, op, a, b })
            }
            Effect::Accumulate(result, ..) => Some(Instruction::Accumulate { result, a, b }),
            Effect::Scatter(to, _) => Some(Instruction::Scatter {
                amounts: self.for_each_row(a, b),
                factor,
                to,
                shift: self.layout.adjoints,
            }),
            Effect::Store(result, _) => {
                (result != a).then_some(Instruction::Apply { op: Op::Sub, result, a, b })
            }
        };
        let is_once = is_uniform && matches!(instruction, Some(Instruction::Require { .. }));
        if is_once { &mut self.program.prologue } else { &mut self.program.body }
            .extend(instruction);
        operands.into_iter().for_each(|x| self.release(x));
    }

    /// A uniform number spread over a tile, for the very next instruction; any other as it is.
    fn for_each_row(&mut self, x: Place, zero: Place) -> Place {
        if x.extent != Extent::Uniform {
            return x;
        }
        let result = self.temporary();
        self.program.body.push(Instruction::Apply { op: Op::Sub, result, a: x, b: zero });
        self.free.push(result.start);
        result
    }

    /// Computes a number, unless that has been done.
    fn place(&mut self, x: Real) -> Place {
        let Some(node) = x.node().map(|node| node as usize) else {
            let Tiler { data, uniform_data, .. } = &mut *self.tiler;
            let start = *uniform_data
                .entry(x)
                .or_insert_with(|| data.append(std::iter::once(x.current()), x.current()));
            return Place { start, is_data: true, extent: Extent::Uniform };
        };
        if let Some(place) = self.places[node] {
            return place;
        }
        let operands = self.fused_operands(node);
        let places = operands.map(|operand| operand.map(|operand| self.place(operand)));
        let result = match self.sources.get(node) {
            Some(Source::Column(place)) => return *place,
            // Taken before the operands are released, since a kernel may read them again.
            _ => self.allocate(node),
        };
        let instruction = match (self.graph.nodes[node], places, self.sources.get(node)) {
            (_, _, Some(Source::Uniform(slot))) => Instruction::Splat { result, slot: *slot },
            (_, _, Some(Source::Scattered(from))) => {
                Instruction::Gather { result, from: from.clone() }
            }
            (_, [Some(a), Some(b), Some(c)], _) => Instruction::MulAdd { result, a, b, c },
            (Node::Operation(op, ..), [Some(a), Some(b), None], _)
                if self.is_exact && is_costly(op) =>
            {
                Instruction::ApplyExactly { op, result, a, b }
            }
            (Node::Operation(op, ..), [Some(a), Some(b), None], _) => {
                Instruction::Apply { op, result, a, b }
            }
            _ => unreachable!("a formula holds only operands and operations"),
        };
        if self.is_uniform[node] { &mut self.program.prologue } else { &mut self.program.body }
            .push(instruction);
        operands.into_iter().flatten().for_each(|operand| self.release(operand));
        *self.places[node].insert(result)
    }

    /// Three operands where the node adds a product that nothing else reads.
    fn fused_operands(&self, node: usize) -> [Option<Real>; 3] {
        let Node::Operation(op, a, b) = self.graph.nodes[node] else { return [None; 3] };
        let factors = |x: Real| {
            let node = x.node()? as usize;
            let is_private = self.reads[node] == 1
                && self.places[node].is_none()
                && self.reserved[node].is_none()
                && !self.is_uniform[node];
            match self.graph.nodes[node] {
                Node::Operation(Op::Mul, first, second) if is_private && op == Op::Add => {
                    Some((first, second))
                }
                _ => None,
            }
        };
        match (factors(a), factors(b)) {
            _ if self.is_exact => [Some(a), Some(b), None],
            (_, Some((first, second))) => [first, second, a].map(Some),
            (Some((first, second)), _) => [first, second, b].map(Some),
            _ => [Some(a), Some(b), None],
        }
    }

    fn allocate(&mut self, node: usize) -> Place {
        if self.is_uniform[node] {
            return Place {
                start: self.layout.allocate_lines(LANES),
                is_data: false,
                extent: Extent::Uniform,
            };
        }
        self.reserved[node].unwrap_or_else(|| self.temporary())
    }

    fn temporary(&mut self) -> Place {
        let start = self.free.pop().unwrap_or_else(|| {
            // An odd number of lines keeps temporaries from competing for the same sets of the
            // cache.
            let start = self.layout.allocate_lines(TILE + LANES);
            self.tiler.temporaries.push(start);
            start
        });
        Place { start, is_data: false, extent: Extent::Temporary }
    }

    fn release(&mut self, x: Real) {
        let Some(node) = x.node().map(|node| node as usize) else { return };
        self.reads[node] -= 1;
        if let Some(place) = self.places[node]
            .filter(|place| self.reads[node] == 0 && place.extent == Extent::Temporary)
        {
            self.free.push(place.start);
        }
    }
}

/// For each node, whether all (or else any) of the inputs that it derives from have a property.
fn derived(graph: &Graph, of_input: impl Fn(usize) -> bool, all: bool) -> Vec<bool> {
    let mut has: Vec<bool> = Vec::with_capacity(graph.nodes.len());
    for (index, &node) in graph.nodes.iter().enumerate() {
        let of = |x: Real| x.node().map_or(all, |node| has[node as usize]);
        has.push(match node {
            Node::Operation(_, a, b) if all => of(a) && of(b),
            Node::Operation(_, a, b) => of(a) || of(b),
            _ => of_input(index),
        });
    }
    has
}
