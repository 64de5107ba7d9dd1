//! What a page of bounded size holds of a fit of any size.

use std::collections::HashSet;

use stan_posterior::{LOG_LIKELIHOOD, Provenance, Row, selects, variable_of};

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

pub struct Interest<'a> {
    /// What the warnings quote, with its labels.
    pub named: HashSet<&'a str>,
    pub choices: &'a [String],
    pub provenance: &'a Provenance,
}

/// The `marked` draws are held at any stride.
pub fn select<'a>(
    rows: &'a [Row],
    interest: &Interest,
    [chains, length, marked]: [usize; 3],
) -> Selection<'a> {
    let detailed = (chains * length).div_ceil(DETAILED_DRAWS).max(1);
    let outline = detailed * (chains * length / detailed).div_ceil(OUTLINE_DRAWS).max(1);
    let capacity = |stride: usize| MOST_VALUES / (chains * length.div_ceil(stride) + marked).max(1);
    let (in_detail, in_outline) = (capacity(detailed), capacity(outline));
    let stride = |place: usize| match place.checked_sub(in_detail) {
        None => Some(detailed),
        Some(beyond) => (beyond < in_outline).then_some(outline),
    };
    let order = by_interest(rows, interest).into_iter().take(MOST_ROWS).enumerate();
    let mut rows: Vec<Held> =
        order.map(|(place, row)| Held { row, stride: stride(place) }).collect();
    rows.sort_by_key(|held| held.row.column);
    Selection { rows, stride: detailed }
}

/// Variables take turns, so that a large one never crowds out a small one.
fn by_interest<'a>(rows: &'a [Row], interest: &Interest) -> Vec<&'a Row> {
    let mut turns = Vec::with_capacity(rows.len());
    for variable in rows.chunk_by(|a, b| variable_of(&a.name) == variable_of(&b.name)) {
        let mut elements: Vec<&Row> = variable.iter().collect();
        elements.sort_by(|a, b| b.r_hat.max(0.0).total_cmp(&a.r_hat.max(0.0)));
        elements[WORST_ELEMENTS.min(variable.len())..].sort_by_key(|row| row.column);
        turns.extend(elements.into_iter().enumerate());
    }
    let Interest { named, choices, provenance } = interest;
    turns.sort_by_cached_key(|&(turn, row)| {
        let (variable, is_early) = (variable_of(&row.name), turn < WORST_ELEMENTS);
        let claims = [
            named.contains(row.shown()) || is_early && named.contains(variable),
            choices.iter().any(|choice| selects(choice, &row.name)),
            variable != LOG_LIKELIHOOD,
            is_early || !provenance.is_derived(variable),
        ];
        (claims.map(|holds| !holds), turn)
    });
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
    fn a_huge_fit_is_bounded_and_keeps_what_is_small_chosen_named_or_mixes_badly() {
        let names = (1..=130_000).map(|place| format!("big[{place}]")).chain(["last".to_owned()]);
        let rows: Vec<Row> = names.enumerate().map(row).collect();
        let (choices, provenance) = (&["big[125000]".to_owned()], &Provenance::default());
        let interest = Interest { named: ["big[99]", "big[128000]"].into(), choices, provenance };
        for shape @ [chains, length, marked] in
            [[4, 1000, 0], [1, 1, 0], [3, 1_000_001, 40_000], [1024, 7, 9]]
        {
            let selection = select(&rows, &interest, shape);
            let strides = selection.rows.iter().filter_map(|held| held.stride);
            let values: usize =
                strides.clone().map(|stride| chains * length.div_ceil(stride) + marked).sum();
            assert!(values <= 2 * MOST_VALUES && selection.rows.len() == MOST_ROWS);
            assert!(strides.into_iter().all(|stride| stride.is_multiple_of(selection.stride)));
            for name in ["last", "big[1]", "big[70000]", "big[125000]", "big[128000]"] {
                let held = selection.rows.iter().find(|held| held.row.name == name).unwrap();
                assert_eq!(held.stride, Some(selection.stride), "{name}");
            }
        }
    }

    #[test]
    fn parameters_come_before_what_is_derived_and_log_lik_comes_last() {
        let elements = |name| (1..=390).map(move |place| format!("{name}[{place}]"));
        let names = ["log_lik", "y_rep", "theta"].into_iter().flat_map(elements);
        let rows: Vec<Row> = names.enumerate().map(row).collect();
        let provenance = &Provenance { derived: vec!["y_rep".into()], ..Provenance::default() };
        let interest = Interest { named: HashSet::new(), choices: &[], provenance };
        let selection = select(&rows, &interest, [4, 1000, 0]);
        let in_detail = |variable: &str| {
            let detailed = selection.rows.iter().filter(|held| held.stride == Some(1));
            detailed.filter(|held| held.row.name.starts_with(variable)).count()
        };
        assert_eq!(["theta", "y_rep", "log_lik"].map(in_detail), [390, 10, 0]);
    }
}
