//! Gathering an operand whose rows lie scattered in memory, as in `a[group[n]]`, and adding their
//! adjoints back.

use std::ops::Range;
use std::sync::Arc;

use super::TILE;

/// Stretches shorter than this on average are quicker by single indices.
const LONG_STRETCH: usize = 12;

#[derive(Clone)]
pub(super) enum Lookup {
    /// A slot for each row.
    Indices(Arc<[u32]>),
    /// For each tile, stretches that repeat one slot or step through neighbours. Adding to one slot
    /// again and again, as sorted groups would, must wait for each sum to be stored.
    Stretches(Arc<[Vec<Stretch>]>),
}

pub(super) struct Stretch {
    slot: usize,
    length: usize,
    repeats: bool,
}

impl Stretch {
    #[inline(always)]
    fn slots(&self) -> usize {
        if self.repeats { 1 } else { self.length }
    }
}

impl Lookup {
    pub fn new(slots: Vec<u32>) -> Lookup {
        let tiles: Vec<Vec<Stretch>> = slots.chunks(TILE).map(stretches).collect();
        if tiles.iter().map(Vec::len).sum::<usize>() * LONG_STRETCH <= slots.len() {
            Lookup::Stretches(tiles.into())
        } else {
            Lookup::Indices(slots.into())
        }
    }

    /// From the least slot to just past the greatest.
    pub fn span(&self) -> Range<u32> {
        let widen = |span: (u32, u32), (start, length): (usize, usize)| {
            (span.0.min(start as u32), span.1.max((start + length) as u32))
        };
        let (start, end) = match self {
            Lookup::Indices(slots) => {
                slots.iter().map(|&slot| (slot as usize, 1)).fold((u32::MAX, 0), widen)
            }
            Lookup::Stretches(tiles) => tiles
                .iter()
                .flatten()
                .map(|stretch| (stretch.slot, stretch.slots()))
                .fold((u32::MAX, 0), widen),
        };
        start..end
    }

    /// # Safety
    /// Every slot can be read after `memory`, and none lies in `tile`.
    #[inline(always)]
    pub unsafe fn gather(&self, memory: *const f64, first_row: usize, mut tile: &mut [f64]) {
        match self {
            Lookup::Indices(slots) => {
                let (quads, rest) = tile.as_chunks_mut::<4>();
                let (slot_quads, last_slots) =
                    slots[first_row..][..4 * quads.len() + rest.len()].as_chunks::<4>();
                // SAFETY: the caller's promise.
                let read = |slot: u32| unsafe { *memory.add(slot as usize) };
                for (quad, slots) in quads.iter_mut().zip(slot_quads) {
                    *quad = [read(slots[0]), read(slots[1]), read(slots[2]), read(slots[3])];
                }
                rest.iter_mut().zip(last_slots).for_each(|(x, &slot)| *x = read(slot));
            }
            Lookup::Stretches(tiles) => {
                for stretch @ &Stretch { slot, length, repeats } in &tiles[first_row / TILE] {
                    // SAFETY: the stretch's slots are among the lookup's.
                    let source =
                        unsafe { std::slice::from_raw_parts(memory.add(slot), stretch.slots()) };
                    let part;
                    (part, tile) = tile.split_at_mut(length);
                    if repeats { part.fill(source[0]) } else { part.copy_from_slice(source) }
                }
            }
        }
    }

    /// # Safety
    /// Every slot can be written after `memory`, and none lies in `amounts`.
    #[inline(always)]
    pub unsafe fn scatter(
        &self,
        memory: *mut f64,
        first_row: usize,
        factor: f64,
        mut amounts: &[f64],
    ) {
        match self {
            Lookup::Indices(slots) => {
                // Four parts in turn keep additions to one slot apart.
                let (slots, quarter) = (&slots[first_row..][..amounts.len()], amounts.len() / 4);
                // SAFETY: the caller's promise, and every row below lies in both slices.
                let add = |row: usize| unsafe {
                    *memory.add(*slots.get_unchecked(row) as usize) +=
                        factor * amounts.get_unchecked(row)
                };
                for row in 0..quarter {
                    (0..4).for_each(|part| add(part * quarter + row));
                }
                (4 * quarter..amounts.len()).for_each(add);
            }
            Lookup::Stretches(tiles) => {
                for stretch @ &Stretch { slot, length, repeats } in &tiles[first_row / TILE] {
                    // SAFETY: the stretch's slots are among the lookup's.
                    let sums = unsafe {
                        std::slice::from_raw_parts_mut(memory.add(slot), stretch.slots())
                    };
                    let part;
                    (part, amounts) = amounts.split_at(length);
                    if repeats {
                        sums[0] += factor * total(part);
                    } else {
                        sums.iter_mut().zip(part).for_each(|(sum, amount)| *sum += factor * amount);
                    }
                }
            }
        }
    }
}

#[inline(always)]
pub(crate) fn total(numbers: &[f64]) -> f64 {
    let (quads, rest) = numbers.as_chunks::<4>();
    let mut sums = [0.0; 4];
    for quad in quads {
        for k in 0..4 {
            sums[k] += quad[k];
        }
    }
    rest.iter().fold((sums[0] + sums[2]) + (sums[1] + sums[3]), |sum, x| sum + x)
}

fn stretches(mut slots: &[u32]) -> Vec<Stretch> {
    let mut stretches = Vec::new();
    while let Some(&first) = slots.first() {
        let repeats = slots.get(1) == Some(&first);
        let length = slots
            .iter()
            .zip(0..)
            .take_while(|&(&slot, step)| slot == first + if repeats { 0 } else { step })
            .count();
        stretches.push(Stretch { slot: first as usize, length, repeats });
        slots = &slots[length..];
    }
    stretches
}
