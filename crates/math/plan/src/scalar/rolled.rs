//! Long recurrences as loops: one function for each template, and a table of its rows' places.

use rustc_hash::FxHashMap;
use stan_autodiff::{Column, Real, Template};

use super::{Address, Draft, Effect, Passes, ScalarCode};
use crate::formula::{Edge, Formula, adjoints};
use crate::group::Group;
use crate::memory::MemoryLayout;

/// A row of the table holds the places of its result and of its partials, and then for each operand
/// that varies either its place or, in two entries, the data itself.
const RESULT: u32 = 0;
const OWN: u32 = 1;
const OPERANDS: u32 = 2;

#[derive(Default)]
pub(crate) struct Scan {
    table: Vec<u32>,
    runs: Vec<Run>,
}

/// Consecutive rows of one template. Its forward code is followed by its reverse code.
struct Run {
    code: u32,
    first: u32,
    count: u32,
    width: u32,
}

struct Loop {
    code: u32,
    own_size: usize,
}

/// The loops made so far, by group.
#[derive(Default)]
pub(crate) struct Roller {
    loops: FxHashMap<u32, Loop>,
}

impl Roller {
    /// Gives the drafts of a group's loops, where it has none yet. They must become codes
    /// `next_code` and the one after.
    pub fn prepare(
        &mut self,
        layout: &MemoryLayout,
        index: u32,
        group: &Group,
        template: &Template,
        next_code: u32,
    ) -> Option<[Draft; 2]> {
        if self.loops.contains_key(&index) {
            return None;
        }
        let (mut column, mut own_size) = (OPERANDS, 0);
        let mut next_own = || Address::InRow { column: OWN, offset: advance(&mut own_size, 1) };
        let address = |operand: &Column| match *operand {
            Column::Uniform(x) => layout.slot(x).map(Address::Fixed),
            Column::Nodes(_) => Some(Address::InRow { column: advance(&mut column, 1), offset: 0 }),
            Column::Constants(_) => Some(Address::InTable(advance(&mut column, 2))),
        };
        let addresses: Vec<Option<Address>> = group.rows.columns.iter().map(address).collect();

        let (mut forward, mut reverse) = (Draft::default(), Draft::default());
        let (edges, homes) = forward.record(|draft| {
            let values: Vec<Real> = addresses
                .iter()
                .zip(group.rows.get(0))
                .map(|(address, x)| address.map_or(x, |address| draft.load(address)))
                .collect();
            let formula = Formula::record(template, &values);
            let result = Address::InRow { column: RESULT, offset: 0 };
            draft.require(&formula.checks);
            draft.effects.push((formula.value, Effect::Store(result)));
            let mut homes: FxHashMap<Real, Address> = values
                .iter()
                .zip(&addresses)
                .filter_map(|(&x, &address)| Some((x, address?)))
                .collect();
            homes.insert(formula.value, result);
            for edge in formula.edges.iter().filter(|edge| !edge.partial.is_constant()) {
                homes.entry(edge.partial).or_insert_with(|| {
                    let address = next_own();
                    draft.effects.push((edge.partial, Effect::Store(address)));
                    address
                });
            }
            (formula.edges, homes)
        });
        let adjoint_of = |address: Address| match address {
            Address::Fixed(place) => Some(Address::Fixed(place + layout.adjoints)),
            Address::InRow { column, .. } => {
                Some(Address::InRow { column, offset: layout.adjoints })
            }
            Address::InTable(_) => None,
        };
        reverse.record(|draft| {
            let seed = draft.load(Address::InRow { column: RESULT, offset: layout.adjoints });
            let mut fetch = |partial: Real| {
                if partial.is_constant() { partial } else { draft.load(homes[&partial]) }
            };
            let edges: Vec<Edge> =
                edges.iter().map(|&edge| Edge { partial: fetch(edge.partial), ..edge }).collect();
            for (address, adjoint) in addresses.iter().zip(adjoints(template, &edges, seed)) {
                if let Some(address) = address
                    .and_then(adjoint_of)
                    .filter(|_| adjoint != Real::ZERO && template.is_differentiated())
                {
                    draft.effects.push((adjoint, Effect::AddTo(address)));
                }
            }
        });
        self.loops.insert(index, Loop { code: next_code, own_size: own_size as usize });
        Some([forward, reverse])
    }

    pub fn append(
        &self,
        scan: &mut Scan,
        layout: &mut MemoryLayout,
        index: u32,
        group: &Group,
        row: u32,
    ) {
        let Loop { code, own_size } = &self.loops[&index];
        let first = scan.table.len() as u32;
        let own = layout.allocate(*own_size);
        scan.table.extend([layout.slots[group.nodes[row as usize] as usize], own]);
        for column in &group.rows.columns {
            match column {
                Column::Uniform(_) => {}
                Column::Nodes(_) => scan.table.extend(layout.slot(column.get(row))),
                Column::Constants(_) => {
                    scan.table.extend(bytemuck::cast::<f64, [u32; 2]>(column.get(row).current()))
                }
            }
        }
        match scan.runs.last_mut() {
            Some(run) if run.code == *code => run.count += 1,
            _ => scan.runs.push(Run {
                code: *code,
                first,
                count: 1,
                width: scan.table.len() as u32 - first,
            }),
        }
    }
}

impl Scan {
    /// # Safety
    /// `codes` and `memory` are those of the plan that the scan was built for.
    pub unsafe fn forward(
        &self,
        codes: &[ScalarCode],
        memory: &mut [f64],
        registers: &mut Vec<f64>,
    ) -> bool {
        self.runs.iter().fold(true, |holds, run| {
            let passes = Passes {
                table: &self.table,
                first: run.first as usize,
                count: run.count as usize,
                stride: run.width as isize,
            };
            // SAFETY: the run's rows were appended for this code, with places from the plan's layout.
            holds & unsafe { codes[run.code as usize].run(memory, passes, registers) }
        })
    }

    /// # Safety
    /// As for [`Scan::forward`].
    pub unsafe fn reverse(
        &self,
        codes: &[ScalarCode],
        memory: &mut [f64],
        registers: &mut Vec<f64>,
    ) {
        for run in self.runs.iter().rev() {
            let last = run.first as usize + (run.count as usize - 1) * run.width as usize;
            let passes = Passes {
                table: &self.table,
                first: last,
                count: run.count as usize,
                stride: -(run.width as isize),
            };
            // SAFETY: the same rows as in the forward pass.
            unsafe { codes[run.code as usize + 1].run(memory, passes, registers) };
        }
    }

    pub fn stays_in_bounds(&self, codes: &[ScalarCode], memory: usize) -> bool {
        self.runs.iter().all(|run| {
            let width = run.width as usize;
            let rows = &self.table[run.first as usize..][..run.count as usize * width];
            let codes = &codes[run.code as usize..][..2];
            rows.chunks(width).all(|row| codes.iter().all(|code| code.stays_in_bounds(memory, row)))
        })
    }

    pub fn cost(&self, codes: &[ScalarCode]) -> f64 {
        self.runs.iter().map(|run| f64::from(run.count) * codes[run.code as usize].cost()).sum()
    }
}

fn advance(counter: &mut u32, step: u32) -> u32 {
    std::mem::replace(counter, *counter + step)
}
