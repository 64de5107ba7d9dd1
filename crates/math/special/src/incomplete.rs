//! The regularised incomplete gamma and beta functions, as logarithms of either tail.

use crate::stirling::{LARGE, TINY_SHAPE, log_beta, log1p_excess, stirling_error};
use crate::{Dual, LOG_SQRT_TWO_PI, inv_logit, log_rising_factorial, log1p_exp};

/// The fractions are slowest at the mean, where this allows shapes up to about 10¹⁵.
const MOST_STEPS: u32 = 1_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tail {
    /// At most the point.
    Lower,
    /// Above the point.
    Upper,
}

impl Tail {
    pub fn opposite(self) -> Tail {
        match self {
            Tail::Lower => Tail::Upper,
            Tail::Upper => Tail::Lower,
        }
    }

    /// This tail's logarithm, from that of the `known` one.
    pub(crate) fn given<const N: usize>(self, known: Tail, log: Dual<N>) -> Dual<N> {
        if self == known { log } else { log.log1m_exp() }
    }
}

/// b₀ + a₁/(b₁ + a₂/(b₂ + …)), summed as the differences of its convergents.
fn continued_fraction<const N: usize>(
    first: Dual<N>,
    term: impl Fn(f64) -> (Dual<N>, Dual<N>),
) -> Dual<N> {
    let (numerator, denominator) = term(1.0);
    let mut ratio = 1.0 / denominator;
    let mut change = numerator * ratio;
    let mut sum = first + change;
    for step in 2..MOST_STEPS {
        if change.is_negligible_beside(sum) {
            return sum;
        }
        let (numerator, denominator) = term(step.into());
        let carried = numerator * ratio;
        ratio = 1.0 / (denominator + carried);
        change *= -(carried * ratio);
        sum += change;
    }
    Dual::NAN
}

/// A lower tail at a point near 0 is xᵃ / Γ(1 + a) times a power series. For a tiny shape `a` it
/// is nearly 1, so this gives its logarithm exactly enough to yield the upper tail.
/// `ratio` is that of the series' successive terms, apart from their factors of a / (a + n).
fn log_tail_of_tiny_shape<const N: usize>(
    a: Dual<N>,
    log_power: Dual<N>,
    ratio: impl Fn(f64) -> Dual<N>,
) -> Dual<N> {
    let (mut term, mut sum) = (Dual::from(1.0), Dual::from(0.0));
    for n in (1..MOST_STEPS).map(f64::from) {
        term *= ratio(n);
        sum += term / (a + n);
        if term.is_negligible_beside(sum) {
            break;
        }
    }
    log_power - log_rising_factorial(1.0.into(), a) + (a * sum).ln_1p()
}

/// A tail at an end of the support, where the `empty` one holds nothing. The other then changes
/// with the point, its last argument, by `slope`.
fn at_end<const N: usize>(tail: Tail, empty: Tail, slope: f64) -> Dual<N> {
    if tail == empty {
        return f64::NEG_INFINITY.into();
    }
    Dual { value: 0.0, slopes: std::array::from_fn(|i| if i == N - 1 { slope } else { 0.0 }) }
}

/// A tail of the gamma distribution of rate 1. The derivative by the shape costs as much again as
/// the value, and is 0 unless `by_shape`.
pub fn log_gamma_tail(tail: Tail, shape: f64, x: f64, by_shape: bool) -> Dual<2> {
    if x == 0.0 {
        return at_end(tail, Tail::Lower, -f64::from(shape == 1.0));
    }
    if x == f64::INFINITY {
        return at_end(tail, Tail::Upper, 0.0);
    }
    let (value, by_shape, by_log_x) = if by_shape {
        let (log, by_log_x) = gamma_tail::<1>(tail, shape, x);
        (log.value, log.slopes[0], by_log_x)
    } else {
        let (log, by_log_x) = gamma_tail::<0>(tail, shape, x);
        (log.value, 0.0, by_log_x)
    };
    Dual { value, slopes: [by_shape, by_log_x / x] }
}

fn gamma_tail<const N: usize>(tail: Tail, shape: f64, x: f64) -> (Dual<N>, f64) {
    let [a] = Dual::<N>::variables([shape]);
    // xᵃ e⁻ˣ / Γ(a)
    let mut front = a * x.ln() - x - a.lgamma();
    if shape >= LARGE && x > 0.5 * shape {
        front.value = shape * log1p_excess((x - shape) / shape) + 0.5 * shape.ln()
            - LOG_SQRT_TWO_PI
            - stirling_error::<0>(shape.into()).value;
    }
    let gap = a - x;
    if gap.value > -1.0 && shape < TINY_SHAPE {
        let log = log_tail_of_tiny_shape(a, a * x.ln(), |n| (-x / n).into());
        return from_known(tail, Tail::Lower, front, log);
    }
    let (known, fraction) = if gap.value > -1.0 {
        // The limit of the fraction in `lower_beta_fraction` as b grows.
        let term = |m: f64| {
            let share = x / (a + (2.0 * m - 1.0));
            let last = (a + m) / (a + (2.0 * m + 1.0)) * (gap + (2.0 * m + 1.0));
            ((a + (m - 1.0)) * share * share * m, m + m * share + last)
        };
        (Tail::Lower, continued_fraction(a / (a + 1.0) * (gap + 1.0), term))
    } else {
        (Tail::Upper, continued_fraction(1.0 - gap, |m| (m * (a - m), (2.0 * m + 1.0) - gap)))
    };
    with_slope(tail, known, front, fraction)
}

/// The tail from `front / fraction`, and its derivative by the variable whose density is `front`.
fn with_slope<const N: usize>(
    tail: Tail,
    known: Tail,
    front: Dual<N>,
    fraction: Dual<N>,
) -> (Dual<N>, f64) {
    let log = front - fraction.ln();
    if tail != known {
        return from_known(tail, known, front, log);
    }
    (log, if tail == Tail::Lower { fraction.value } else { -fraction.value })
}

/// As `with_slope`, from the logarithm of the known tail.
fn from_known<const N: usize>(
    tail: Tail,
    known: Tail,
    front: Dual<N>,
    log_known: Dual<N>,
) -> (Dual<N>, f64) {
    let log = tail.given(known, log_known);
    let hazard = (front.value - log.value).exp();
    (log, if tail == Tail::Lower { hazard } else { -hazard })
}

/// A tail of the beta distribution. The point is given by its logit, which keeps both it and its
/// complement exact. The derivatives by the shapes are 0 unless `by_shapes`.
pub fn log_beta_tail(tail: Tail, a: f64, b: f64, logit: f64, by_shapes: bool) -> Dual<3> {
    if logit.is_infinite() {
        return at_end(tail, if logit < 0.0 { Tail::Lower } else { Tail::Upper }, 0.0);
    }
    if by_shapes {
        let (log, by_logit) = beta_tail::<2>(tail, a, b, logit);
        Dual { value: log.value, slopes: [log.slopes[0], log.slopes[1], by_logit] }
    } else {
        let (log, by_logit) = beta_tail::<0>(tail, a, b, logit);
        Dual { value: log.value, slopes: [0.0, 0.0, by_logit] }
    }
}

/// As `log_beta_tail`, with the point itself, so that the derivative by it holds at 0 and 1.
pub fn log_beta_tail_at(tail: Tail, a: f64, b: f64, x: f64, by_shapes: bool) -> Dual<3> {
    match x {
        0.0 => at_end(tail, Tail::Lower, if a == 1.0 { -b } else { 0.0 }),
        1.0 => at_end(tail, Tail::Upper, if b == 1.0 { a } else { 0.0 }),
        _ => {
            let mut log = log_beta_tail(tail, a, b, (x / (1.0 - x)).ln(), by_shapes);
            log.slopes[2] /= x * (1.0 - x);
            log
        }
    }
}

fn beta_tail<const N: usize>(tail: Tail, a: f64, b: f64, logit: f64) -> (Dual<N>, f64) {
    let (x, y) = (inv_logit(logit), inv_logit(-logit));
    let [first, second] = Dual::<N>::variables([a, b]);
    // xᵃ yᵇ / B(a, b)
    let mut front =
        -(first * log1p_exp(-logit)) - second * log1p_exp(logit) - log_beta(first, second);
    let gap = a * y - b * x;
    if a.min(b) >= LARGE && gap.abs() < 0.5 * a.min(b) {
        let error = |shape: f64| stirling_error::<0>(shape.into()).value;
        front.value =
            a * log1p_excess(-gap / a) + b * log1p_excess(gap / b) + 0.5 * (a / (a + b) * b).ln()
                - LOG_SQRT_TWO_PI
                + (error(a + b) - error(a) - error(b));
    }
    let (known, a, b, logit, x, y) = match gap > x - y {
        true => (Tail::Lower, first, second, logit, x, y),
        false => (Tail::Upper, second, first, -logit, y, x),
    };
    if a.value < TINY_SHAPE {
        let log_power = log_rising_factorial(b, a) - a * log1p_exp(-logit);
        let log = log_tail_of_tiny_shape(a, log_power, |n| (n - b) * (x / n));
        return from_known(tail, known, front, log);
    }
    with_slope(tail, known, front, lower_beta_fraction(a, b, x, y))
}

/// DiDonato and Morris's fraction, which never subtracts from 1.
fn lower_beta_fraction<const N: usize>(a: Dual<N>, b: Dual<N>, x: f64, y: f64) -> Dual<N> {
    let gap = a * y - b * x + 1.0;
    continued_fraction(a / (a + 1.0) * gap, |m| {
        let span = a + (2.0 * m - 1.0);
        let share = (b - m) * x / span * m;
        let last = (a + m) / (span + 2.0) * (gap + m * (1.0 + y));
        ((a + (m - 1.0)) / span * ((a + b + (m - 1.0)) * x) * share, m + share + last)
    })
}

/// The logit of the point with probability `p` below it.
pub fn beta_quantile_logit(a: f64, b: f64, p: f64) -> f64 {
    if p > 0.5 {
        return -beta_quantile_logit(b, a, 1.0 - p);
    }
    if p == 0.0 {
        return f64::NEG_INFINITY;
    }
    // The log tail is concave in the logit, so Newton's steps rise to the root after the first.
    let mut logit = a.ln() - b.ln();
    for step in 0..1000 {
        let log = log_beta_tail(Tail::Lower, a, b, logit, false);
        let change = (p.ln() - log.value) / log.slopes[2];
        logit += change;
        if step > 1 && !(change > f64::EPSILON * logit.abs().max(1.0)) {
            break;
        }
    }
    logit
}
