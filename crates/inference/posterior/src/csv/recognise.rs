//! Telling apart the files that CmdStan writes, which all look like a chain at first.

use crate::Method;
use crate::statistic::{LOG_APPROXIMATION, LOG_DENSITY, LOG_G, LOG_P};

/// A comment that stands for the column names in the log of `variational`.
pub const ELBO_HEADINGS: &str = "iter,time_in_seconds,ELBO";

/// The method by its own columns, for a file whose comments are gone.
pub fn method_by_columns(names: &[String]) -> Option<&'static str> {
    let has = |wanted: &str| names.iter().any(|name| name == wanted);
    if has("converged__") {
        Some("optimize")
    } else if has(LOG_APPROXIMATION) {
        Some(Method::Pathfinder.name())
    } else if has(LOG_G) && has(LOG_DENSITY) {
        Some(Method::Variational.name())
    } else {
        has(LOG_P).then_some(Method::Laplace.name())
    }
}

pub fn is_profile(names: &[String]) -> bool {
    names.iter().take(3).eq(["name", "thread_id", "total_time"].iter())
}

/// Whether the columns are a sampler's statistics, then unconstrained coordinates `x`, their
/// momenta `p_x` and their gradients `g_x`.
pub fn has_momenta(names: &[String]) -> bool {
    let (statistics, rest) =
        names.split_at(names.iter().take_while(|name| name.ends_with("__")).count());
    let coordinates = &rest[..rest.len() / 3];
    let prefixed = |prefix| coordinates.iter().map(move |name| format!("{prefix}{name}"));
    !statistics.is_empty()
        && !rest.is_empty()
        && ["", "p_", "g_"].into_iter().flat_map(prefixed).eq(rest.iter().map(String::as_str))
}
