//! Rows written out one after another, so that values and adjoints pass in registers.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use stan_autodiff::{Op, Real, Role, Template};

use super::{Address, Draft, Effect};
use crate::formula::{Edge, Formula, adjoints, simplified};
use crate::group::Group;
use crate::memory::MemoryLayout;

/// The time to allocate registers grows faster than a function's length, so long code is split.
const LONGEST_DRAFT: usize = 2500;

#[derive(Clone, Copy)]
enum Kept {
    Constant(Real),
    At(u32),
}

/// What a row's reverse pass needs from its forward pass.
pub(crate) struct Unrolled {
    edges: Vec<Edge<Kept>>,
}

/// Builds one draft at a time. Every value and partial is stored, for a later draft or step that
/// may read it; the caller drops the stores that nothing reads.
#[derive(Default)]
pub(crate) struct Unroller {
    draft: Draft,
    known: Known,
}

#[derive(Default)]
struct Known {
    contents: FxHashMap<u32, Real>,
    homes: FxHashMap<Real, u32>,
    /// Amounts not yet added to memory.
    increments: BTreeMap<u32, Real>,
    /// The places that any draft so far has loaded.
    loaded: Vec<u32>,
}

impl Unroller {
    pub fn is_full(&self) -> bool {
        self.draft.graph().nodes.len() > LONGEST_DRAFT
    }

    /// The draft so far, if it does anything, and the places that it loads.
    pub fn take(&mut self) -> Option<(Draft, Vec<u32>)> {
        if self.draft.effects.is_empty() && self.known.increments.is_empty() {
            return None;
        }
        let Unroller { mut draft, known } = std::mem::take(self);
        draft.effects.extend(
            known
                .increments
                .into_iter()
                .map(|(place, amount)| (amount, Effect::AddTo(Address::Fixed(place)))),
        );
        Some((draft, known.loaded))
    }

    pub fn forward(
        &mut self,
        layout: &mut MemoryLayout,
        template: &Template,
        group: &Group,
        row: u32,
    ) -> Unrolled {
        let known = &mut self.known;
        self.draft.record(|draft| {
            let operands: Vec<Real> = group
                .rows
                .get(row)
                .map(|x| layout.slot(x).map_or(x, |slot| known.fetch(draft, slot)))
                .collect();
            let formula = Formula::record(template, &operands);
            draft.require(&formula.checks);
            let mut edges = Vec::new();
            match template.role {
                Role::Check => {}
                Role::Term => {
                    let weight = group.rows.weights.get(row);
                    known.increase(layout.target, simplified(Op::Mul, weight, formula.value));
                    known.spread(
                        layout,
                        group.rows.get(row),
                        adjoints(template, &formula.edges, weight),
                    );
                }
                Role::Value { .. } => {
                    known.store(
                        draft,
                        layout.slots[group.nodes[row as usize] as usize],
                        formula.value,
                    );
                    let keep = |Edge { from, to, partial }| Edge {
                        from,
                        to,
                        partial: known.keep(draft, layout, partial),
                    };
                    edges.extend(formula.edges.into_iter().map(keep));
                }
            }
            Unrolled { edges }
        })
    }

    pub fn reverse(
        &mut self,
        layout: &MemoryLayout,
        template: &Template,
        group: &Group,
        row: u32,
        forward: &Unrolled,
    ) {
        let known = &mut self.known;
        self.draft.record(|draft| {
            let place = layout.slots[group.nodes[row as usize] as usize] + layout.adjoints;
            let pending = known.increments.remove(&place).unwrap_or(Real::ZERO);
            let seed = simplified(Op::Add, draft.load(Address::Fixed(place)), pending);
            let mut fetch = |partial: Kept| match partial {
                Kept::Constant(x) => x,
                Kept::At(place) => known.fetch(draft, place),
            };
            let edges: Vec<Edge> = forward
                .edges
                .iter()
                .map(|&Edge { from, to, partial }| Edge { from, to, partial: fetch(partial) })
                .collect();
            known.spread(layout, group.rows.get(row), adjoints(template, &edges, seed));
        });
    }
}

impl Known {
    fn fetch(&mut self, draft: &mut Draft, place: u32) -> Real {
        *self.contents.entry(place).or_insert_with(|| {
            let loaded = draft.load(Address::Fixed(place));
            self.homes.insert(loaded, place);
            self.loaded.push(place);
            loaded
        })
    }

    fn store(&mut self, draft: &mut Draft, place: u32, value: Real) {
        draft.effects.push((value, Effect::Store(Address::Fixed(place))));
        self.contents.insert(place, value);
        self.homes.insert(value, place);
    }

    fn keep(&mut self, draft: &mut Draft, layout: &mut MemoryLayout, value: Real) -> Kept {
        if value.is_constant() {
            return Kept::Constant(value);
        }
        Kept::At(self.homes.get(&value).copied().unwrap_or_else(|| {
            let place = layout.allocate(1);
            self.store(draft, place, value);
            place
        }))
    }

    fn increase(&mut self, place: u32, amount: Real) {
        let total = self.increments.entry(place).or_insert(Real::ZERO);
        *total = simplified(Op::Add, *total, amount);
    }

    fn spread(
        &mut self,
        layout: &MemoryLayout,
        operands: impl Iterator<Item = Real>,
        adjoints: Vec<Real>,
    ) {
        for (operand, adjoint) in
            operands.zip(adjoints).filter(|&(_, adjoint)| adjoint != Real::ZERO)
        {
            layout
                .slot(operand)
                .into_iter()
                .for_each(|slot| self.increase(slot + layout.adjoints, adjoint));
        }
    }
}
