//! Stan models from Rust: load one, evaluate its log density, and sample from it.
//!
//! ```
//! use stan_ls::{Data, Loader, RunOptions, Terms};
//!
//! let program = "data { int n, y; }
//!                parameters { real<lower=0, upper=1> p; }
//!                model { y ~ binomial(n, p); }";
//! let model = Loader::from_source(program).data(Data::new().with("n", 10).with("y", 3)).load()?;
//!
//! let point = model.unconstrain(&[0.5])?;
//! let mut density = model.density(Terms { jacobian: false, constants: true })?;
//! let log_probability = density.gradient(&point, &mut [0.0])?;
//! assert!((log_probability.exp() - 120.0 / 1024.0).abs() < 1e-12);
//!
//! let sample = model.sample(RunOptions { seed: Some(1), ..RunOptions::default() })?;
//! let p = sample.fit.summary.rows.iter().find(|row| row.name == "p").unwrap();
//! assert!((p.mean - 4.0 / 12.0).abs() < 0.02);
//! # Ok::<(), stan_ls::Error>(())
//! ```

mod assess;
mod control;
mod cross_validation;
mod cutoffs;
mod density;
mod diagnose;
mod error;
mod loader;
mod methods;
mod model;
mod observations;
mod plots;
mod predictions;
mod sample;
mod simulate;
mod stack;

pub use assess::Assessed;
pub use cross_validation::{Scheme, Validation};
pub use density::Density;
pub use diagnose::GradientCheck;
pub use error::{Error, Findings};
pub use loader::Loader;
pub use methods::{Approximated, Optimized};
pub use model::Model;
pub use predictions::Predictions;
pub use sample::Sample;
pub use simulate::Calibrating;
pub use stan_approximate::{Ascent, ElboCheck, Family, Laplace, PathStep, Pathfinder, Variational};
pub use stan_assess::Assessment;
pub use stan_data::{Data, Datum, Levels};
pub use stan_diagnostics::{Diagnostic, Severity};
pub use stan_engine::Profile;
pub use stan_engine::{Gap, Lack, Observation, Observations, Observed, Prediction, Terms, Wanted};
pub use stan_fit::{Approximation, Details, Mode, Optimizing, PathDetails};
pub use stan_fit::{Fit, Progress, Replicate, Simulated, Study};
pub use stan_optimize::{Algorithm, Ending, Iteration, Optimizer};
pub use stan_posterior::{Calibration, Departure, Draws, Labels, Recovery, Row, Summary};
pub use stan_run_options::{Adaptation, Approximate, Init, RunOptions};
pub use stan_tables::Missing;
