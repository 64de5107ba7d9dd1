//! Numbers with so many significant figures, as C's `%g` and so CmdStan write them.

/// Those that a float holds exactly.
const POWERS_OF_TEN: [f64; 23] = {
    let (mut powers, mut exponent) = ([1.0; 23], 1);
    while exponent < powers.len() {
        powers[exponent] = 10.0 * powers[exponent - 1];
        exponent += 1;
    }
    powers
};
const MOST_FIGURES: usize = 18;

pub fn general(value: f64, figures: usize) -> String {
    let mut text = Vec::new();
    append(&mut text, value, figures);
    String::from_utf8_lossy(&text).into_owned()
}

/// The values with commas between them, and the end of the line.
pub fn append_row(text: &mut Vec<u8>, values: &[f64], figures: usize) {
    for (column, &value) in values.iter().enumerate() {
        text.extend((column > 0).then_some(b','));
        append(text, value, figures);
    }
    text.push(b'\n');
}

fn append(text: &mut Vec<u8>, value: f64, figures: usize) {
    text.extend((value < 0.0).then_some(b'-'));
    let (size, figures) = (value.abs(), figures.clamp(1, MOST_FIGURES));
    if size == 0.0 || !size.is_finite() {
        let word = if size == 0.0 {
            "0"
        } else if size.is_nan() {
            "nan"
        } else {
            "inf"
        };
        return text.extend_from_slice(word.as_bytes());
    }
    let (mut whole, exponent) = by_scaling(size, figures).unwrap_or_else(|| exactly(size, figures));
    let mut digits = [b'0'; MOST_FIGURES];
    for digit in digits[..figures].iter_mut().rev() {
        (*digit, whole) = (b'0' + (whole % 10) as u8, whole / 10);
    }
    let used = digits.iter().rposition(|&digit| digit != b'0').map_or(1, |last| last + 1);
    if (-4..0).contains(&exponent) {
        text.extend_from_slice(&b"0.000"[..(1 - exponent) as usize]);
        return text.extend_from_slice(&digits[..used]);
    }
    let is_plain = (0..figures as i32).contains(&exponent);
    let leading = if is_plain { exponent as usize + 1 } else { 1 };
    text.extend_from_slice(&digits[..leading]);
    if used > leading {
        text.push(b'.');
        text.extend_from_slice(&digits[leading..used]);
    }
    if !is_plain {
        text.extend_from_slice(format!("e{exponent:+03}").as_bytes());
    }
}

/// The figures as a whole number, and the exponent of the first. It is ten times as quick as
/// [`exactly`], and gives nothing where its one rounding error could change a figure.
fn by_scaling(size: f64, figures: usize) -> Option<(u64, i32)> {
    let exponent = size.log10().floor() as i32;
    let shift = figures as i32 - 1 - exponent;
    let power = POWERS_OF_TEN.get(shift.unsigned_abs() as usize)?;
    let scaled = if shift < 0 { size / power } else { size * power };
    let whole = (scaled + 0.5) as u64;
    let is_clear = (scaled - whole as f64).abs() < 0.5 - 2.0 * f64::EPSILON * scaled;
    let has_all_figures =
        (POWERS_OF_TEN[figures - 1]..POWERS_OF_TEN[figures] - 0.5).contains(&scaled);
    (is_clear && has_all_figures).then_some((whole, exponent))
}

fn exactly(size: f64, figures: usize) -> (u64, i32) {
    let text = format!("{size:.*e}", figures - 1).replace('.', "");
    let parts = text.split_once('e');
    let parsed = parts.and_then(|(whole, exponent)| whole.parse().ok().zip(exponent.parse().ok()));
    parsed.expect("a finite number has figures and an exponent")
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn numbers_are_written_as_printf_writes_them() {
        let cases = [
            (2.5, 8, "2.5"),
            (-1200.0, 8, "-1200"),
            (123456789.0, 8, "1.2345679e+08"),
            (0.000123456, 3, "0.000123"),
            (0.0000123456, 3, "1.23e-05"),
            (9.9996, 4, "10"),
            (99996.0, 4, "1e+05"),
            (0.125, 2, "0.12"),
            (0.1, 18, "0.100000000000000006"),
            (5e-324, 2, "4.9e-324"),
            (f64::NEG_INFINITY, 8, "-inf"),
            (f64::NAN, 8, "nan"),
        ];
        for (value, figures, text) in cases {
            assert_eq!(general(value, figures), text);
        }
    }

    #[test]
    fn scaling_gives_the_exact_figures_or_none() {
        let mut random = stan_engine::Rng::seed_from_u64(1);
        for _ in 0..50_000 {
            // Short decimals lie next to ties.
            let digits = random.random_range(1..18);
            let whole = random.random_range(1..10u64.pow(digits)) as f64;
            let size = whole * 10f64.powi(random.random_range(-25..5));
            let figures = random.random_range(1..=MOST_FIGURES);
            let quick = by_scaling(size, figures);
            assert!(quick.is_none_or(|quick| quick == exactly(size, figures)), "{size} {figures}");
        }
    }
}
