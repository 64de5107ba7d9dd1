//! The terms of a log density, gathered for one sum.

use stan_autodiff::{Real, is_exact_trace};

pub struct Terms {
    drop_constants: bool,
    /// The sum of the constants. In an exact trace, those that follow a recorded term keep their
    /// places instead, so that the total rounds alike whichever arguments are constant.
    constant: f64,
    recorded: Vec<Real>,
}

impl Terms {
    pub fn new(drop_constants: bool) -> Terms {
        Terms { drop_constants, constant: 0.0, recorded: Vec::new() }
    }

    #[inline]
    pub fn add(&mut self, term: impl Into<Real>) {
        let term = term.into();
        match term.as_constant() {
            None => self.recorded.push(term),
            Some(_) if self.drop_constants => {}
            Some(0.0) => {}
            Some(f64::NEG_INFINITY) => self.constant += f64::NEG_INFINITY,
            Some(_) if !self.recorded.is_empty() && is_exact_trace() => self.recorded.push(term),
            Some(constant) => self.constant += constant,
        }
    }

    /// Adds a costly term of the given inputs, which is not computed if it would be dropped.
    #[inline]
    pub fn add_of<const N: usize>(&mut self, inputs: [Real; N], term: impl FnOnce() -> Real) {
        if !(self.drop_constants && inputs.iter().all(|x| x.is_constant())) {
            self.add(term());
        }
    }

    /// Makes the density 0, even where constants are dropped.
    pub fn rule_out(&mut self) {
        self.constant = f64::NEG_INFINITY;
    }

    pub fn total(mut self) -> Real {
        if self.constant == f64::NEG_INFINITY {
            return Real::NEG_INFINITY;
        }
        if self.constant != 0.0 {
            let place = if is_exact_trace() { 0 } else { self.recorded.len() };
            self.recorded.insert(place, self.constant.into());
        }
        Real::total(&self.recorded)
    }
}
