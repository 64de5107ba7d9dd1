//! The endings that give a function's name a meaning.

const DENSITY: [&str; 3] = ["_lpdf", "_lpmf", "_log"];
/// Those of the functions that `~` and its truncation find by a distribution's name.
const CONDITIONAL: [&str; 7] = ["_lpdf", "_lpmf", "_lupdf", "_lupmf", "_lcdf", "_lccdf", "_cdf"];
const OTHER: [&str; 6] = ["_cdf_log", "_ccdf_log", "_log", "_rng", "_lp", "_jacobian"];

/// A name's stem, and its special ending if it has one.
pub(crate) fn split(name: &str) -> (&str, &str) {
    let stem = CONDITIONAL.iter().chain(&OTHER).find_map(|suffix| name.strip_suffix(suffix));
    name.split_at(stem.unwrap_or(name).len())
}

/// The name after `~` that calls this function.
pub(crate) fn distribution(name: &str) -> Option<&str> {
    let (stem, suffix) = split(name);
    DENSITY.contains(&suffix).then_some(stem)
}

/// What a function has in common with those that are renamed with it: for one of a distribution's
/// functions its stem and the `_` after it, and for any other its name.
pub(crate) fn family(name: &str) -> &str {
    match split(name) {
        (_, "" | "_lp" | "_jacobian") => name,
        (stem, _) => &name[..=stem.len()],
    }
}
