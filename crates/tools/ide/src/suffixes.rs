//! A function's name as a stem and a suffix, in today's syntax and in the removed one.

use stan_program::Effect;

const REMOVED: [&str; 3] = ["_cdf_log", "_ccdf_log", "_log"];

/// A name's stem, and its special ending if it has one.
pub(crate) fn split(name: &str) -> (&str, &str) {
    let stem = REMOVED.iter().find_map(|suffix| name.strip_suffix(suffix));
    name.split_at(stem.unwrap_or_else(|| Effect::split(name).0).len())
}

/// The name after `~` that calls this function.
pub(crate) fn distribution(name: &str) -> Option<&str> {
    let (stem, suffix) = split(name);
    (Effect::of(name) == Effect::Density || suffix == "_log").then_some(stem)
}

/// What a function has in common with those that are renamed with it: for one of a distribution's
/// functions its stem and the `_` after it, and for any other its name.
pub(crate) fn family(name: &str) -> &str {
    let (stem, suffix) = split(name);
    if suffix.is_empty() || Effect::of(name).changes_target() { name } else { &name[..=stem.len()] }
}
