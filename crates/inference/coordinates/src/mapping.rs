//! The map from standardised coordinates to the model's own, and the gradient through it.

use std::array::from_fn;
use std::sync::Arc;

use rustc_hash::FxHashSet;
use stan_density::{Density, Failure, Random, Stopped};
use stan_engine::Tie;

use crate::formulas::{Slot, Step};
use crate::hierarchy::{Hierarchy, MOST_DRIVERS};
use crate::recursions::Link;
use crate::ties::Squeeze;

/// A message is its value at the centre, plus a multiple of each of three hyperparameters.
pub(crate) const LANES: usize = 4;
type Lanes = [f64; LANES];
/// Room for the drivers after the constant.
const WEIGHTS: usize = (MOST_DRIVERS + 1).next_power_of_two();

/// Far from the centre a slope says little. A message's precision stops following a hyperparameter
/// at about the first distance, and its mean at the second.
const PRECISION_REACH: f64 = 2.5;
const MEAN_REACH: f64 = 1.0;

/// Rough costs, there and back.
pub(crate) const EFFECT_NANOSECONDS: f64 = 20.0;
pub(crate) const ENTRY_NANOSECONDS: f64 = 2.0;
const STEP_NANOSECONDS: f64 = 7.0;

/// One effect that is standardised.
pub(crate) struct Element {
    pub coordinate: u32,
    /// Its prior's location and scale, and its multiplier.
    pub slots: [u32; 3],
    /// Its steps and its entries begin where the previous element's end.
    pub steps_end: u32,
    pub entries_end: u32,
    /// The weight of each lane. The first is the constant.
    pub drivers: [u8; LANES],
    /// Of the logarithm of the whole message.
    pub growths: Lanes,
    pub slopes: Lanes,
    pub precision: f64,
    /// Of its value.
    pub centre: f64,
}

pub(crate) struct Entry {
    pub couplings: Lanes,
    pub other: u32,
}

/// An effect that stays as it is, and that others are conditional on.
pub(crate) struct Kept {
    pub coordinate: usize,
    pub multiplier: Slot,
    pub centre: f64,
}

#[derive(Default)]
pub struct Coordinates {
    pub(crate) dimension: usize,
    pub(crate) scale: Vec<f64>,
    pub(crate) constants: Vec<f64>,
    /// Each one's coordinate and centre.
    pub(crate) drivers: Vec<(usize, f64)>,
    /// For the multipliers of the kept effects.
    pub(crate) opening_steps: Vec<Step>,
    pub(crate) kept: Vec<Kept>,
    pub(crate) elements: Vec<Element>,
    pub(crate) steps: Vec<Step>,
    pub(crate) entries: Vec<Entry>,
    /// What the links need beyond the elements' steps.
    pub(crate) closing_steps: Vec<Step>,
    pub(crate) links: Vec<Link>,
    /// Those that lead to each link from the one before.
    pub(crate) link_steps: Vec<Vec<Step>>,
    pub(crate) squeezes: Vec<Squeeze>,
}

impl Coordinates {
    /// They only turn states into innovations.
    pub(crate) fn of_states(hierarchy: &Hierarchy) -> Coordinates {
        let (dimension, constants) = (hierarchy.dimension(), hierarchy.formulas.constants.clone());
        Coordinates { dimension, constants, ..Coordinates::default() }
            .linked(hierarchy, FxHashSet::default())
    }

    /// Adds the links, where the steps so far compute the slots that are `known`.
    pub(crate) fn linked(
        mut self,
        hierarchy: &Hierarchy,
        mut known: FxHashSet<Slot>,
    ) -> Coordinates {
        let mut seen = FxHashSet::default();
        for link in &hierarchy.links {
            let steps = |seen: &mut FxHashSet<Slot>| {
                [link.shift, link.factor]
                    .map(|it| hierarchy.formulas.new_sources(it, seen).steps)
                    .concat()
            };
            self.closing_steps.extend(steps(&mut known));
            self.link_steps.push(steps(&mut seen));
        }
        Coordinates { links: hierarchy.links.clone(), ..self }
    }

    /// Roughly what they add to a gradient.
    pub fn nanoseconds(&self) -> f64 {
        EFFECT_NANOSECONDS * self.elements.len() as f64
            + ENTRY_NANOSECONDS * (self.entries.len() + self.kept.len()) as f64
            + STEP_NANOSECONDS * (self.steps.len() + self.opening_steps.len()) as f64
            + STEP_NANOSECONDS * (self.closing_steps.len() + self.links.len()) as f64
    }

    /// A first guess at each coordinate's standard deviation.
    pub fn scale(&self) -> &[f64] {
        &self.scale
    }

    /// How many coordinates differ from the model's.
    pub fn standardised(&self) -> usize {
        self.elements.len()
    }
}

/// What the way back needs of an element.
#[derive(Clone, Copy, Default)]
struct Record {
    sums: Lanes,
    /// The factor of the whole message, and the derivative of its logarithm.
    growth: (f64, f64),
    /// The message's gradient at the prior's location.
    pull: f64,
    /// The conditional standard deviation over the prior's.
    narrowing: f64,
    standard: f64,
}

/// Coordinates with one thread's memory for using them.
#[derive(Clone)]
pub struct Mapping {
    coordinates: Arc<Coordinates>,
    /// The model's own position.
    own: Vec<f64>,
    values: Vec<f64>,
    adjoints: Vec<f64>,
    /// How far each effect's value is from its centre.
    offsets: Vec<f64>,
    offset_adjoints: Vec<f64>,
    records: Vec<Record>,
    /// For each driver, what multiplies it in precisions and in means.
    weights: [[f64; 2]; WEIGHTS],
}

/// The size of a long product, for few logarithms.
struct Product {
    recent: f64,
    logarithm: f64,
}

impl Product {
    const ONE: Product = Product { recent: 1.0, logarithm: 0.0 };

    #[inline(always)]
    fn multiply(&mut self, factor: f64) {
        self.recent *= factor.abs();
        if !(1e-50..1e50).contains(&self.recent) {
            self.logarithm += std::mem::replace(&mut self.recent, 1.0).ln();
        }
    }

    fn ln(&self) -> f64 {
        self.logarithm + self.recent.ln()
    }
}

/// A scale may vanish where the program has no use for it. The map must still reach such points.
#[inline(always)]
pub(crate) fn invertible(scale: f64) -> f64 {
    if scale == 0.0 { 1.0 } else { scale }
}

/// A distance that levels off at `reach`, and its derivative.
#[inline(always)]
fn levelled(distance: f64, reach: f64) -> (f64, f64) {
    let factor = (1.0 + (distance / reach).powi(2)).sqrt().recip();
    (distance * factor, factor.powi(3))
}

/// Near enough the exponential, for far less, and the derivative of its logarithm.
#[inline(always)]
fn growth(exponent: f64) -> (f64, f64) {
    let part = exponent * 0.0625;
    let root = 1.0 + part * (1.0 + 0.5 * part);
    (root.powi(16), (1.0 + part) / root)
}

#[inline(always)]
fn dot(a: Lanes, b: Lanes) -> f64 {
    (a[0] * b[0] + a[2] * b[2]) + (a[1] * b[1] + a[3] * b[3])
}

impl Mapping {
    pub(crate) fn new(coordinates: Coordinates) -> Mapping {
        let mut weights = [[0.0; 2]; WEIGHTS];
        weights[0][1] = 1.0;
        Mapping {
            own: vec![0.0; coordinates.dimension],
            values: coordinates.constants.clone(),
            adjoints: vec![0.0; coordinates.constants.len()],
            offsets: vec![0.0; coordinates.dimension],
            offset_adjoints: vec![0.0; coordinates.dimension],
            records: vec![Record::default(); coordinates.elements.len()],
            weights,
            coordinates: Arc::new(coordinates),
        }
    }

    /// Adds a squeeze for each tie, given a typical position of the model's own.
    pub(crate) fn tied(mut self, ties: &[Tie], centre: &[f64]) -> Mapping {
        let mut centre = centre.to_vec();
        self.enter(&mut centre);
        self.leave(&centre);
        let mut squeeze = |tie: &Tie| {
            let mut slopes = vec![0.0; centre.len()];
            tie.coordinates.iter().for_each(|&it| slopes[it] = 1.0);
            self.pull_back(&mut slopes);
            let elements = self.coordinates.elements.iter();
            Squeeze::new(tie, elements.map(|it| slopes[it.coordinate as usize].powi(2)).sum())
        };
        let squeezes = ties.iter().map(&mut squeeze).collect();
        Arc::get_mut(&mut self.coordinates).expect("it is not yet shared").squeezes = squeezes;
        self
    }

    pub fn coordinates(&self) -> &Coordinates {
        &self.coordinates
    }

    /// The model's own position, and the log determinant of the map to it.
    pub fn leave(&mut self, standardised: &[f64]) -> (&[f64], f64) {
        let mut determinant = self.forward::<false>(standardised);
        self.coordinates.closing_steps.iter().for_each(|step| step.run(&mut self.values));
        self.own.copy_from_slice(&self.values[..standardised.len()]);
        for link in &self.coordinates.links {
            self.own[link.coordinate] = link.innovation(&self.values);
            determinant.multiply(link.factor(&self.values).recip());
        }
        for squeeze in &self.coordinates.squeezes {
            squeeze.apply(&mut self.own);
            determinant.multiply(squeeze.factor);
        }
        (&self.own, determinant.ln())
    }

    /// Turns a standardised position into the model's own.
    pub fn restore(&mut self, position: &mut [f64]) {
        let own = self.leave(position).0;
        position.copy_from_slice(own);
    }

    /// Standardises a position of the model's own.
    pub fn enter(&mut self, position: &mut [f64]) {
        self.coordinates.squeezes.iter().rev().for_each(|squeeze| squeeze.undo(position));
        self.values[..position.len()].copy_from_slice(position);
        for (link, steps) in self.coordinates.links.iter().zip(&self.coordinates.link_steps) {
            steps.iter().for_each(|step| step.run(&mut self.values));
            let own = &mut position[link.coordinate];
            *own = self.values[link.shift] + link.factor(&self.values) * *own;
            self.values[link.coordinate] = *own;
        }
        self.forward::<true>(position);
        for (element, record) in self.coordinates.elements.iter().zip(&self.records) {
            position[element.coordinate as usize] = record.standard;
        }
    }

    /// Whether a position of the model's own comes back with its digits. They are lost in
    /// coordinates that were fitted to a chain on its way to infinity.
    pub fn is_precise_at(&mut self, own: &[f64]) -> bool {
        let mut standardised = own.to_vec();
        self.enter(&mut standardised);
        let mut pairs = self.leave(&standardised).0.iter().zip(own);
        pairs.all(|(back, own)| (back - own).abs() <= 1e-7 * (1.0 + own.abs()))
    }

    /// Turns the model's gradient at the last position into that of the standardised density.
    pub fn pull_back(&mut self, gradient: &mut [f64]) {
        let Mapping { coordinates, records, weights, .. } = self;
        let (values, adjoints) = (&self.values[..], &mut self.adjoints[..]);
        let offset_adjoints = &mut self.offset_adjoints[..];
        coordinates.squeezes.iter().rev().for_each(|squeeze| squeeze.pull_back(gradient));
        adjoints[..gradient.len()].copy_from_slice(gradient);
        for link in &coordinates.links {
            link.pull_back(values, self.own[link.coordinate], adjoints);
        }
        coordinates.closing_steps.iter().rev().for_each(|step| step.pull_back(values, adjoints));
        let mut weight_adjoints = [[0.0; 2]; WEIGHTS];
        let (mut steps, mut entries) = (&coordinates.steps[..], &coordinates.entries[..]);
        for (index, (element, record)) in coordinates.elements.iter().zip(records).enumerate().rev()
        {
            let (own_steps, own_entries);
            let previous = index.checked_sub(1).map(|it| &coordinates.elements[it]);
            (steps, own_steps) = steps.split_at(previous.map_or(0, |it| it.steps_end as usize));
            (entries, own_entries) =
                entries.split_at(previous.map_or(0, |it| it.entries_end as usize));
            let (own, slots) = (element.coordinate as usize, element.slots.map(|it| it as usize));
            let [location, scale, multiplier] = slots.map(|slot| values[slot]);
            let scale = invertible(scale);
            let Record { sums, growth: (growth, log_slope), pull, narrowing, standard } = *record;
            let (precision, spread) = (growth * element.precision, scale * multiplier);
            let variance = narrowing * narrowing;
            let (shift, noise) = (spread * pull * variance, standard * narrowing);

            let by_offset = std::mem::take(&mut offset_adjoints[own]);
            let by_own = adjoints[own] + multiplier * by_offset;
            let by_residual = scale * by_own;
            let by_pull = by_residual * spread * variance;
            let by_total = -variance * (by_residual * (shift + 0.5 * noise) + 0.5);
            let by_spread = by_residual * pull * variance + 2.0 * spread * precision * by_total;
            adjoints[own] = by_residual * narrowing;
            adjoints[slots[0]] += by_own - by_pull * precision * multiplier;
            adjoints[slots[1]] += (shift + noise) * by_own + scale.recip() + by_spread * multiplier;
            adjoints[slots[2]] +=
                values[own] * by_offset + by_spread * scale - by_pull * precision * location;

            let by_exponent = log_slope * (spread * spread * by_total * precision + by_pull * pull);
            let by_sum = by_pull * growth;
            let drivers = element.drivers.map(|driver| driver as usize % WEIGHTS);
            for lane in 1..LANES {
                weight_adjoints[drivers[lane]][0] += by_exponent * element.growths[lane];
                weight_adjoints[drivers[lane]][1] += by_sum * sums[lane];
            }
            let factors = drivers.map(|driver| by_sum * weights[driver][1]);
            for entry in own_entries {
                offset_adjoints[entry.other as usize] -= dot(entry.couplings, factors);
            }
            own_steps.iter().rev().for_each(|step| step.pull_back(values, adjoints));
        }
        for &Kept { coordinate, multiplier, .. } in &coordinates.kept {
            let by_offset = std::mem::take(&mut offset_adjoints[coordinate]);
            adjoints[coordinate] += values[multiplier] * by_offset;
            adjoints[multiplier] += values[coordinate] * by_offset;
        }
        coordinates.opening_steps.iter().rev().for_each(|step| step.pull_back(values, adjoints));
        for (&(driver, centre), by) in coordinates.drivers.iter().zip(&weight_adjoints[1..]) {
            let slope = |reach: f64| levelled(values[driver] - centre, reach).1;
            adjoints[driver] += by[0] * slope(PRECISION_REACH) + by[1] * slope(MEAN_REACH);
        }
        gradient.copy_from_slice(&adjoints[..gradient.len()]);
    }

    /// From a position that is the model's own, or else standardised. Returns the determinant.
    fn forward<const IS_OWN: bool>(&mut self, position: &[f64]) -> Product {
        let Mapping { coordinates, records, weights, .. } = self;
        let (values, offsets) = (&mut self.values[..], &mut self.offsets[..]);
        values[..position.len()].copy_from_slice(position);
        for (&(driver, centre), weights) in coordinates.drivers.iter().zip(&mut weights[1..]) {
            *weights =
                [PRECISION_REACH, MEAN_REACH].map(|it| levelled(values[driver] - centre, it).0);
        }
        coordinates.opening_steps.iter().for_each(|step| step.run(values));
        for kept in &coordinates.kept {
            offsets[kept.coordinate] =
                values[kept.multiplier] * values[kept.coordinate] - kept.centre;
        }
        let (mut steps, mut entries) = (0, 0);
        let mut determinant = Product::ONE;
        for (element, record) in coordinates.elements.iter().zip(records) {
            let ends = (element.steps_end as usize, element.entries_end as usize);
            coordinates.steps[steps..ends.0].iter().for_each(|step| step.run(values));
            let mut sums = element.slopes;
            for entry in &coordinates.entries[entries..ends.1] {
                let offset = offsets[entry.other as usize];
                sums = from_fn(|lane| sums[lane] - entry.couplings[lane] * offset);
            }
            (steps, entries) = ends;
            let lanes = element.drivers.map(|driver| weights[driver as usize % WEIGHTS]);
            let growth = growth(dot(element.growths, lanes.map(|it| it[0])));
            let [location, scale, multiplier] = element.slots.map(|slot| values[slot as usize]);
            let scale = invertible(scale);
            let (precision, spread) = (growth.0 * element.precision, scale * multiplier);
            let narrowing = (1.0 + spread * spread * precision).sqrt().recip();
            let pull = growth.0 * dot(sums, lanes.map(|it| it[1]))
                - precision * (multiplier * location - element.centre);
            let (own, width) = (element.coordinate as usize, scale * narrowing);
            let mean = location + width * spread * narrowing * pull;
            let mut standard = values[own];
            if IS_OWN {
                standard = (standard - mean) / width;
            } else {
                values[own] = mean + width * standard;
            }
            offsets[own] = multiplier * values[own] - element.centre;
            *record = Record { sums, growth, pull, narrowing, standard };
            determinant.multiply(width);
        }
        determinant
    }
}

/// A density in standardised coordinates.
pub struct Mapped<'a> {
    pub density: &'a mut dyn Density,
    pub mapping: &'a mut Mapping,
}

impl Density for Mapped<'_> {
    fn dimension(&self) -> usize {
        self.density.dimension()
    }

    fn nanoseconds(&self) -> f64 {
        self.density.nanoseconds() + self.mapping.coordinates.nanoseconds()
    }

    fn evaluate(&mut self, position: &[f64], gradient: &mut [f64]) -> Result<f64, Failure> {
        let (own, log_determinant) = self.mapping.leave(position);
        if !log_determinant.is_finite() {
            return Err(Failure::Rejected);
        }
        let log_density = self.density.evaluate(own, gradient)?;
        self.mapping.pull_back(gradient);
        Ok(log_density + log_determinant)
    }

    fn start(&mut self, random: &mut Random, position: &mut [f64]) -> Result<(), Stopped> {
        // A density that finds no start leaves the position as it is.
        self.mapping.restore(position);
        self.density.start(random, position)?;
        self.mapping.enter(position);
        Ok(())
    }
}
