//! Which effects interact, and the order in which to eliminate them so that few more come to.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use stan_density::{Density, Point, Stopped, evaluate};

use crate::fit::Centre;
use crate::hierarchy::Hierarchy;
use crate::mapping::{Coordinates, EFFECT_NANOSECONDS, ENTRY_NANOSECONDS, Mapped, Mapping};
use crate::ties::untie;

/// An effect with more neighbours is a *hub*, such as an intercept. Hubs are taken to interact.
const MOST_NEIGHBOURS: usize = 250;
/// The most effects in the dense block that ends an elimination.
const LARGEST_BLOCK: usize = 300;
/// A partial correlation below this is rounding.
const FAINT: f64 = 1e-7;
/// Of an effect's width: how far it is moved to see which gradients follow.
const NUDGE: f64 = 0.1;
/// The rank of a coordinate that is not eliminated, and so stays as it is.
pub(crate) const KEPT: usize = usize::MAX;

/// The pattern of a sparse Cholesky factor, in which each effect comes before its parents.
pub struct Layout {
    pub(crate) hierarchy: Hierarchy,
    /// In the order of elimination, which is the reverse of that of standardising.
    pub(crate) columns: Vec<Column>,
    /// For each coordinate, its place among the columns.
    pub(crate) ranks: Vec<usize>,
    /// In the Hessian. A hub lists no other hubs.
    pub(crate) neighbours: Vec<Vec<usize>>,
    pub(crate) is_hub: Vec<bool>,
}

pub(crate) struct Column {
    pub effect: usize,
    /// The effects that it is conditional on, in increasing order.
    pub given: Vec<usize>,
}

impl Layout {
    /// Takes a gradient for each effect. It eliminates as many as add no more than `nanoseconds` to
    /// a gradient, and gives `None` if that is none.
    pub fn find(
        hierarchy: Hierarchy,
        density: &mut dyn Density,
        draws: &[Vec<f64>],
        nanoseconds: f64,
    ) -> Result<Option<Layout>, Stopped> {
        let room = nanoseconds - EFFECT_NANOSECONDS * hierarchy.effects().count() as f64;
        if room < 0.0 {
            return Ok(None);
        }
        let density =
            &mut Mapped { density, mapping: &mut Mapping::new(Coordinates::of_states(&hierarchy)) };
        let centre = Centre::of(&hierarchy, draws, density)?;
        let (neighbours, mut is_hub) = probe(&hierarchy, density, &centre)?;
        let intercepts = intercepts(&hierarchy, &neighbours);
        intercepts.iter().for_each(|&it| is_hub[it] = true);
        let entries = (room / ENTRY_NANOSECONDS) as usize;
        let columns = Elimination::new(&hierarchy, &neighbours, &is_hub).run(entries, &intercepts);
        let mut ranks = vec![KEPT; hierarchy.dimension()];
        columns.iter().enumerate().for_each(|(rank, column)| ranks[column.effect] = rank);
        Ok((!columns.is_empty()).then_some(Layout {
            hierarchy,
            columns,
            ranks,
            neighbours,
            is_hub,
        }))
    }
}

/// Each effect's neighbours, and whether it is a hub.
fn probe(
    hierarchy: &Hierarchy,
    density: &mut dyn Density,
    centre: &Centre,
) -> Result<(Vec<Vec<usize>>, Vec<bool>), Stopped> {
    let dimension = hierarchy.dimension();
    let Point { mut position, gradient: mut base, .. } =
        Point::at(density, centre.position.clone())?;
    untie(&hierarchy.ties, &position, &mut base);
    let mut thresholds = vec![f64::INFINITY; dimension];
    hierarchy.effects().for_each(|(it, _)| thresholds[it] = FAINT * NUDGE / centre.widths[it]);
    let (mut neighbours, mut is_hub) = (vec![Vec::new(); dimension], vec![false; dimension]);
    let mut gradient = base.clone();
    for (effect, own) in hierarchy.effects() {
        position[effect] += NUDGE * centre.widths[effect];
        evaluate(density, &position, &mut gradient)?;
        untie(&hierarchy.ties, &position, &mut gradient);
        position[effect] = centre.position[effect];
        let follows = |&other: &usize| (gradient[other] - base[other]).abs() > thresholds[other];
        let found: Vec<usize> = (0..dimension).filter(follows).take(MOST_NEIGHBOURS + 1).collect();
        is_hub[effect] = found.len() > MOST_NEIGHBOURS;
        let found = if is_hub[effect] { &[][..] } else { &found };
        for &other in found.iter().chain(&own.parents).filter(|&&other| other != effect) {
            neighbours[effect].push(other);
            neighbours[other].push(effect);
        }
    }
    for list in &mut neighbours {
        list.sort_unstable();
        list.dedup();
    }
    Ok((neighbours, is_hub))
}

/// The fixed effects that meet most of a tied field. Only the tie tells them from its mean, so a
/// Hessian without it cannot standardise them.
fn intercepts(hierarchy: &Hierarchy, neighbours: &[Vec<usize>]) -> Vec<usize> {
    let meets = |effect: usize, field: &[usize]| {
        let met = neighbours[effect].iter().filter(|it| field.binary_search(it).is_ok());
        2 * met.count() > field.len()
    };
    let fixed = hierarchy.effects().filter(|(_, effect)| !effect.is_live).map(|(it, _)| it);
    fixed.filter(|&it| hierarchy.ties.iter().any(|tie| meets(it, &tie.coordinates))).collect()
}

/// By least degree, and then as one dense block.
struct Elimination<'a> {
    hierarchy: &'a Hierarchy,
    is_hub: &'a [bool],
    /// Among the effects that are left. Those of hubs are not kept up.
    neighbours: Vec<Vec<usize>>,
    /// For each coordinate, how many of its children are left.
    children: Vec<usize>,
    is_left: Vec<bool>,
    columns: Vec<Column>,
}

impl<'a> Elimination<'a> {
    fn new(hierarchy: &'a Hierarchy, neighbours: &[Vec<usize>], is_hub: &'a [bool]) -> Self {
        let mut children = vec![0; hierarchy.dimension()];
        hierarchy.effects().flat_map(|(_, it)| &it.parents).for_each(|&it| children[it] += 1);
        let is_left = hierarchy.effects.iter().map(Option::is_some).collect();
        let (neighbours, columns) = (neighbours.to_vec(), Vec::new());
        Elimination { hierarchy, is_hub, neighbours, children, is_left, columns }
    }

    fn run(mut self, mut entries: usize, kept: &[usize]) -> Vec<Column> {
        let mut left = self.hierarchy.effects().count();
        let effects = self.hierarchy.effects();
        let mut queue: BinaryHeap<_> = effects.filter_map(|(it, _)| self.priority(it)).collect();
        while let Some(next @ Reverse((degree, effect))) = queue.pop() {
            if self.priority(effect) != Some(next) {
                continue;
            }
            let is_dense = 2 * degree >= left && fits_in_block(left, entries);
            if is_dense || degree > entries.min(MOST_NEIGHBOURS) {
                break;
            }
            let given = std::mem::take(&mut self.neighbours[effect]);
            for &other in given.iter().filter(|&&other| !self.is_hub[other]) {
                let list = &mut self.neighbours[other];
                list.extend(&given);
                list.sort();
                list.dedup();
                list.retain(|&it| it != effect && it != other);
            }
            self.eliminate(effect, given.clone());
            queue.extend(given.iter().filter_map(|&other| self.priority(other)));
            (left, entries) = (left - 1, entries - degree);
        }
        if fits_in_block(left, entries) {
            self.eliminate_block(kept);
        }
        self.columns
    }

    fn priority(&self, effect: usize) -> Option<Reverse<(usize, usize)>> {
        let is_ready = self.is_left[effect] && !self.is_hub[effect] && self.children[effect] == 0;
        is_ready.then(|| Reverse((self.neighbours[effect].len(), effect)))
    }

    /// Fixed effects go first: their messages then hold whatever the scales are.
    fn eliminate_block(&mut self, kept: &[usize]) {
        let mut left: Vec<usize> = (0..self.is_left.len()).filter(|&it| self.is_left[it]).collect();
        loop {
            let ready =
                left.iter().copied().filter(|it| self.children[*it] == 0 && !kept.contains(it));
            let key = |&it: &usize| (self.hierarchy.effect(it).is_live, self.neighbours[it].len());
            let Some(effect) = ready.min_by_key(key) else { return };
            left.retain(|&other| other != effect);
            self.eliminate(effect, left.clone());
        }
    }

    fn eliminate(&mut self, effect: usize, given: Vec<usize>) {
        self.hierarchy.effect(effect).parents.iter().for_each(|&it| self.children[it] -= 1);
        self.is_left[effect] = false;
        self.columns.push(Column { effect, given });
    }
}

fn fits_in_block(effects: usize, entries: usize) -> bool {
    effects <= LARGEST_BLOCK && effects * effects.saturating_sub(1) / 2 <= entries
}
