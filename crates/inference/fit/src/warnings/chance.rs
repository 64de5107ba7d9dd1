//! The R-hat that chance gives the highest of many elements, when all of them have mixed well.

use stan_posterior::{Row, variable_of};
use stan_special::{Tail, log_gamma_tail};

use super::mixing::{ESS_PER_CHAIN, GOOD_R_HAT};

/// A shorter variable gets no allowance.
const MANY: usize = 100;
/// Nor does an R-hat above this.
const HIGHEST_BY_CHANCE: f64 = 1.02;
/// High values are put down to chance only if it gives as many, as high, in this share of runs.
const LIKELY: f64 = 0.05;

/// The rows whose R-hat is too high.
pub fn disagreeing<'a>(rows: &[&'a Row], chains: usize) -> Vec<&'a Row> {
    let of_variable = |elements: &[&'a Row]| {
        let mut high = elements.to_vec();
        high.retain(|row| row.r_hat > GOOD_R_HAT);
        high.sort_by(|a, b| b.r_hat.total_cmp(&a.r_hat));
        if !high.is_empty() && is_chance(elements, &high, chains) { Vec::new() } else { high }
    };
    rows.chunk_by(|a, b| variable_of(&a.name) == variable_of(&b.name))
        .flat_map(of_variable)
        .collect()
}

/// The means of the half chains scatter as a χ² variable over the effective size. A disagreement
/// lowers an element's own effective size, so that of the variable's typical element is used.
fn is_chance(elements: &[&Row], high: &[&Row], chains: usize) -> bool {
    let size = |row: &&Row| row.ess_bulk.min(row.ess_tail);
    let mut sizes: Vec<f64> = elements.iter().map(size).filter(|size| size.is_finite()).collect();
    sizes.sort_by(f64::total_cmp);
    let is_precise = |row: &&Row| size(row) >= ESS_PER_CHAIN * chains as f64;
    if sizes.len() < MANY || high[0].r_hat > HIGHEST_BY_CHANCE || !high.iter().all(is_precise) {
        return false;
    }
    let (typical, halves) = (sizes[sizes.len() / 2], 2.0 * chains as f64);
    let is_likely = |(rank, row): (usize, &&Row)| {
        let statistic = (row.r_hat.powi(2) - 1.0) * typical / halves * (halves - 1.0);
        // R-hat is the higher of two such figures, one for the bulk and one for the tails.
        let expected =
            2.0 * sizes.len() as f64 * tail(Tail::Upper, 0.5 * (halves - 1.0), 0.5 * statistic);
        // That a Poisson count exceeds the rank.
        tail(Tail::Lower, (rank + 1) as f64, expected) >= LIKELY
    };
    high.iter().enumerate().all(is_likely)
}

fn tail(tail: Tail, shape: f64, x: f64) -> f64 {
    log_gamma_tail(tail, shape, x, false).value.exp()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How many are blamed among so many elements of this effective size, the first with these R-hats.
    fn blamed(count: usize, size: f64, r_hats: &[f64]) -> usize {
        let row = |index: usize| Row {
            name: format!("u[{index}]"),
            ess_bulk: size,
            ess_tail: size,
            r_hat: r_hats.get(index).copied().unwrap_or(1.002),
            label: None,
            column: index,
            mean: 0.0,
            mcse: 0.0,
            sd: 1.0,
            quantiles: Vec::new(),
            histogram: Default::default(),
        };
        let rows: Vec<Row> = (0..count).map(row).collect();
        disagreeing(&rows.iter().collect::<Vec<_>>(), 4).len()
    }

    #[test]
    fn only_what_chance_explains_is_excused() {
        // At an effective size of 1,200, 1.011 is 23.2 on a χ² of 7 degrees, whose tail is 0.0016.
        assert_eq!(blamed(3000, 1200.0, &[1.011; 5]), 0);
        assert_eq!(blamed(3000, 1200.0, &[1.011; 30]), 30);
        assert_eq!(blamed(3000, 4000.0, &[1.011]), 1);
        assert_eq!(blamed(3000, 450.0, &[1.025]), 1);
        assert_eq!(blamed(3000, 300.0, &[1.011]), 1);
        assert_eq!(blamed(50, 1200.0, &[1.011]), 1);
    }
}
