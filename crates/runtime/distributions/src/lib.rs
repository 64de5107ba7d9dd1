//! Stan's distributions.
//!
//! A univariate one is a [`family::Family`] of formulas for one observation, which `vectorised` turns into
//! built-ins.

mod bounded;
mod counts;
mod diffusion;
mod family;
pub mod multivariate;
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

/// The routine behind a built-in such as `normal_rng`, for one draw.
pub fn scalar_variate(name: &str) -> Option<ScalarVariate> {
    ScalarVariate::of(family(name.strip_suffix("_rng")?)?)
}

/// A density such as `poisson_log`, with all its checks, for arguments as its built-in takes them.
pub fn log_density(name: &str, arguments: &[Value], drop_constants: bool) -> Result<Real, Fault> {
    let family =
        family(name).ok_or_else(|| Fault::fatal(format!("there is no density `{name}`")))?;
    vectorised::log_density(family, arguments, drop_constants)
}

fn family(name: &str) -> Option<&'static Family> {
    families().find(|family| family.name == name)
}
