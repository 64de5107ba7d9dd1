//! The SIMD loops of a leapfrog step and of the U-turn checks, and the rows that they work on.

use std::cell::Cell;
use std::hint::select_unpredictable;

use pulp::Simd;
use pulp::bytemuck::{cast_slice, cast_slice_mut};
use rand::RngExt;
use rand_distr::StandardNormal;
use stan_density::{Density, Random, Stopped};

use crate::metric::{Metric, Shape};
use crate::rows::shared;

/// The two ends, the draw so far, the new subtree's draw, and the point being computed.
pub const SLOTS: usize = 5;
/// Two more follow, for the parts of a split step.
pub const SPARE_SLOTS: usize = 2;
pub const POSITION: usize = 0;
pub const GRADIENT: usize = 1;
/// The whitened gradient. A diagonal metric does without it.
const FORCE: usize = 2;
pub const SLOT_ROWS: usize = 3;

/// Rows 0 and 1 of the momenta are those of the two ends, and this is the sum over all leaves.
pub const TOTAL: usize = 2;

/// The rows that hold a subtree's first and last momenta and the sum of them all.
#[derive(Clone, Copy)]
pub struct Subtree {
    pub first: usize,
    pub last: usize,
    pub sum: usize,
}

impl Subtree {
    /// The subtree of `2^level` leaves that starts at `leaf`.
    #[inline(always)]
    pub fn at(leaf: u32, level: u32) -> Subtree {
        let first = 3 + 3 * leaf.count_ones() as usize;
        let last = select_unpredictable(level == 0, first, 4 + 3 * level as usize);
        Subtree { first, last, sum: last + usize::from(level > 0) }
    }
}

/// A point of a trajectory, with the slot and the row of momenta that hold it.
#[derive(Clone, Copy)]
pub struct Leaf {
    pub place: (usize, usize),
    pub log_density: f64,
    pub energy: f64,
}

pub struct Passes<'a, S: Simd> {
    pub simd: S,
    /// Vectors in a row.
    pub length: usize,
    pub dimension: usize,
    pub metric: &'a Metric,
    pub scale: &'a [S::f64s],
    pub points: &'a mut [S::f64s],
    pub momenta: &'a mut [S::f64s],
}

#[inline(always)]
fn row<V>(rows: &[Cell<V>], index: usize, length: usize) -> &[Cell<V>] {
    &rows[index * length..][..length]
}

impl<S: Simd> Passes<'_, S> {
    /// A slot's position, gradient and force.
    #[inline(always)]
    fn slot(points: &mut [S::f64s], slot: usize, length: usize) -> [&mut [S::f64s]; SLOT_ROWS] {
        let rows = &mut points[slot * SLOT_ROWS * length..][..SLOT_ROWS * length];
        let (position, rest) = rows.split_at_mut(length);
        let (gradient, force) = rest.split_at_mut(length);
        [position, gradient, &mut force[..length]]
    }

    #[inline(always)]
    fn is_diagonal(&self) -> bool {
        matches!(self.metric.shape, Shape::Diagonal)
    }

    /// Returns the kinetic energy.
    #[inline(always)]
    pub fn draw_momentum(&mut self, random: &mut Random) -> f64 {
        let momentum: &mut [f64] = cast_slice_mut(&mut self.momenta[..self.length]);
        let mut squares = 0.0;
        for coordinate in &mut momentum[..self.dimension] {
            *coordinate = random.sample(StandardNormal);
            squares += *coordinate * *coordinate;
        }
        self.copy_momentum(0, 1);
        self.copy_momentum(0, TOTAL);
        0.5 * squares
    }

    #[inline(always)]
    pub fn momentum(&self, row: usize) -> &[f64] {
        &cast_slice(&self.momenta[row * self.length..])[..self.dimension]
    }

    #[inline(always)]
    pub fn copy_momentum(&mut self, from: usize, to: usize) {
        self.momenta.copy_within(from * self.length..(from + 1) * self.length, to * self.length);
    }

    #[inline(always)]
    pub fn whiten_gradient(&mut self, slot: usize) {
        let [_, gradient, force] = Self::slot(self.points, slot, self.length);
        self.metric.pull(self.simd, gradient, force);
    }

    /// A copy for code that is not inlined, so that the original stays in registers.
    #[inline(always)]
    pub fn reborrow(&mut self) -> Passes<'_, S> {
        Passes { points: self.points, momenta: self.momenta, ..*self }
    }

    /// The last row of the momenta, which no subtree uses.
    pub fn spare_momentum(&self) -> usize {
        self.momenta.len() / self.length - 1
    }

    #[inline(always)]
    pub fn leapfrog(
        &mut self,
        density: &mut dyn Density,
        step: f64,
        from: (usize, usize),
        place: (usize, usize),
    ) -> Result<Leaf, Stopped> {
        self.drift(step, from, place);
        let log_density = self.evaluate(density, place.0)?;
        Ok(Leaf { place, log_density, energy: self.kick(step, place.0, place.1) - log_density })
    }

    /// Half a step of the momentum and a whole one of the position, from one slot and momentum row
    /// to another.
    #[inline(always)]
    fn drift(&mut self, step: f64, from: (usize, usize), to: (usize, usize)) {
        let (simd, length, is_diagonal) = (self.simd, self.length, self.is_diagonal());
        let (half, whole) = (simd.splat_f64s(0.5 * step), simd.splat_f64s(step));
        let (points, momenta) = (shared(self.points), shared(self.momenta));
        let (momentum, halfway) = (row(momenta, from.1, length), row(momenta, to.1, length));
        let (old, new) = (from.0 * SLOT_ROWS, to.0 * SLOT_ROWS);
        if is_diagonal {
            let (position, moved) = (row(points, old, length), row(points, new, length));
            let (gradient, scale) = (row(points, old + GRADIENT, length), &self.scale[..length]);
            for index in 0..length {
                let (kick, drift) =
                    (simd.mul_f64s(half, scale[index]), simd.mul_f64s(whole, scale[index]));
                let kicked =
                    simd.mul_add_e_f64s(kick, gradient[index].get(), momentum[index].get());
                halfway[index].set(kicked);
                moved[index].set(simd.mul_add_e_f64s(drift, kicked, position[index].get()));
            }
            return;
        }
        let force = row(points, old + FORCE, length);
        for index in 0..length {
            halfway[index].set(simd.mul_add_e_f64s(
                half,
                force[index].get(),
                momentum[index].get(),
            ));
        }
        let [velocity, ..] = Self::slot(self.points, to.0, length);
        self.metric.push(simd, &self.momenta[to.1 * length..][..length], velocity);
        let points = shared(self.points);
        let (position, moved) = (row(points, old, length), row(points, new, length));
        for index in 0..length {
            moved[index].set(simd.mul_add_e_f64s(whole, moved[index].get(), position[index].get()));
        }
    }

    #[inline(always)]
    fn evaluate(&mut self, density: &mut dyn Density, slot: usize) -> Result<f64, Stopped> {
        let [position, gradient, _] = Self::slot(self.points, slot, self.length);
        let position = &cast_slice(position)[..self.dimension];
        stan_density::evaluate(density, position, &mut cast_slice_mut(gradient)[..self.dimension])
    }

    /// The second half step of the momentum. Returns the kinetic energy.
    #[inline(always)]
    fn kick(&mut self, step: f64, slot: usize, momentum: usize) -> f64 {
        let (simd, length, is_diagonal) = (self.simd, self.length, self.is_diagonal());
        let half = simd.splat_f64s(0.5 * step);
        let [_, gradient, force] = Self::slot(self.points, slot, length);
        let momentum = &mut self.momenta[momentum * length..][..length];
        let mut squares = simd.splat_f64s(0.0);
        if is_diagonal {
            for index in 0..length {
                let kick = simd.mul_f64s(half, self.scale[index]);
                momentum[index] = simd.mul_add_e_f64s(kick, gradient[index], momentum[index]);
                squares = simd.mul_add_e_f64s(momentum[index], momentum[index], squares);
            }
        } else {
            self.metric.pull(simd, gradient, force);
            for index in 0..length {
                momentum[index] = simd.mul_add_e_f64s(half, force[index], momentum[index]);
                squares = simd.mul_add_e_f64s(momentum[index], momentum[index], squares);
            }
        }
        0.5 * simd.reduce_sum_f64s(squares)
    }

    /// Checks every subtree that ends at this odd leaf, from the smallest up to `completed`.
    #[inline(always)]
    pub fn completed_subtrees_turn(&mut self, leaf: u32, levels: u32, completed: Subtree) -> bool {
        let mut first = Subtree::at(leaf - 1, 0).first;
        let mut turns = self.pair_turns(first, completed.last, completed.sum);
        for level in 1..levels {
            let older = Subtree::at(leaf >> (level + 1) << (level + 1), level);
            turns |= self.joined_turns(older, Subtree { first, ..completed }, completed.sum);
            first = older.first;
        }
        turns
    }

    /// `joined_turns` for two leaves, whose three checks are the same.
    #[inline(always)]
    fn pair_turns(&mut self, first: usize, last: usize, sum: usize) -> bool {
        let (simd, length, momenta) = (self.simd, self.length, shared(self.momenta));
        let (first, last) = (row(momenta, first, length), row(momenta, last, length));
        let sum = row(momenta, sum, length);
        let mut dots = [simd.splat_f64s(0.0); 2];
        for index in 0..length {
            let (first, last) = (first[index].get(), last[index].get());
            let both = simd.add_f64s(first, last);
            sum[index].set(both);
            dots[0] = simd.mul_add_e_f64s(both, first, dots[0]);
            dots[1] = simd.mul_add_e_f64s(both, last, dots[1]);
        }
        any_turns(simd, dots)
    }

    /// Stan's criteria: a U-turn across both subtrees, or across either one and the nearest leaf of
    /// the other. Writes their summed momenta to row `sum`.
    #[inline(always)]
    pub fn joined_turns(&mut self, old: Subtree, new: Subtree, sum: usize) -> bool {
        let (simd, length, momenta) = (self.simd, self.length, shared(self.momenta));
        let (old_sum, new_sum) = (row(momenta, old.sum, length), row(momenta, new.sum, length));
        let (start, before) = (row(momenta, old.first, length), row(momenta, old.last, length));
        let (after, end) = (row(momenta, new.first, length), row(momenta, new.last, length));
        let sum = row(momenta, sum, length);
        let mut dots = [simd.splat_f64s(0.0); 6];
        for index in 0..length {
            let (old_sum, new_sum) = (old_sum[index].get(), new_sum[index].get());
            let (start, before) = (start[index].get(), before[index].get());
            let (after, end) = (after[index].get(), end[index].get());
            let whole = simd.add_f64s(old_sum, new_sum);
            let (early, late) = (simd.add_f64s(old_sum, after), simd.add_f64s(before, new_sum));
            sum[index].set(whole);
            dots[0] = simd.mul_add_e_f64s(whole, start, dots[0]);
            dots[1] = simd.mul_add_e_f64s(whole, end, dots[1]);
            dots[2] = simd.mul_add_e_f64s(early, start, dots[2]);
            dots[3] = simd.mul_add_e_f64s(early, after, dots[3]);
            dots[4] = simd.mul_add_e_f64s(late, before, dots[4]);
            dots[5] = simd.mul_add_e_f64s(late, end, dots[5]);
        }
        any_turns(simd, dots)
    }
}

#[inline(always)]
fn any_turns<S: Simd, const COUNT: usize>(simd: S, dots: [S::f64s; COUNT]) -> bool {
    let mut turns = false;
    for dot in dots {
        turns |= !(simd.reduce_sum_f64s(dot) > 0.0);
    }
    turns
}
