//! From a batch of rows to its tile programs.

use std::cell::RefCell;

use rustc_hash::FxHashMap;
use stan_autodiff::{Column, Graph, Node, Op, Real, Role, Template, input};

use super::emit::{Effect, Emitter};
use super::logarithms::{self, Summand, summands};
use super::{Extent, Lookup, Place, Program};
use crate::formula::{Formula, Scaled, pull_back};
use crate::group::Group;
use crate::memory::{Aligned, MemoryLayout};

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
        layout: &mut MemoryLayout,
        template: &Template,
        group: &Group,
        rows: &[u32],
    ) -> (Program, Option<Program>) {
        let mut graph = Graph::trace();
        let mut sources = Vec::new();
        let (mut forward, mut reverse) = (Vec::new(), Vec::new());
        let mut reverse_seed = None;
        graph.record(|| {
            let operands = self.operands(layout, group, rows, &mut sources);
            let results =
                group.nodes.get(rows[0] as usize).map_or(0, |&node| layout.slots[node as usize]);
            let weights = || rows.iter().map(|&row| group.rows.weights.get(row).current());
            let first_weight = group.rows.weights.get(rows[0]);
            let seed = match template.role {
                Role::Term if weights().all(|weight| weight == first_weight.current()) => {
                    first_weight
                }
                role => {
                    sources.push(Source::Column(match role {
                        Role::Term => column(self.data.append(weights(), 0.0), true),
                        _ => column(results.wrapping_add(layout.adjoints), false),
                    }));
                    input(0.0)
                }
            };
            let known = RefCell::default();
            let is_uniform = |x: Real| is_uniform(x, &sources, &known);
            let takes_products =
                template.role == Role::Term && rows.len() >= logarithms::FEWEST_ROWS;
            let sums = |slot: u32, amount: Scaled| {
                let parts = match takes_products {
                    true => summands(amount, &is_uniform),
                    false => vec![Summand::Plain(amount)],
                };
                parts.into_iter().map(|part| sum(slot, part)).collect()
            };
            let formula = Formula::record(template, &operands);
            forward.extend(
                formula.checks.iter().map(|&(x, lower, upper)| Effect::Require(x, lower, upper)),
            );
            match template.role {
                Role::Term => {
                    let term =
                        Scaled::of(seed, &is_uniform).times(Scaled::of(formula.value, &is_uniform));
                    forward.append(&mut sums(layout.target, term));
                }
                Role::Value { .. } => {
                    forward.push(Effect::Store(column(results, false), formula.value))
                }
                Role::Check => {}
            }
            if template.is_differentiated() {
                let mut adjoints = vec![Scaled::ZERO; sources.len()];
                for (operand, adjoint) in
                    operands.iter().zip(pull_back(template, &formula.edges, seed, &is_uniform))
                {
                    if let Some(source) = operand.node() {
                        adjoints[source as usize] = adjoints[source as usize].plus(adjoint);
                    }
                }
                let effects =
                    sources.iter().zip(adjoints).filter(|(_, adjoint)| *adjoint != Scaled::ZERO);
                let effects = effects
                    .flat_map(|(source, adjoint)| spread(source, adjoint, layout.adjoints, &sums));
                if template.role == Role::Term { &mut forward } else { &mut reverse }
                    .extend(effects);
                reverse_seed = seed.node().filter(|_| template.role != Role::Term);
            }
        });
        let mut emitter =
            Emitter::new(self, layout, &graph, &sources, rows.len(), template.is_exact);
        let (mut forward, mut reverse) = emitter.emit_all(forward, reverse, reverse_seed);
        std::iter::once(&mut forward)
            .chain(&mut reverse)
            .for_each(|program| program.divide(layout));
        (forward, reverse)
    }

    /// The formula's operands. Those that vary are the graph's first nodes, one for each source.
    fn operands(
        &mut self,
        layout: &MemoryLayout,
        group: &Group,
        rows: &[u32],
        sources: &mut Vec<Source>,
    ) -> Vec<Real> {
        let columns = &group.rows.columns;
        let values = |position: usize| rows.iter().map(move |&row| columns[position].get(row));
        let mut operands: Vec<Real> = Vec::new();
        for (position, first) in group.rows.get(rows[0]).enumerate() {
            let is_uniform = matches!(columns[position], Column::Uniform(_))
                || values(position).all(|x| x == first);
            let operand = match (0..position).find(|&earlier| values(earlier).eq(values(position)))
            {
                Some(earlier) => operands[earlier],
                None if is_uniform && first.is_constant() => first,
                None => {
                    let last = columns[position].get(rows[rows.len() - 1]);
                    sources.push(match layout.slot(first) {
                        None => Source::Column(column(
                            self.data.append(values(position).map(Real::current), last.current()),
                            true,
                        )),
                        Some(slot) if is_uniform => Source::Uniform(slot),
                        Some(_) => {
                            stored_source(values(position).filter_map(|x| layout.slot(x)).collect())
                        }
                    });
                    input(0.0)
                }
            };
            operands.push(operand);
        }
        operands
    }
}

/// Consecutive values are read in place.
fn stored_source(slots: Vec<u32>) -> Source {
    match slots.iter().copied().eq(slots[0]..slots[0] + slots.len() as u32) {
        true => Source::Column(column(slots[0], false)),
        false => Source::Scattered(Lookup::new(slots)),
    }
}

fn is_uniform(x: Real, sources: &[Source], known: &RefCell<FxHashMap<Real, bool>>) -> bool {
    let remembered = known.borrow().get(&x).copied();
    remembered.unwrap_or_else(|| {
        let answer = match (x.definition(), x.node()) {
            (Some(Node::Operation(_, a, b)), _) => {
                is_uniform(a, sources, known) && is_uniform(b, sources, known)
            }
            (_, Some(source)) => matches!(sources[source as usize], Source::Uniform(_)),
            _ => true,
        };
        known.borrow_mut().insert(x, answer);
        answer
    })
}

/// Two numbers whose product is `x`, since an instruction that adds can multiply for free.
fn factors(x: Real) -> (Real, Real) {
    match x.definition() {
        Some(Node::Operation(Op::Mul, a, b)) => (a, b),
        Some(Node::Operation(Op::Square, a, _)) => (a, a),
        _ => (x, Real::ONE),
    }
}

fn sum(slot: u32, summand: Summand) -> Effect {
    match summand {
        Summand::Plain(Scaled { factor, rest }) => {
            let (a, b) = factors(rest);
            Effect::Sum { slot, factor, op: Op::Mul, a, b }
        }
        Summand::Logarithm(factor, op, a, b) => Effect::Sum { slot, factor, op, a, b },
    }
}

fn spread(
    source: &Source,
    adjoint: Scaled,
    adjoints: u32,
    sums: &dyn Fn(u32, Scaled) -> Vec<Effect>,
) -> Vec<Effect> {
    match source {
        Source::Uniform(slot) => sums(slot + adjoints, adjoint),
        Source::Column(place) => {
            let (a, b) = if adjoint.factor == Real::ONE {
                factors(adjoint.rest)
            } else {
                (adjoint.factor, adjoint.rest)
            };
            vec![Effect::Accumulate(column(place.start + adjoints, false), a, b)]
        }
        Source::Scattered(lookup) => vec![Effect::Scatter(lookup.clone(), adjoint)],
    }
}
