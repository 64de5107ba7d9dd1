//! Drawing a real number from its log density, by integrating that adaptively.
//!
//! The support is mapped onto a line that is stretched around the observed value, and the cell with
//! the largest error by Simpson's rule is halved until the density is seen to integrate to 1.

use std::cmp::Ordering;
use std::collections::BinaryHeap;

use super::search::{Goal, Progress};

/// The most that one cell's mass may be in doubt, and the most that the whole may differ from 1.
const CELL_TOLERANCE: f64 = 2e-5;
const TOTAL_TOLERANCE: f64 = 5e-4;
const FIRST_CELLS: usize = 12;
const MOST_CELLS: usize = 400;
/// Too few nodes overrate a narrow peak, but not for long.
const MOST_CELLS_IN_EXCESS: usize = 80;

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Support {
    pub bounds: [f64; 2],
    /// Whether each bound has a probability of its own, as 0 has in a hurdle model.
    pub atoms: [bool; 2],
}

/// Five equally spaced densities on the stretched line.
#[derive(Clone, Copy)]
struct Cell {
    start: f64,
    width: f64,
    logs: [f64; 5],
    /// The masses of its halves.
    masses: [f64; 2],
    /// A logarithm, so that it leads towards a peak from where the density underflows.
    log_error: f64,
}

impl Cell {
    fn new(start: f64, width: f64, logs: [f64; 5]) -> Cell {
        let highest = logs.into_iter().fold(f64::MIN, f64::max);
        let [a, b, c, d, e] = logs.map(|log| (log - highest).exp() * width / 12.0);
        let masses = [a + 4.0 * b + c, c + 4.0 * d + e];
        let error = (masses[0] + masses[1] - 2.0 * (a + 4.0 * c + e)).abs() / 15.0;
        let masses = masses.map(|mass| mass * highest.exp());
        Cell { start, width, logs, masses, log_error: error.ln() + highest }
    }

    fn mass(&self) -> f64 {
        self.masses[0] + self.masses[1]
    }

    /// Where this much of its mass lies to the left, by the parabola through each half.
    fn quantile(&self, mass: f64) -> f64 {
        let half = usize::from(mass > self.masses[0]);
        let goal = (mass - half as f64 * self.masses[0]) / (self.width / 2.0);
        let [a, b, c] = [0, 1, 2].map(|node| self.logs[2 * half + node].exp());
        let (slope, curve) = (4.0 * b - 3.0 * a - c, 2.0 * (a + c) - 4.0 * b);
        let (mut low, mut high) = (0.0, 1.0);
        for _ in 0..40 {
            let x = f64::midpoint(low, high);
            *if x * (a + x * (slope / 2.0 + x * curve / 3.0)) < goal {
                &mut low
            } else {
                &mut high
            } = x;
        }
        self.start + self.width * (half as f64 + low) / 2.0
    }
}

impl Ord for Cell {
    fn cmp(&self, other: &Cell) -> Ordering {
        self.log_error.total_cmp(&other.log_error)
    }
}

impl PartialOrd for Cell {
    fn partial_cmp(&self, other: &Cell) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Cell {
    fn eq(&self, other: &Cell) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Cell {}

pub(super) struct Quadrature {
    /// The next value to try, or the one that was drawn.
    pub value: [f64; 1],
    /// The logarithm of its slope on the stretched line.
    log_slope: f64,
    support: Support,
    centre: f64,
    scale: f64,
    reach: f64,
    goal: Goal,
    /// The probabilities of the bounds, once they are known.
    atoms: Vec<f64>,
    cells: BinaryHeap<Cell>,
    mass: f64,
    /// The cell that is being halved, and the densities found for it or for the first cells.
    halved: Option<Cell>,
    found: Vec<f64>,
}

impl Quadrature {
    /// `spread` is the rough size of the differences between observed values.
    pub fn new(support: Support, observed: f64, spread: f64, goal: Goal) -> Quadrature {
        let [lower, upper] = support.bounds;
        let (centre, scale, farthest) = match (lower.is_finite(), upper.is_finite()) {
            (true, true) => (((observed - lower) / (upper - observed)).ln(), 0.2, 40.0),
            (true, false) => ((observed - lower).ln(), 0.2, 80.0),
            (false, true) => (-(upper - observed).ln(), 0.2, 80.0),
            (false, false) => (observed, 0.2 * spread, 1e5 * spread),
        };
        let mut quadrature = Quadrature {
            value: [observed],
            log_slope: 0.0,
            support,
            centre: if centre.is_finite() { centre } else { 0.0 },
            scale,
            reach: f64::asinh(farthest / scale),
            goal,
            atoms: Vec::new(),
            cells: BinaryHeap::new(),
            mass: 0.0,
            halved: None,
            found: Vec::new(),
        };
        quadrature.choose_next();
        quadrature
    }

    fn move_to(&mut self, t: f64) {
        let ([lower, upper], growth) = (self.support.bounds, t.exp());
        let z = self.centre + self.scale * (growth - growth.recip()) / 2.0;
        let (value, slope) = match (lower.is_finite(), upper.is_finite()) {
            (true, true) => {
                let [share, rest] = [-z, z].map(|z| (1.0 + z.exp()).recip());
                (lower + (upper - lower) * share, (upper - lower) * share * rest)
            }
            (true, false) => (lower + z.exp(), z.exp()),
            (false, true) => (upper - (-z).exp(), (-z).exp()),
            (false, false) => (z, 1.0),
        };
        self.value = [value.max(lower.next_up()).min(upper.next_down())];
        self.log_slope = (slope * self.scale * (growth + growth.recip()) / 2.0).ln();
    }

    fn first_width(&self) -> f64 {
        2.0 * self.reach / FIRST_CELLS as f64
    }

    fn choose_next(&mut self) {
        while let side @ 0..2 = self.atoms.len() {
            if self.support.atoms[side] {
                self.value = [self.support.bounds[side]];
                return;
            }
            self.atoms.push(0.0);
        }
        let found = self.found.len() as f64;
        self.move_to(match self.halved {
            Some(cell) => cell.start + cell.width * (2.0 * found + 1.0) / 8.0,
            None => self.first_width() * found / 4.0 - self.reach,
        });
    }

    fn add(&mut self, cell: Cell) {
        self.mass += cell.mass();
        self.cells.push(cell);
    }

    pub fn take(&mut self, log_density: f64) -> Progress {
        // Far out, a formula may subtract one infinity from another.
        let log_density = if log_density.is_nan() { f64::NEG_INFINITY } else { log_density };
        if self.atoms.len() < 2 {
            self.atoms.push(log_density.exp());
            self.mass += log_density.exp();
            self.choose_next();
            return Progress::Going;
        }
        self.found.push(log_density + self.log_slope);
        match (self.halved, &self.found[..]) {
            (Some(Cell { start, width, logs: [a, b, c, d, e], .. }), &[p, q, r, s]) => {
                self.add(Cell::new(start, width / 2.0, [a, p, b, q, c]));
                self.add(Cell::new(start + width / 2.0, width / 2.0, [c, r, d, s, e]));
            }
            (None, found) if found.len() > 4 * FIRST_CELLS => {
                let width = self.first_width();
                for cell in 0..FIRST_CELLS {
                    let logs = std::array::from_fn(|node| self.found[4 * cell + node]);
                    self.add(Cell::new(width * cell as f64 - self.reach, width, logs));
                }
            }
            _ => {
                self.choose_next();
                return Progress::Going;
            }
        }
        self.refine()
    }

    fn refine(&mut self) -> Progress {
        let is_settled =
            self.cells.peek().is_none_or(|worst| worst.log_error < CELL_TOLERANCE.ln());
        let excess = self.mass - 1.0;
        if is_settled && excess.abs() < TOTAL_TOLERANCE {
            if let Goal::Quantile(share) = self.goal {
                self.draw(share * self.mass);
            }
            return Progress::Done;
        } else if !excess.is_finite()
            || excess > 0.05 && (is_settled || self.cells.len() > MOST_CELLS_IN_EXCESS)
            || self.cells.len() > MOST_CELLS
        {
            return Progress::Failed;
        }
        // Mass is missing, so a narrow peak may lie between the nodes of a wide cell.
        self.halved = if is_settled && self.cells.len().is_multiple_of(2) {
            let mut cells = std::mem::take(&mut self.cells).into_vec();
            let widest =
                (0..cells.len()).max_by(|&a, &b| cells[a].width.total_cmp(&cells[b].width));
            let widest = widest.map(|widest| cells.swap_remove(widest));
            self.cells = cells.into();
            widest
        } else {
            self.cells.pop()
        };
        self.mass -= self.halved.map_or(0.0, |cell| cell.mass());
        self.found.clear();
        self.choose_next();
        Progress::Going
    }

    /// The cells are in no order, which a draw does not need.
    fn draw(&mut self, mut mass: f64) {
        for (atom, bound) in self.atoms.iter().zip(self.support.bounds) {
            if mass < *atom {
                self.value = [bound];
                return;
            }
            mass -= atom;
        }
        let mut place = 0.0;
        for cell in self.cells.iter().filter(|cell| cell.mass() > 0.0) {
            if mass <= cell.mass() {
                place = cell.quantile(mass);
                break;
            }
            mass -= cell.mass();
        }
        self.move_to(place);
    }
}
