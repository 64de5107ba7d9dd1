//! How to optimise, and when to stop. The names and defaults are CmdStan's.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Algorithm {
    #[default]
    Lbfgs,
    Bfgs,
    Newton,
}

/// A tolerance of 0 is never met. The relative ones are in units of the machine's precision.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Optimizer {
    pub algorithm: Algorithm,
    pub iterations: usize,
    /// How many moves L-BFGS remembers.
    pub history_size: usize,
    /// The first step to try, as a multiple of the gradient.
    pub init_alpha: f64,
    pub tol_obj: f64,
    pub tol_rel_obj: f64,
    pub tol_grad: f64,
    pub tol_rel_grad: f64,
    pub tol_param: f64,
}

impl Default for Optimizer {
    fn default() -> Optimizer {
        Optimizer {
            algorithm: Algorithm::Lbfgs,
            iterations: 2000,
            history_size: 5,
            init_alpha: 1e-3,
            tol_obj: 1e-12,
            tol_rel_obj: 1e4,
            tol_grad: 1e-8,
            tol_rel_grad: 1e7,
            tol_param: 1e-8,
        }
    }
}

impl Optimizer {
    /// The same method, which goes on until rounding hides its gains.
    pub fn to_rounding(self) -> Optimizer {
        let (tol_rel_obj, tol_rel_grad) = (1.0, 1.0);
        Optimizer { tol_obj: 0.0, tol_grad: 0.0, tol_param: 0.0, tol_rel_obj, tol_rel_grad, ..self }
    }
}

/// The tolerance that was met, or else what ran out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Step,
    Objective,
    RelativeObjective,
    Gradient,
    RelativeGradient,
    Iterations,
    /// No step uphill was found, though the density is not level.
    LineSearch,
}

impl Ending {
    pub fn has_converged(self) -> bool {
        !matches!(self, Ending::Iterations | Ending::LineSearch)
    }
}
