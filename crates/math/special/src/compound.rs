//! Tails of the count distributions whose probability has a beta distribution.

use crate::{Dual, Tail, log_rising_factorial as rising};

const MOST_TERMS: u32 = 1_000_000;

/// A sum of positive terms, each a multiple of the last, kept in range by a separate scale.
struct Series<const N: usize> {
    log_scale: Dual<N>,
    term: Dual<N>,
    sum: Dual<N>,
}

impl<const N: usize> Series<N> {
    fn starting_at(log_first: Dual<N>) -> Self {
        Self { log_scale: log_first, term: 1.0.into(), sum: 1.0.into() }
    }

    fn extend(&mut self, ratio: Dual<N>) {
        self.term *= ratio;
        self.sum += self.term;
        if self.sum.value > 1e100 {
            self.log_scale += self.sum.ln();
            (self.term, self.sum) = (self.term / self.sum, 1.0.into());
        }
    }

    fn log(&self) -> Dual<N> {
        self.log_scale + self.sum.ln()
    }
}

/// The log chance that `trials` all succeed, at a probability with a beta distribution.
fn log_no_failures<const N: usize>(trials: Dual<N>, a: Dual<N>, b: Dual<N>) -> Dual<N> {
    let (few, many) = if trials.value < b.value { (trials, b) } else { (b, trials) };
    rising(a, few) - rising(a + many, few)
}

/// The log chance of more than `count`. The derivative is by the shape.
pub fn log_yule_simon_upper_tail(count: f64, shape: f64) -> Dual<1> {
    let [shape] = Dual::variables([shape]);
    log_no_failures(count.into(), 1.0.into(), shape)
}

/// For a count from 0 to one less than `trials`. The derivatives are by the two shapes.
pub fn log_beta_binomial_cdf(count: f64, trials: f64, a: f64, b: f64) -> Dual<2> {
    let [a, b] = Dual::variables([a, b]);
    let at_most = |last: f64, a: Dual<2>, b: Dual<2>| {
        let mut series = Series::starting_at(log_no_failures(trials.into(), b, a));
        for k in (0..last as u32).map(f64::from) {
            series.extend((a + k) / (b + (trials - k - 1.0)) * ((trials - k) / (k + 1.0)));
        }
        series.log()
    };
    let sum = |tail| match tail {
        Tail::Lower => at_most(count, a, b),
        Tail::Upper => at_most(trials - count - 1.0, b, a),
    };
    let shorter = if 2.0 * count < trials { Tail::Lower } else { Tail::Upper };
    let log = sum(shorter);
    if log.value < -0.01 {
        Tail::Lower.given(shorter, log)
    } else {
        Tail::Lower.given(shorter.opposite(), sum(shorter.opposite()))
    }
}

/// For a count from 0. The derivatives are by the number of successes and the two shapes.
pub fn log_beta_negative_binomial_tail(tail: Tail, count: f64, r: f64, a: f64, b: f64) -> Dual<3> {
    let [r, a, b] = Dual::variables([r, a, b]);
    let total = r + a + b;
    let ratio = |k: f64| (r + k) / (k + 1.0) * ((b + k) / (total + k));
    let log_first = log_no_failures(r, a, b);
    let is_far_out = count > 1e4 + 100.0 * (1.0 + r.value) * (1.0 + b.value);
    if !is_far_out {
        let mut below = Series::starting_at(log_first);
        (0..count as u32).for_each(|k| below.extend(ratio(k.into())));
        if below.log().value < -1e-3 {
            return tail.given(Tail::Lower, below.log());
        }
    }

    let next = Dual::from(count + 1.0);
    let mut above = Series::starting_at(
        log_first + log_no_failures(next, r, a + b) + (rising(next + 1.0, b - 1.0) - b.lgamma()),
    );
    // The terms fall only as a power, but those from k on add up to the kth times (k + shift) / a,
    // with a relative error that falls as 1 / k².
    let shift = (a * total + r * b) / (1.0 + a);
    let defect = ((shift * total - r * b * (1.0 + shift)) / a - total).value.abs() + 1.0;
    let mut k = count + 1.0;
    for _ in 0..MOST_TERMS {
        let remainder = above.term.value * (k + shift.value) / a.value;
        if !(remainder * defect > 1e-14 * above.sum.value * (k + 1.0) * (k + total.value)) {
            break;
        }
        above.extend(ratio(k));
        k += 1.0;
    }
    above.sum += above.term * ((shift + k) / a - 1.0);
    tail.given(Tail::Upper, above.log())
}
