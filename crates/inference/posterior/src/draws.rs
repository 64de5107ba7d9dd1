//! The draws of several chains, held once.

use crate::{Labels, Method};

/// The columns that describe the sampler and not the model, as Stan names them.
pub mod statistic {
    pub const LOG_DENSITY: &str = "lp__";
    pub const ACCEPTANCE: &str = "accept_stat__";
    pub const STEP_SIZE: &str = "stepsize__";
    pub const DEPTH: &str = "treedepth__";
    pub const STEPS: &str = "n_leapfrog__";
    pub const DIVERGENT: &str = "divergent__";
    pub const ENERGY: &str = "energy__";
    /// The log densities of the posterior and of an approximation, as each method names them.
    pub const LOG_P: &str = "log_p__";
    pub const LOG_Q: &str = "log_q__";
    pub const LOG_G: &str = "log_g__";
    pub const LOG_APPROXIMATION: &str = "lp_approx__";
    pub const PATH: &str = "path__";

    /// A sampler's, in the order of Stan CSV.
    pub const ALL: [&str; 7] =
        [LOG_DENSITY, ACCEPTANCE, STEP_SIZE, DEPTH, STEPS, DIVERGENT, ENERGY];
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Draws {
    pub method: Method,
    /// The method's statistics, which end in `__`, then names such as `theta[1,2]`.
    pub names: Vec<String>,
    pub labels: Labels,
    pub chains: Vec<Chain>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Chain {
    pub id: u32,
    /// Draw after draw, with a value for each name.
    pub values: Vec<f64>,
    /// From the energies of consecutive transitions, of which the draws may hold only some.
    pub e_bfmi: Option<f64>,
}

impl Draws {
    pub fn find(&self, name: &str) -> Option<usize> {
        self.names.iter().position(|other| other == name)
    }

    /// One chain's values in one column.
    pub fn series<'a>(
        &self,
        chain: &'a Chain,
        column: usize,
    ) -> impl ExactSizeIterator<Item = f64> + Clone + use<'a> {
        chain.values.chunks_exact(self.names.len()).map(move |draw| draw[column])
    }

    /// A column's values, chain after chain.
    pub fn column(&self, column: usize) -> impl Iterator<Item = f64> + Clone {
        self.chains.iter().flat_map(move |chain| self.series(chain, column))
    }

    pub fn length_of(&self, chain: &Chain) -> usize {
        chain.values.len() / self.names.len()
    }

    /// The draws in the shortest chain.
    pub fn length(&self) -> usize {
        self.chains.iter().map(|chain| self.length_of(chain)).min().unwrap_or(0)
    }

    /// The draws in all chains.
    pub fn count(&self) -> usize {
        self.chains.iter().map(|chain| self.length_of(chain)).sum()
    }

    pub fn divergences(&self) -> usize {
        let flags = self.find(statistic::DIVERGENT).map(|column| self.column(column));
        flags.map_or(0, |flags| flags.filter(|&flag| flag != 0.0).count())
    }

    /// For each of a chain's draws, whether its steps were split, which halves their size.
    pub fn were_split(&self, chain: &Chain) -> Option<Vec<bool>> {
        let sizes = self.series(chain, self.find(statistic::STEP_SIZE)?);
        let whole = sizes.clone().fold(0.0, f64::max);
        // Other samplers vary the size at random, and files round it.
        let is_halved =
            |halvings: f64| halvings > 0.5 && (halvings - halvings.round()).abs() < 1e-4;
        Some(sizes.map(|size| is_halved((whole / size).log2())).collect())
    }

    /// Summaries compare chains of one length. This cuts them to the length that keeps the most
    /// draws, and drops those that are shorter.
    pub fn even_out(&mut self) {
        let lengths: Vec<usize> = self.chains.iter().map(|chain| chain.values.len()).collect();
        let kept =
            |&length: &usize| length * lengths.iter().filter(|&&other| other >= length).count();
        let length = lengths.iter().copied().max_by_key(kept).unwrap_or(0);
        self.chains.retain(|chain| chain.values.len() >= length.max(1));
        self.chains.iter_mut().for_each(|chain| chain.values.truncate(length));
    }
}
