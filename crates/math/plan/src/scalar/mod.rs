//! Straight-line code on single numbers, for recurrences and for whatever is too narrow for a tile.

mod draft;
mod native;
mod rolled;
mod unrolled;

use stan_autodiff::Op;

pub(crate) use draft::{Draft, Effect};
pub(crate) use native::{Native, NativeFunction};
pub(crate) use rolled::{Roller, Scan};
pub(crate) use unrolled::{Unrolled, Unroller};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Address {
    Fixed(u32),
    /// An entry of the current row of a scan's table, plus an offset.
    InRow {
        column: u32,
        offset: u32,
    },
    /// Data, held in the row itself from this column on.
    InTable(u32),
}

/// Each instruction's result is named by its position.
#[derive(Clone, Copy)]
pub(crate) enum Instruction {
    Constant(f64),
    Load(Address),
    Apply(Op, u32, u32),
    Store(Address, u32),
    AddTo(Address, u32),
    Require(u32, f64, f64),
}

pub(crate) struct ScalarCode {
    pub instructions: Vec<Instruction>,
    pub is_loop: bool,
    pub native: Option<NativeFunction>,
}

/// The rows that a loop visits: `count` of them from `first`, `stride` entries apart.
#[derive(Clone, Copy)]
pub(crate) struct Passes<'a> {
    pub table: &'a [u32],
    pub first: usize,
    pub count: usize,
    pub stride: isize,
}

impl Passes<'_> {
    pub const ONCE: Passes<'static> = Passes { table: &[], first: 0, count: 1, stride: 0 };
}

impl ScalarCode {
    /// Says whether every requirement held.
    ///
    /// # Safety
    /// Every address that the code and the passes' rows name lies within `memory`, the rows lie
    /// within the table, there is at least one, and the [`Native`] that compiled the code is alive.
    #[inline]
    pub unsafe fn run(
        &self,
        memory: &mut [f64],
        passes: Passes<'_>,
        registers: &mut Vec<f64>,
    ) -> bool {
        match self.native {
            // SAFETY: the function does what the instructions say, and the caller vouches for those.
            Some(function) => unsafe {
                function(
                    memory.as_mut_ptr(),
                    passes.table.as_ptr().add(passes.first),
                    passes.count,
                    passes.stride * 4,
                ) != 0
            },
            None => self.interpret(memory, passes, registers),
        }
    }

    /// For systems that forbid executable memory, and for code too long to be worth compiling.
    fn interpret(&self, memory: &mut [f64], passes: Passes<'_>, registers: &mut Vec<f64>) -> bool {
        registers.resize(registers.len().max(self.instructions.len()), 0.0);
        let mut holds = true;
        for pass in 0..passes.count {
            let row =
                &passes.table[passes.first.wrapping_add_signed(pass as isize * passes.stride)..];
            let place = |address: Address| match address {
                Address::Fixed(place) => place as usize,
                Address::InRow { column, offset } => (row[column as usize] + offset) as usize,
                Address::InTable(_) => unreachable!("data is only loaded"),
            };
            for (position, &instruction) in self.instructions.iter().enumerate() {
                match instruction {
                    Instruction::Constant(x) => registers[position] = x,
                    Instruction::Load(Address::InTable(column)) => {
                        registers[position] =
                            bytemuck::cast([0, 1].map(|half| row[column as usize + half]))
                    }
                    Instruction::Load(address) => registers[position] = memory[place(address)],
                    Instruction::Apply(op, a, b) => {
                        registers[position] = op.value(registers[a as usize], registers[b as usize])
                    }
                    Instruction::Store(address, x) => {
                        memory[place(address)] = registers[x as usize]
                    }
                    Instruction::AddTo(address, x) => {
                        memory[place(address)] += registers[x as usize]
                    }
                    Instruction::Require(x, lower, upper) => {
                        holds &= (lower..=upper).contains(&registers[x as usize])
                    }
                }
            }
        }
        holds
    }

    fn constants(&self) -> Vec<f64> {
        let constant = |instruction: &Instruction| match *instruction {
            Instruction::Constant(x) => Some(x),
            _ => None,
        };
        self.instructions.iter().filter_map(constant).collect()
    }

    /// Whether a pass over this row addresses only the row and `memory` numbers.
    pub fn stays_in_bounds(&self, memory: usize, row: &[u32]) -> bool {
        self.instructions.iter().all(|instruction| {
            let (Instruction::Load(address)
            | Instruction::Store(address, _)
            | Instruction::AddTo(address, _)) = *instruction
            else {
                return true;
            };
            match address {
                Address::Fixed(place) => (place as usize) < memory,
                Address::InRow { column, offset } => row
                    .get(column as usize)
                    .is_some_and(|&place| (place as usize + offset as usize) < memory),
                Address::InTable(column) => column as usize + 2 <= row.len(),
            }
        })
    }

    /// Rough nanoseconds for one pass.
    pub fn cost(&self) -> f64 {
        let cost = |instruction: &Instruction| match instruction {
            Instruction::Apply(op, ..) if crate::group::is_costly(*op) => 7.0,
            _ => 0.2,
        };
        2.0 + self.instructions.iter().map(cost).sum::<f64>()
    }
}
