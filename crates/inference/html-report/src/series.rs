//! Draws in two bytes each, which is enough to plot them. `page/fit.js` reads them back.
//!
//! A draw is `centre + scale * sinh(from + step * code)`. That is linear near the centre and
//! logarithmic far from it, so a heavy tail leaves the bulk its detail.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

const NOT_FINITE: u16 = u16::MAX;
/// Positive draws keep their relative precision down to this share of their median.
const SMALLEST_SHARE: f64 = 1e-12;

/// `values` holds one draw in `stride`, chain after chain.
pub fn pack(values: &[f64], stride: usize) -> Value {
    let mut sorted: Vec<f64> = values.iter().copied().filter(|value| value.is_finite()).collect();
    sorted.sort_unstable_by(f64::total_cmp);
    let at = |quarter: usize| {
        sorted.get(sorted.len().saturating_sub(1) * quarter / 4).copied().unwrap_or_default()
    };
    let (least, median, most) = (at(0), at(2), at(4));
    let is_whole = sorted.iter().all(|value| value.fract() == 0.0);
    let (centre, scale) = if least > 0.0 && least < median / 2.0 {
        (0.0, least.max(median * SMALLEST_SHARE))
    } else {
        let spreads = [at(3) - at(1), most - least];
        (median, spreads.into_iter().find(|spread| spread.is_normal()).unwrap_or(1.0))
    };
    let stretch = |value: f64| ((value - centre) / scale).clamp(-1e300, 1e300).asinh();
    let from = stretch(least);
    let step = (stretch(most) - from) / f64::from(NOT_FINITE - 1);
    let code = |&value: &f64| match value.is_finite() {
        true => ((stretch(value) - from) / step).round() as u16,
        false => NOT_FINITE,
    };
    let codes: Vec<u8> = values.iter().map(code).flat_map(u16::to_le_bytes).collect();
    json!({
        "stride": stride,
        "isWhole": is_whole,
        "curve": [centre, scale, from, step],
        "codes": BASE64_STANDARD.encode(codes),
    })
}

/// Numbers in full, NaN and infinities included.
pub fn exact(values: impl Iterator<Item = f64>) -> Value {
    BASE64_STANDARD.encode(values.flat_map(f64::to_le_bytes).collect::<Vec<u8>>()).into()
}
