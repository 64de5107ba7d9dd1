//! Stan's distributions.
//!
//! A univariate one is a [`family::Family`] of formulas for one observation, which `vectorised` turns into
//! built-ins.

mod bounded;
mod counts;
mod declared;
mod diffusion;
mod family;
mod multivariate;
mod passage_density;
mod poisson_binomial;
mod positive;
mod terms;
mod trials;
mod unbounded;
pub mod variate;
mod vectorised;
mod wiener;

use stan_autodiff::{Fault, Real};
use stan_value::{Registry, Value};

pub use terms::Terms;
pub use variate::ScalarVariate;

use crate::family::Family;

fn families() -> impl Iterator<Item = &'static Family> {
    [unbounded::FAMILIES, positive::FAMILIES, bounded::FAMILIES, trials::FAMILIES, counts::FAMILIES]
        .into_iter()
        .flatten()
}

pub fn register(registry: &mut Registry) {
    families().for_each(|family| vectorised::register(registry, family));
    multivariate::register(registry);
    poisson_binomial::register(registry);
    wiener::register(registry);
    registry.add("student_t_qf", unbounded::student_t_quantiles);
}

/// The routine for one draw from a distribution such as `normal`.
pub fn scalar_variate(distribution: &str) -> Option<ScalarVariate> {
    ScalarVariate::of(family(distribution)?)
}

/// A density such as `poisson_log`, with all its checks, for arguments as its built-in takes them.
pub fn log_density(name: &str, arguments: &[Value], drop_constants: bool) -> Result<Real, Fault> {
    let family =
        family(name).ok_or_else(|| Fault::fatal(format!("there is no density `{name}`")))?;
    vectorised::log_density(family, arguments, drop_constants)
}

fn family(name: &str) -> Option<&'static Family> {
    families().find(|family| family.declared.distribution.name == name)
}
