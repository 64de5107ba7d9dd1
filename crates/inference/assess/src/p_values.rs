//! How surprising a result would be in a true model.

use stan_special::log_normal_cdf;

/// The share of the replicates from which the tail beyond them all is judged.
const TAIL_SHARE: f64 = 0.1;
/// With fewer replicates, the tail is not judged.
const FEWEST_REPLICATES: usize = 100;

/// The probability of `observed` or more, from replicates in increasing order. Beyond them all the
/// tail is taken as exponential, so that a gross misfit is found among any number of checks.
pub fn upper(sorted: &[f64], observed: f64) -> f64 {
    // The same numbers summed in another order are a tie.
    let least = observed - 1e-9 * observed.abs();
    let reaching = sorted.len() - sorted.partition_point(|&replicate| replicate < least);
    let counted = (reaching + 1) as f64 / (sorted.len() + 1) as f64;
    if reaching > 0 || sorted.len() < FEWEST_REPLICATES {
        return counted;
    }
    let tail = &sorted[((1.0 - TAIL_SHARE) * sorted.len() as f64) as usize..];
    let excess = tail.iter().map(|value| value - tail[0]).sum::<f64>() / tail.len() as f64;
    // Replicates that are all alike, as of a count, say only that another value is rare.
    if excess > 0.0 {
        counted * ((tail[tail.len() - 1] - observed) / excess).exp()
    } else {
        counted
    }
}

pub fn two_sided(sorted: &[f64], observed: f64) -> f64 {
    let negated: Vec<f64> = sorted.iter().rev().map(|value| -value).collect();
    (2.0 * upper(sorted, observed).min(upper(&negated, -observed))).min(1.0)
}

pub fn normal_two_sided(z: f64) -> f64 {
    2.0 * log_normal_cdf(-z.abs()).exp()
}

/// The Anderson-Darling test that values in increasing order are uniform. It follows the limiting
/// distribution's tail, so it is accurate only below 0.1.
pub fn uniformity(sorted: &[f64]) -> f64 {
    let count = sorted.len() as f64;
    let term = |(rank, (low, high)): (usize, (&f64, &f64))| {
        (2 * rank + 1) as f64 * (low.ln() + (-high).ln_1p())
    };
    let sum: f64 = sorted.iter().zip(sorted.iter().rev()).enumerate().map(term).sum();
    let statistic = -count - sum / count;
    let leading = 3f64.sqrt() * normal_two_sided((2.0 * statistic).sqrt());
    (leading * (1.0 + 11.0 / (36.0 * statistic))).min(1.0)
}

/// The largest gap between the values' distribution function and the uniform one.
pub fn distance_from_uniform(sorted: &[f64]) -> f64 {
    let gap =
        |(rank, value): (usize, &f64)| ((rank as f64 + 0.5) / sorted.len() as f64 - value).abs();
    sorted.iter().enumerate().map(gap).fold(0.0, f64::max) + 0.5 / sorted.len() as f64
}
