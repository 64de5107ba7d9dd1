//! The time at which a drifting Wiener process first reaches one of two boundaries.

use std::f64::consts::PI;

use stan_special::{Dual, LEGENDRE_8, LEGENDRE_16, Tail, gauss_legendre};

use crate::passage_density::Process;

const MOST_TIME_PANELS: usize = 200;
/// Up to this share of the widest panel, half as many points are exact.
const NARROW: f64 = 0.25;
/// Below this log density, an integral's logarithm equals that of its peak to eight digits.
const REMOTE: f64 = -1e10;

/// The log density, or a log tail, of reaching the upper boundary. The inputs are the decision
/// time, the separation, the bias, the drift, and the variabilities of the drift, the bias and the
/// non-decision time. The derivatives are by the first `N`.
pub fn log_passage<const N: usize>(tail: Option<Tail>, inputs: [f64; 7]) -> Dual<N> {
    let [time, separation, bias, drift, drift_deviation, bias_range, delay_range] =
        Dual::<N>::variables(inputs);
    let process = Process {
        separation,
        start: 1.0 - bias,
        start_range: bias_range,
        drift: -drift,
        drift_deviation,
    };
    process.log_with_delay(tail, time, delay_range)
}

impl<const N: usize> Process<N> {
    /// The non-decision time exceeds its least value by a uniform delay.
    fn log_with_delay(&self, tail: Option<Tail>, time: Dual<N>, range: Dual<N>) -> Dual<N> {
        let span = if range.value < time.value { range } else { time };
        let within = |weight: &dyn Fn(f64) -> Dual<N>| self.log_before(time, span, weight);
        match tail {
            None if range.value == 0.0 => self.log_density(time),
            None => within(&|_| 1.0 / range),
            Some(Tail::Lower) => {
                let earlier = self.log_before(time - span, time - span, &|_| 1.0.into());
                earlier.log_sum_exp(within(&|share| share * span / range))
            }
            Some(Tail::Upper) => {
                let later = self.log_integral(time.value, 0.0, f64::INFINITY, &|log_ratio| {
                    (Dual { value: time.value * log_ratio.exp(), ..time }, 1.0.into())
                });
                later.log_sum_exp(within(&|share| 1.0 - share * span / range))
            }
        }
    }

    /// The log integral of the density over the `span` before `end`, with a weight that depends on
    /// the share of the span that lies between a time and the end.
    fn log_before(&self, end: Dual<N>, span: Dual<N>, weight: &dyn Fn(f64) -> Dual<N>) -> Dual<N> {
        if span.value == 0.0 {
            return f64::NEG_INFINITY.into();
        }
        self.log_integral(end.value, (-span.value / end.value).ln_1p(), 0.0, &|log_ratio| {
            let share = -end.value * log_ratio.exp_m1() / span.value;
            let time = Dual { value: end.value * log_ratio.exp(), ..end - span * share };
            (time, weight(share) * span / span.value)
        })
    }

    /// Integrates over the log of the time in units of `unit`, outwards from near the mode.
    /// `node` gives a time, which moves with the limits of the integral, and its weight.
    fn log_integral(
        &self,
        unit: f64,
        low: f64,
        high: f64,
        node: &dyn Fn(f64) -> (Dual<N>, Dual<N>),
    ) -> Dual<N> {
        let plain = Process::<1> {
            separation: self.separation.value.into(),
            start: self.start.value.into(),
            start_range: self.start_range.value.into(),
            drift: self.drift.value.into(),
            drift_deviation: self.drift_deviation.value.into(),
        };
        // The log density is close to −early / time − late × time.
        let [early, earliest, latest] = [0.0, -0.5, 0.5].map(|share| {
            0.5 * (self.separation.value * (self.start.value + share * self.start_range.value))
                .powi(2)
        });
        let late = |drift: f64| 0.5 * (drift * drift + (PI / self.separation.value).powi(2));
        let level_at = |log_ratio: f64| {
            let time = unit * log_ratio.exp();
            plain.log_density(Dual { value: time, slopes: [time] }) + time.ln()
        };
        // A drift that varies enough no longer sets the mode.
        let [drifting, still] = [self.drift.value, 0.0].map(|drift| {
            let mode = 2.0 * early / (0.5 + (0.25 + 4.0 * early * late(drift)).sqrt());
            let start = (mode / unit).ln().max(low).min(high);
            (level_at(start).value, start)
        });
        let (peak, start) = if drifting.0 > still.0 { drifting } else { still };
        if !(peak > REMOTE) {
            return self.log_density(node(start).0);
        }
        let mut log = Dual::from(f64::NEG_INFINITY);
        for (side, limit) in [(-1.0, low), (1.0, high)] {
            let mut here = start;
            for _ in 0..MOST_TIME_PANELS {
                let (time, level) = (unit * here.exp(), level_at(here));
                let rise = side * (level.slopes[0] + 1.0);
                if here == limit || !(rise > 0.0 || level.value > log.value - 36.0) {
                    break;
                }
                let spread = 1.0 + self.drift_deviation.value.powi(2) * time;
                // Starts that are much further than the nearest do not count yet.
                let early = latest.min(earliest + 8.0 * time);
                let bend = (early / time + late(self.drift.value / spread.sqrt()) * time).sqrt();
                let widest = 1.0 / (0.5 + rise.abs() / 12.0 + bend / 4.0);
                let next = (here + side * widest).max(low).min(high);
                let is_narrow = (next - here).abs() < NARROW * widest;
                let rule: &[_] = if is_narrow { &LEGENDRE_8 } else { &LEGENDRE_16 };
                let panel = gauss_legendre(rule, here.min(next), here.max(next), |log_ratio| {
                    let (time, weight) = node(log_ratio);
                    (self.log_density(time) + (time.value.ln() - level.value)).exp() * weight
                });
                (log, here) = (log.log_sum_exp(panel.ln() + level.value), next);
            }
        }
        log
    }
}
