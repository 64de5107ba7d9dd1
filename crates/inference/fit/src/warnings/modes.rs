//! Naming the modes that the draws do not move between.

use stan_diagnostics::Diagnostic;
use stan_engine::Model;
use stan_nuts::Mode;
use stan_posterior::table;

use super::highest;
use crate::codes::SEVERAL_MODES;

/// Where one column lies in one mode.
struct Location {
    median: f64,
    /// Between the quartiles.
    width: f64,
}

/// The warning is on the parameter that best tells the modes apart.
pub fn several_modes(modes: &[&Mode], model: &Model) -> Option<Diagnostic> {
    let located: Option<Vec<_>> = modes.iter().map(|mode| locate(mode, model)).collect();
    let located = located?;
    let (first, others) = located.split_first()?;
    // The logarithm favours a column that differs in all the modes over one that differs in two.
    let contrast = |&column: &usize| {
        let pairs = others.iter().map(|other| (&first[column], &other[column]));
        pairs.map(|(a, b)| ((a.median - b.median).abs() / (a.width + b.width)).ln_1p()).sum()
    };
    let index = highest(0..first.len(), contrast)?;
    let column = model.columns().into_iter().nth(index)?;

    let mut places: Vec<_> =
        located.iter().zip(modes).map(|(all, mode)| (&all[index], mode.chains)).collect();
    places.sort_by(|a, b| a.0.median.total_cmp(&b.0.median));
    // Modes that differ in other columns may coincide in this one.
    places.dedup_by(|next, kept| {
        let gap = next.0.median - kept.0.median;
        let coincide = modes.len() > 2 && gap <= 0.5 * (next.0.width + kept.0.width);
        kept.1 += if coincide { next.1 } else { 0 };
        coincide
    });
    let worded = |(location, chains): &(&Location, usize)| {
        let near = table::rounded(location.median, 100.0 * location.width);
        match chains {
            0 => format!("near {near} (no chain)"),
            1 => format!("near {near} (1 chain)"),
            _ => format!("near {near} ({chains} chains)"),
        }
    };
    let words: Vec<String> = places.iter().map(worded).collect();
    let message = format!(
        "the posterior has separate modes, with `{}` {}; the chains do not move between \
         them, so the table may not describe the whole",
        column.name,
        words.join(" and ")
    );
    let help = "if the modes mirror each other, as when a sign or the labels of a mixture can swap, \
                keep one with a bound or an ordering. Otherwise look at each with --init, and rule \
                out with a prior any that makes no sense";
    let span = model.program()[column.variable].span;
    Some(Diagnostic::warning(&SEVERAL_MODES, span, message).with_help(help))
}

/// For each of the parameters' columns, on the constrained scale.
fn locate(mode: &Mode, model: &Model) -> Option<Vec<Location>> {
    let draws: Vec<_> =
        mode.examples.iter().filter_map(|draw| model.constrain(draw).ok()).collect();
    let location = |column: usize| {
        let mut values: Vec<f64> = draws.iter().map(|draw| draw[column]).collect();
        values.sort_unstable_by(f64::total_cmp);
        let quartile = |count: usize| values[count * values.len() / 4];
        Location { median: quartile(2), width: quartile(3) - quartile(1) }
    };
    Some((0..draws.first()?.len()).map(location).collect())
}
