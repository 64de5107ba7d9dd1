//! From a batch of rows to its tile programs.

use rustc_hash::FxHashMap;
use stan_autodiff::{Graph, Node, Op, Real, input};

use super::emit::{Effect, Emitter};
use super::{Extent, Lookup, Place, Program};
use crate::formula::simplified;
use crate::group::{Group, Role, Template};
use crate::memory::{Aligned, LANES, Layout};

/// What all of a plan's tile programs share.
#[derive(Default)]
pub(crate) struct Tiler {
    pub data: Aligned,
    pub(super) uniform_data: FxHashMap<Real, u32>,
    pub(super) temporaries: Vec<u32>,
}

/// Where the rows find one of their operands.
#[derive(Clone)]
pub(super) enum Source {
    Uniform(u32),
    /// Data, consecutive values, or the adjoints of the batch's results.
    Column(Place),
    Scattered(Lookup),
}

pub(super) fn column(start: u32, is_data: bool) -> Place {
    Place { start, is_data, extent: Extent::Column }
}

impl Tiler {
    /// The forward program, and for differentiated values the reverse one.
    pub fn build(
        &mut self,
        layout: &mut Layout,
        template: &Template,
        group: &Group,
        rows: &[u32],
        has_masks: bool,
    ) -> (Program, Option<Program>) {
        let mut graph = Graph::trace();
        let mut sources = Vec::new();
        let (mut forward, mut reverse) = (Vec::new(), Vec::new());
        let mut reverse_seed = None;
        graph.record(|| {
            let operands = self.operands(layout, group, rows, &mut sources);
            let results = layout.slots[group.nodes[rows[0] as usize] as usize];
            let seed = input(0.0);
            sources.push(Source::Column(match template.role {
                Role::Term => column(
                    self.data.append(rows.iter().map(|&row| group.weights[row as usize]), 0.0),
                    true,
                ),
                _ => column(results.wrapping_add(layout.adjoints), false),
            }));
            let formula = template.record(&operands);
            forward.extend(
                formula.checks.iter().map(|&(x, lower, upper)| Effect::Require(x, lower, upper)),
            );
            match template.role {
                Role::Term => forward.push(Effect::Sum(layout.target, seed, formula.value)),
                Role::Value { .. } => {
                    forward.push(Effect::Store(column(results, false), formula.value))
                }
                Role::Check => {}
            }
            if template.is_differentiated() {
                let mut adjoints = vec![Real::ZERO; sources.len()];
                for (operand, adjoint) in
                    operands.iter().zip(template.pull_back(&formula.edges, seed, has_masks))
                {
                    if let Some(source) = operand.node() {
                        adjoints[source as usize] =
                            simplified(Op::Add, adjoints[source as usize], adjoint);
                    }
                }
                let effects =
                    sources.iter().zip(adjoints).filter(|(_, adjoint)| *adjoint != Real::ZERO);
                let effects =
                    effects.map(|(source, adjoint)| spread(source, adjoint, layout.adjoints));
                if template.role == Role::Term { &mut forward } else { &mut reverse }
                    .extend(effects);
                reverse_seed = seed.node().filter(|_| template.role != Role::Term);
            }
        });
        let padded_rows = rows.len().next_multiple_of(LANES);
        let mut emitter = Emitter::new(self, layout, &graph, &sources, padded_rows);
        let (mut forward, mut reverse) = emitter.emit_all(forward, reverse, reverse_seed);
        std::iter::once(&mut forward)
            .chain(&mut reverse)
            .for_each(|program| program.divide(layout));
        (forward, reverse)
    }

    /// The formula's operands. Those that vary are the graph's first nodes, one for each source.
    fn operands(
        &mut self,
        layout: &Layout,
        group: &Group,
        rows: &[u32],
        sources: &mut Vec<Source>,
    ) -> Vec<Real> {
        let values = |position: usize| rows.iter().map(move |&row| group.row(row)[position]);
        let mut operands: Vec<Real> = Vec::new();
        for (position, &first) in group.row(rows[0]).iter().enumerate() {
            let is_uniform = values(position).all(|x| x == first);
            let operand = match (0..position).find(|&earlier| values(earlier).eq(values(position)))
            {
                Some(earlier) => operands[earlier],
                None if is_uniform && first.is_constant() => first,
                None => {
                    let last = group.row(rows[rows.len() - 1])[position];
                    sources.push(match layout.slot(first) {
                        None => Source::Column(column(
                            self.data.append(values(position).map(Real::current), last.current()),
                            true,
                        )),
                        Some(slot) if is_uniform => Source::Uniform(slot),
                        Some(_) => stored_source(
                            layout,
                            values(position).filter_map(|x| layout.slot(x)).collect(),
                        ),
                    });
                    input(0.0)
                }
            };
            operands.push(operand);
        }
        operands
    }
}

/// Consecutive values are read in place, if the rows' padding falls on padding.
fn stored_source(layout: &Layout, slots: Vec<u32>) -> Source {
    let (first, end) = (slots[0], slots[0] + slots.len() as u32);
    let padding_agrees = slots.len().is_multiple_of(LANES)
        || (layout.padded_ends.contains(&end) && first.is_multiple_of(LANES as u32));
    if padding_agrees && slots.iter().copied().eq(first..end) {
        Source::Column(column(first, false))
    } else {
        Source::Scattered(Lookup::new(slots))
    }
}

fn spread(source: &Source, adjoint: Real, adjoints: u32) -> Effect {
    let (a, b) = match adjoint.definition() {
        Some(Node::Operation(Op::Mul, a, b)) => (a, b),
        Some(Node::Operation(Op::Neg, a, _)) => (a, Real::from(-1.0)),
        _ => (adjoint, Real::ONE),
    };
    match source {
        Source::Uniform(slot) => Effect::Sum(slot + adjoints, a, b),
        Source::Column(place) => Effect::Accumulate(column(place.start + adjoints, false), a, b),
        Source::Scattered(lookup) => Effect::Scatter(lookup.clone(), adjoint),
    }
}
