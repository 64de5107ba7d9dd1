//! What a caller who writes the files itself may decide about a run, and what it is shown.

use std::io;

use stan_engine::Model;
use stan_nuts::{Chain, StanTuning, Transition};

use crate::Start;

/// With it, warm-up has exactly the length that the options give, and still responds to the density
/// where there is room.
pub struct Control<'a> {
    /// One for each chain.
    pub starts: Vec<Start>,
    /// One for each chain, or none for the defaults. They serve only Stan's adaptation.
    pub tunings: Vec<StanTuning>,
    pub keeps_momenta: bool,
    /// Makes the recorder of the chain with this number, and a new one if the run starts again.
    pub recorder: &'a (dyn for<'m> Fn(&'m Model, u32) -> Box<dyn Recorder + 'm> + Sync),
}

/// Follows one chain, on that chain's thread.
pub trait Recorder: Send {
    /// After each iteration of warm-up, before the step size changes.
    fn warming_up(&mut self, chain: &Chain, transition: &Transition);

    fn adapted(&mut self, chain: &Chain) -> io::Result<()>;

    /// After each later iteration. `kept` is the sampler's statistics and every column of the
    /// model, unless the draw is thinned away.
    fn drawn(&mut self, chain: &Chain, kept: Option<&[f64]>) -> io::Result<()>;

    /// Takes the name of each phase and the seconds spent in it.
    fn finish(&mut self, phases: &[(&'static str, f64)]) -> io::Result<()>;
}
