//! Draws in two bytes each, which is enough to plot them. `page/fit.js` reads them back.
//!
//! A draw is `centre + scale * sinh(from + step * code)`. That is linear near the centre and
//! logarithmic far from it, so a heavy tail leaves the bulk its detail.

use std::f64::consts::LN_2;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

const NOT_FINITE: u16 = u16::MAX;
const MOST_ORDER_STATISTICS: usize = 1_000;

#[derive(Clone, Copy)]
struct Curve {
    centre: f64,
    scale: f64,
    from: f64,
    step: f64,
}

impl Curve {
    fn new(centre: f64, scale: f64, [least, most]: [f64; 2]) -> Curve {
        let curve = Curve { centre, scale, from: 0.0, step: 0.0 };
        let from = curve.stretch(least);
        Curve { from, step: (curve.stretch(most) - from) / f64::from(NOT_FINITE - 1), ..curve }
    }

    fn stretch(self, value: f64) -> f64 {
        let distance = (value - self.centre).clamp(f64::MIN, f64::MAX);
        match distance / self.scale {
            ratio if ratio.abs() < 1e300 => ratio.asinh(),
            _ => (distance.abs().ln() - self.scale.ln() + LN_2).copysign(distance),
        }
    }

    fn code(self, value: f64) -> u16 {
        match value.is_finite() {
            true => ((self.stretch(value) - self.from) / self.step).round() as u16,
            false => NOT_FINITE,
        }
    }

    /// How many of a hundred evenly spaced draws it tells apart.
    fn detail(self, sorted: &[f64]) -> usize {
        let spaced = sorted.iter().step_by(sorted.len() / 100 + 1);
        let mut codes = Vec::from_iter(spaced.map(|&value| self.code(value)));
        codes.dedup();
        codes.len()
    }

    /// Around zero where the draws reach towards it, as a scale's do, and else around the median.
    fn for_draws(sorted: &[f64]) -> Curve {
        let at = |quarter: usize| {
            sorted.get(sorted.len().saturating_sub(1) * quarter / 4).copied().unwrap_or_default()
        };
        let (least, median, most) = (at(0), at(2), at(4));
        let spread = [at(3) - at(1), most - least].into_iter().find(|spread| spread.is_normal());
        let central = Curve::new(median, spread.unwrap_or(1.0), [least, most]);
        let sizes = sorted.iter().map(|value| value.abs()).filter(|&size| size > 0.0);
        let logarithmic = Curve::new(0.0, sizes.fold(f64::MAX, f64::min), [least, most]);
        let reaches_zero = least > 0.0 && least < median / 2.0;
        let [usual, other] =
            if reaches_zero { [logarithmic, central] } else { [central, logarithmic] };
        if 4 * other.detail(sorted) > 5 * usual.detail(sorted) { other } else { usual }
    }
}

fn sorted_finite(values: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut sorted = Vec::from_iter(values.filter(|value| value.is_finite()));
    sorted.sort_unstable_by(f64::total_cmp);
    sorted
}

pub fn pack(values: &[f64]) -> Value {
    let sorted = sorted_finite(values.iter().copied());
    let curve = Curve::for_draws(&sorted);
    let codes = Vec::from_iter(values.iter().flat_map(|&value| curve.code(value).to_le_bytes()));
    json!({
        "isWhole": sorted.iter().all(|value| value.fract() == 0.0),
        "curve": [curve.centre, curve.scale, curve.from, curve.step],
        "codes": BASE64_STANDARD.encode(codes),
    })
}

/// Enough of the finite values to show their distribution, in order, with the least and the greatest.
pub fn order_statistics(values: impl Iterator<Item = f64>) -> Vec<f64> {
    let (sorted, last) = (sorted_finite(values), MOST_ORDER_STATISTICS - 1);
    match sorted.len() {
        ..=MOST_ORDER_STATISTICS => sorted,
        count => (0..=last).map(|place| sorted[place * (count - 1) / last]).collect(),
    }
}

/// Numbers in full, NaN and infinities included.
pub fn exact(values: impl Iterator<Item = f64>) -> Value {
    BASE64_STANDARD.encode(values.flat_map(f64::to_le_bytes).collect::<Vec<u8>>()).into()
}
