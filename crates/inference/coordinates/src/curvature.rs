//! The gradient and the sparse Hessian of the log density without the effects' own priors and ties.

use stan_density::{Density, Stopped, evaluate};

use crate::formulas::Step;
use crate::layout::{KEPT, Layout};
use crate::ties::untie;

/// The step of a finite difference, as a share of an effect's width.
const STEP: f64 = 1e-3;

/// A log density of the form `slope d - precision d² / 2 - d Σ coupling d'`, where `d` is how far
/// one effect is from the centre, and each `d'` how far one of its given effects is.
#[derive(Clone, Default)]
pub struct Message {
    pub precision: f64,
    pub slope: f64,
    pub couplings: Vec<f64>,
}

pub struct Curvature<'a> {
    layout: &'a Layout,
    /// Effects that one gradient can probe together, since they share no row that is read.
    colours: Vec<Vec<usize>>,
    kernels: Vec<Step>,
    values: Vec<f64>,
    adjoints: Vec<f64>,
}

impl<'a> Curvature<'a> {
    pub fn new(layout: &'a Layout) -> Curvature<'a> {
        let (hierarchy, formulas) = (&layout.hierarchy, &layout.hierarchy.formulas);
        let kernels = hierarchy.effects().filter_map(|(_, it)| Some(it.prior?.kernel));
        Curvature {
            layout,
            colours: colours(layout),
            kernels: formulas.program(kernels),
            values: formulas.constants.clone(),
            adjoints: vec![0.0; formulas.constants.len()],
        }
    }

    /// The gradients that one point takes.
    pub fn cost(&self) -> usize {
        self.colours.len() + 1
    }

    /// For each column, averaged over points that lie evenly about the centre. Whatever the model
    /// rejects makes them NaN.
    pub fn measure(
        &mut self,
        density: &mut dyn Density,
        points: &[Vec<f64>],
        widths: &[f64],
    ) -> Result<Vec<Message>, Stopped> {
        let Layout { columns, ranks, neighbours, is_hub, .. } = self.layout;
        let empty = |size| Message { couplings: vec![0.0; size], ..Message::default() };
        let mut messages: Vec<Message> = columns.iter().map(|it| empty(it.given.len())).collect();
        let (mut base, mut moved) = (widths.to_vec(), widths.to_vec());
        let share = (points.len() as f64).recip();
        for point in points {
            self.gradient(density, point, &mut base)?;
            for (message, column) in messages.iter_mut().zip(columns) {
                message.slope += share * base[column.effect];
            }
            for colour in 0..self.colours.len() {
                let mut position = point.clone();
                self.colours[colour].iter().for_each(|&it| position[it] += STEP * widths[it]);
                self.gradient(density, &position, &mut moved)?;
                for &probed in &self.colours[colour] {
                    let step = position[probed] - point[probed];
                    let entry = |row: usize| share * (base[row] - moved[row]) / step;
                    let rank = ranks[probed];
                    if rank != KEPT {
                        messages[rank].precision += entry(probed);
                    }
                    // A hub is probed alone, so its own row is its column.
                    if rank != KEPT && is_hub[probed] {
                        let couplings = messages[rank].couplings.iter_mut();
                        couplings
                            .zip(&columns[rank].given)
                            .for_each(|(sum, &it)| *sum += entry(it));
                    }
                    for &row in neighbours[probed].iter().filter(|&&it| ranks[it] < rank) {
                        let place = columns[ranks[row]].given.binary_search(&probed);
                        if let Some(place) = place.ok().filter(|_| !is_hub[row]) {
                            messages[ranks[row]].couplings[place] += entry(row);
                        }
                    }
                }
            }
        }
        Ok(messages)
    }

    fn gradient(
        &mut self,
        density: &mut dyn Density,
        position: &[f64],
        gradient: &mut [f64],
    ) -> Result<(), Stopped> {
        if !evaluate(density, position, gradient)?.is_finite() {
            gradient.fill(f64::NAN);
        }
        untie(&self.layout.hierarchy.ties, position, gradient);
        self.values[..position.len()].copy_from_slice(position);
        self.kernels.iter().for_each(|step| step.run(&mut self.values));
        self.adjoints[..position.len()].copy_from_slice(gradient);
        for prior in self.layout.hierarchy.effects().filter_map(|(_, effect)| effect.prior) {
            self.adjoints[prior.kernel] -= 1.0;
        }
        self.kernels.iter().rev().for_each(|step| step.pull_back(&self.values, &mut self.adjoints));
        gradient.copy_from_slice(&self.adjoints[..position.len()]);
        Ok(())
    }
}

/// Greedily.
fn colours(layout: &Layout) -> Vec<Vec<usize>> {
    let Layout { hierarchy, ranks, neighbours, is_hub, .. } = layout;
    let (mut shared, mut alone) = (Vec::<Vec<usize>>::new(), Vec::new());
    let mut colour_of = vec![None; hierarchy.dimension()];
    for (effect, _) in hierarchy.effects() {
        if is_hub[effect] && ranks[effect] != KEPT {
            alone.push(vec![effect]);
            continue;
        }
        let rows = neighbours[effect].iter().chain([&effect]);
        let (mut is_taken, mut is_read) = (vec![false; shared.len()], false);
        for row in rows.filter(|&&row| ranks[row] != KEPT && !is_hub[row]) {
            let others = neighbours[*row].iter().chain([row]);
            others.filter_map(|&it| colour_of[it]).for_each(|it: usize| is_taken[it] = true);
            is_read = true;
        }
        if is_read {
            let colour = is_taken.iter().position(|is_taken| !is_taken).unwrap_or(shared.len());
            shared.resize(shared.len().max(colour + 1), Vec::new());
            shared[colour].push(effect);
            colour_of[effect] = Some(colour);
        }
    }
    shared.extend(alone);
    shared
}
