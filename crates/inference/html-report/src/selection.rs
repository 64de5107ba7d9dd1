//! What a page of bounded size holds of a fit of any size.

use stan_posterior::{Row, selects, variable_of};

const MOST_ROWS: usize = 120_000;
/// The draws of one quantity, in all chains, that are held in detail and in outline.
const DETAILED_DRAWS: usize = 40_000;
const OUTLINE_DRAWS: usize = 400;
/// The draws of all quantities that are held in detail, and again those held in outline.
const MOST_VALUES: usize = 1_600_000;
/// This many of a container's worst-mixing elements come before its first ones.
const WORST_ELEMENTS: usize = 5;

pub struct Held<'a> {
    pub row: &'a Row,
    /// One draw in this many is held, or none.
    pub stride: Option<usize>,
}

pub struct Selection<'a> {
    /// In the summary's order.
    pub rows: Vec<Held<'a>>,
    /// That of the quantities held in detail. Every other stride is a multiple of it.
    pub stride: usize,
}

pub fn select<'a>(
    rows: &'a [Row],
    choices: &[String],
    chains: usize,
    length: usize,
) -> Selection<'a> {
    let detailed = (chains * length).div_ceil(DETAILED_DRAWS).max(1);
    let outline = detailed * (chains * length / detailed).div_ceil(OUTLINE_DRAWS).max(1);
    let capacity = |stride: usize| MOST_VALUES / (chains * length.div_ceil(stride)).max(1);
    let (in_detail, in_outline) = (capacity(detailed), capacity(outline));
    let stride = |place: usize| match place.checked_sub(in_detail) {
        None => Some(detailed),
        Some(beyond) => (beyond < in_outline).then_some(outline),
    };
    let order = by_interest(rows, choices).into_iter().take(MOST_ROWS).enumerate();
    let mut rows: Vec<Held> =
        order.map(|(place, row)| Held { row, stride: stride(place) }).collect();
    rows.sort_by_key(|held| held.row.column);
    Selection { rows, stride: detailed }
}

/// The chosen rows first. Variables take turns, so that a large one never crowds out a small one.
fn by_interest<'a>(rows: &'a [Row], choices: &[String]) -> Vec<&'a Row> {
    let mut turns = Vec::with_capacity(rows.len());
    for variable in rows.chunk_by(|a, b| variable_of(&a.name) == variable_of(&b.name)) {
        let mut elements: Vec<&Row> = variable.iter().collect();
        elements.sort_by(|a, b| b.r_hat.max(0.0).total_cmp(&a.r_hat.max(0.0)));
        elements[WORST_ELEMENTS.min(variable.len())..].sort_by_key(|row| row.column);
        turns.extend(elements.into_iter().enumerate());
    }
    let is_chosen = |row: &Row| choices.iter().any(|choice| selects(choice, &row.name));
    turns.sort_by_cached_key(|&(turn, row)| (!is_chosen(row), turn));
    turns.into_iter().map(|(_, row)| row).collect()
}

#[cfg(test)]
mod tests {
    use stan_posterior::Histogram;

    use super::*;

    fn row((column, name): (usize, String)) -> Row {
        let r_hat = if name == "big[70000]" { 1.5 } else { 1.0 };
        let (quantiles, histogram) = (Vec::new(), Histogram::default());
        let [mean, mcse, sd, ess_bulk, ess_tail] = [0.0; 5];
        Row {
            name,
            label: None,
            column,
            mean,
            mcse,
            sd,
            quantiles,
            ess_bulk,
            ess_tail,
            r_hat,
            histogram,
        }
    }

    #[test]
    fn a_huge_fit_is_bounded_and_keeps_what_is_small_chosen_or_mixes_badly() {
        let names = (1..=130_000).map(|place| format!("big[{place}]")).chain(["last".to_owned()]);
        let rows: Vec<Row> = names.enumerate().map(row).collect();
        for (chains, length) in [(4, 1000), (1, 1), (3, 1_000_001), (1024, 7)] {
            let selection = select(&rows, &["big[125000]".to_owned()], chains, length);
            let strides = selection.rows.iter().filter_map(|held| held.stride);
            let values: usize =
                strides.clone().map(|stride| chains * length.div_ceil(stride)).sum();
            assert!(values <= 2 * MOST_VALUES && selection.rows.len() == MOST_ROWS);
            assert!(strides.into_iter().all(|stride| stride.is_multiple_of(selection.stride)));
            for name in ["last", "big[1]", "big[70000]", "big[125000]"] {
                let held = selection.rows.iter().find(|held| held.row.name == name).unwrap();
                assert_eq!(held.stride, Some(selection.stride), "{name}");
            }
        }
    }
}
