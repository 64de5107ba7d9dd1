//! Splitting a leapfrog step where the density is too sharp for it, as in WALNUTS (Bou-Rabee,
//! Carpenter, Kleppe and Liu, 2025).
//!
//! A step is halved until the energy holds steady along it. The draws stay exact only if the way
//! back would be split alike, so a trajectory ends where it would not.

use pulp::Simd;
use stan_density::{Density, Stopped};

use crate::passes::{Leaf, Passes, SLOTS};

/// How far the energy may change in a whole step. A density near to normal all but never does so.
pub const WHOLE_TOLERANCE: f64 = 4.0;
/// How far it may range over the parts of a split step. More would save little, and mix worse.
const SPLIT_TOLERANCE: f64 = 1.0;
/// Parts this small are taken whatever the energy does, so that a jump in the density is crossed.
const MOST_HALVINGS: u32 = 8;
/// A long step may overshoot to where the density overflows. A rejection that outlasts this many
/// halvings is a wall, which no more of them would avoid.
const OVERSHOOT_HALVINGS: u32 = 2;

pub enum Retaken {
    Reached(Leaf),
    Irreversible,
    Rejected,
}

/// How the parts of one step went.
enum Walk {
    Steady(Leaf),
    Unsteady,
    Rejected,
}

pub struct Splitter<'a, S: Simd> {
    pub passes: Passes<'a, S>,
    pub density: &'a mut dyn Density,
    /// Counts the gradients.
    pub steps: &'a mut u32,
}

impl<S: Simd> Splitter<'_, S> {
    /// Takes again a step that was not steady as a whole, and leaves its end at `place`. Also says
    /// how often it was halved.
    #[cold]
    #[inline(never)]
    pub fn retake(
        mut self,
        step: f64,
        from: Leaf,
        place: (usize, usize),
    ) -> Result<(Retaken, u32), Stopped> {
        let mut halvings = 1;
        let leaf = loop {
            match self.walk(step, halvings, from, place)? {
                Walk::Steady(leaf) => break leaf,
                Walk::Unsteady => halvings += 1,
                Walk::Rejected => return Ok((Retaken::Rejected, halvings)),
            }
        };
        let spare = (SLOTS + 1, self.passes.spare_momentum());
        for fewer in 0..halvings {
            if !matches!(self.walk(-step, fewer, leaf, spare)?, Walk::Unsteady) {
                return Ok((Retaken::Irreversible, halvings));
            }
        }
        Ok((Retaken::Reached(leaf), halvings))
    }

    fn walk(
        &mut self,
        step: f64,
        halvings: u32,
        mut leaf: Leaf,
        (last_slot, momentum): (usize, usize),
    ) -> Result<Walk, Stopped> {
        let tolerance = match halvings {
            0 => WHOLE_TOLERANCE,
            MOST_HALVINGS => f64::INFINITY,
            _ => SPLIT_TOLERANCE,
        };
        let parts = 1u32 << halvings;
        let (mut least, mut most) = (leaf.energy, leaf.energy);
        for left in (0..parts).rev() {
            // A step cannot end in the slot that it starts from.
            let place = (if left % 2 == 0 { last_slot } else { SLOTS }, momentum);
            let (passes, density) = (&mut self.passes, &mut *self.density);
            leaf = passes.simd.vectorize(
                #[inline(always)]
                || passes.leapfrog(density, step / f64::from(parts), leaf.place, place),
            )?;
            *self.steps += 1;
            (least, most) = (least.min(leaf.energy), most.max(leaf.energy));
            if !leaf.energy.is_finite() && halvings > OVERSHOOT_HALVINGS {
                return Ok(Walk::Rejected);
            }
            if !leaf.energy.is_finite() || most - least > tolerance {
                return Ok(Walk::Unsteady);
            }
        }
        Ok(Walk::Steady(leaf))
    }
}
