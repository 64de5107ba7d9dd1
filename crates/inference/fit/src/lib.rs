//! One run of a model from end to end, or the same report from saved draws.

mod approximation;
mod chains;
mod columns;
mod control;
mod coordinates;
mod job;
mod mode;
mod observed;
mod outcome;
mod output;
mod overwrite;
mod prior;
mod prior_predictions;
mod prolong;
mod provenance;
mod run;
mod saved;
mod search;
mod simulation;
mod single;
mod target;
mod warnings;

pub use approximation::{Approximation, Details, PathDetails};
pub use control::{Control, Recorder};
pub use job::{DrawsFrom, Job, Progress, Start};
pub use mode::{Mode, Optimizing, optimize};
pub use observed::{fingerprints, observations};
pub use outcome::{Effort, Fit, RunOutcome, labelled};
pub use output::FileError;
pub use prior::run_prior;
pub use run::{interruption, output_variables, run};
pub use saved::{read_draws, summarise_files};
pub use simulation::{Replicate, Simulated, Simulator, Study, obstacle, parameter_points};
pub use single::starting_point;
use stan_run_options::codes;
pub use warnings::{ESS_PER_CHAIN, GOOD_E_BFMI, GOOD_R_HAT};
