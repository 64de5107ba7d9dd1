//! One run of a model from end to end, or the same report from saved draws.

mod chains;
mod codes;
mod options;
mod output;
mod report;
mod run;
mod saved;
mod target;
mod warnings;

pub use codes::{CODES, FUNNEL};
pub use options::{Hooks, Init, Job, Options, Progress};
pub use output::{FileError, Output};
pub use report::{Effort, Fit, Report};
pub use run::{output_variables, run};
pub use saved::summarise_files;
pub use stan_nuts::{Adaptation, DEEPEST_TREE, Settings as SamplerSettings};
pub use warnings::{ESS_PER_CHAIN, GOOD_E_BFMI, GOOD_R_HAT};
