//! What the last few moves of a climb say about the density's curvature.

use std::collections::VecDeque;

use stan_linalg::{add_multiple, dot};

use crate::Point;

/// A move, and the fall in the gradient along it.
pub struct Secant {
    pub moved: Vec<f64>,
    pub fall: Vec<f64>,
    pub curvature: f64,
}

impl Secant {
    /// Absent unless the density curves downwards between the points.
    pub fn between(here: &Point, next: &Point) -> Option<Secant> {
        let moved = next.position.iter().zip(&here.position).map(|(next, here)| next - here);
        let fall = here.gradient.iter().zip(&next.gradient).map(|(here, next)| here - next);
        let (moved, fall): (Vec<f64>, Vec<f64>) = (moved.collect(), fall.collect());
        let curvature = dot(&moved, &fall);
        (curvature > 0.0).then_some(Secant { moved, fall, curvature })
    }
}

/// The memory of L-BFGS.
pub struct Secants {
    newest_first: VecDeque<Secant>,
    most: usize,
}

impl Secants {
    pub fn new(most: usize) -> Secants {
        Secants { newest_first: VecDeque::new(), most }
    }

    pub fn push(&mut self, secant: Secant) {
        self.newest_first.push_front(secant);
        self.newest_first.truncate(self.most);
    }

    pub fn newest_first(&self) -> &VecDeque<Secant> {
        &self.newest_first
    }

    /// Turns a gradient into the move to the summit. `guess` does the same without any secants.
    pub fn solve(&self, direction: &mut [f64], guess: impl FnOnce(&mut [f64])) {
        let mut weights = Vec::with_capacity(self.newest_first.len());
        for secant in &self.newest_first {
            let weight = dot(&secant.moved, direction) / secant.curvature;
            add_multiple(direction, -weight, &secant.fall);
            weights.push(weight);
        }
        guess(direction);
        for (secant, weight) in self.newest_first.iter().zip(weights).rev() {
            let excess = weight - dot(&secant.fall, direction) / secant.curvature;
            add_multiple(direction, excess, &secant.moved);
        }
    }
}
