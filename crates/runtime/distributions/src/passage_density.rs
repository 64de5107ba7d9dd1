//! The density of a Wiener process's first passage at one time, averaged over its starting point.

use std::f64::consts::PI;

use stan_special::{Dual, LEGENDRE_8, LEGENDRE_16, LOG_SQRT_TWO_PI, nodes};

/// Below this standardised time the series of images is the shorter, and above it Fourier's.
const SHORT_TIME: f64 = 0.6;
/// A term whose logarithm lies this far below another's is lost in rounding.
const NEGLIGIBLE: f64 = 45.0;
/// By how much the log integrand may change over half a panel, for each rule to stay exact.
const MOST_CHANGE_FOR_8: f64 = 2.0;
const MOST_CHANGE_FOR_16: f64 = 8.0;
const MOST_PANELS: f64 = 32.0;

/// A process seen from the boundary that it reaches, which is at 0.
#[derive(Clone, Copy)]
pub struct Process<const N: usize> {
    pub separation: Dual<N>,
    /// The middle and the width of a uniform distribution, as shares of the separation.
    pub start: Dual<N>,
    pub start_range: Dual<N>,
    pub drift: Dual<N>,
    pub drift_deviation: Dual<N>,
}

impl<const N: usize> Process<N> {
    /// From a start w, the density is a series in w times the exponential of a quadratic in w.
    pub fn log_density(&self, time: Dual<N>) -> Dual<N> {
        let Process { separation, start, start_range, drift, drift_deviation } = *self;
        let (variance, area) = (drift_deviation.square(), separation.square());
        let per_area = area.recip();
        let (spread, standard_time) = (variance * time, time * per_area);
        let damping = (spread + 1.0).recip();
        let slope = -(drift * separation * damping);
        let is_short = standard_time.value < SHORT_TIME;
        let (bend, level) = if is_short {
            (damping * standard_time.recip() * -0.5, standard_time.ln() * -1.5 - LOG_SQRT_TWO_PI)
        } else {
            (0.5 * variance * area * damping, standard_time * (-0.5 * PI * PI) + PI.ln())
        };

        // The integrand is measured from the start at which the quadratic is highest.
        let half = 0.5 * start_range.value;
        let summit = if is_short {
            -0.5 * slope.value / bend.value - start.value
        } else {
            half.copysign(slope.value + 2.0 * bend.value * start.value)
        };
        let place = if half > 0.0 { summit.max(-half).min(half) / start_range.value } else { 0.0 };
        let anchor = start + start_range * place;
        let inputs = [anchor, start_range, slope + 2.0 * bend * anchor, bend, standard_time];
        let mean = log_mean(place, inputs.map(|x| x.value));

        let factor = (damping.sqrt() * per_area).ln() - 0.5 * drift.square() * time * damping;
        Dual::chain(mean, inputs) + anchor * (slope + bend * anchor) + level + factor
    }
}

/// The log mean of exp(slope d + bend d²) times the series at `anchor` + d, where d is `range`
/// times a share from -1/2 - `place` to 1/2 - `place`.
///
/// Its derivatives are written out, since most of the time is spent here.
fn log_mean(place: f64, [anchor, range, slope, bend, time]: [f64; 5]) -> Dual<5> {
    let series = Series::new(time);
    let mut sum = Dual::<5>::from(0.0);
    let mut add = |share: f64, weight: f64| {
        let d = range * share;
        let weight = if d == 0.0 { weight } else { weight * (d * (slope + bend * d)).exp() };
        let Dual { value, slopes: [by_start, by_time] } = series.at_start(anchor + d) * weight;
        let by_range = share * (by_start + value * (slope + 2.0 * bend * d));
        sum += Dual { value, slopes: [by_start, by_range, value * d, value * d * d, by_time] };
    };
    if range == 0.0 {
        add(0.0, 1.0);
        return sum.ln();
    }
    let curvature = bend.abs().sqrt();
    let reach = (NEGLIGIBLE / slope.abs()).min(NEGLIGIBLE.sqrt() / curvature);
    // Only a concave quadratic is sure to keep falling.
    let reach = if bend < 0.0 { reach / range } else { 1.0 };
    let (first, last) = ((-0.5 - place).max(-reach), (0.5 - place).min(reach));
    let width = range * (last - first);
    let steepness = slope.abs() + bend.abs() * width + series.steepness(anchor + range * last);
    let change = 0.5 * width * (steepness + 4.0 * curvature);
    let rule: &[_] = if change <= MOST_CHANGE_FOR_8 { &LEGENDRE_8 } else { &LEGENDRE_16 };
    let panels = (change / MOST_CHANGE_FOR_16).ceil().clamp(1.0, MOST_PANELS);
    let edge = |panel: u32| first + (last - first) * f64::from(panel) / panels;
    for panel in 0..panels as u32 {
        nodes(rule, edge(panel), edge(panel + 1)).for_each(|(share, weight)| add(share, weight));
    }
    sum.ln()
}

/// The density with no drift and a separation of 1, over the factors that `log_density` takes out.
enum Series {
    /// Image k weighs exp(k (start + k) `rate`), and `decay` is exp(`rate`).
    Images { rate: f64, decay: f64 },
    /// Each wave's weight beside the first's.
    Fourier([f64; 4]),
}

impl Series {
    fn new(time: f64) -> Series {
        if time < SHORT_TIME {
            return Series::Images { rate: -2.0 / time, decay: (-2.0 / time).exp() };
        }
        let decay = (-0.5 * PI * PI * time).exp();
        Series::Fourier([1.0, decay.powi(3), decay.powi(8), decay.powi(15)])
    }

    /// The rate at which its terms change with the start, up to the `furthest` one.
    fn steepness(&self, furthest: f64) -> f64 {
        match *self {
            Series::Images { rate, .. } if (1.0 - furthest) * rate > -NEGLIGIBLE => -rate,
            Series::Images { .. } => 0.0,
            Series::Fourier(_) => PI,
        }
    }

    /// The derivatives are by the start and the time.
    #[inline]
    fn at_start(&self, start: f64) -> Dual<2> {
        match *self {
            Series::Images { rate, decay } => {
                let mut sum = Dual { value: start, slopes: [1.0, 0.0] };
                if (1.0 - start) * rate <= -NEGLIGIBLE {
                    return sum;
                }
                let mut add = |k: f64, weight: f64| {
                    let value = (start + 2.0 * k) * weight;
                    let by_time = value * k * (start + k) * (0.5 * rate * rate);
                    sum += Dual { value, slopes: [weight + value * k * rate, by_time] };
                };
                // Each weight is the last one on its side times a ratio, which falls by `decay`².
                let nearest = ((1.0 - start) * rate).exp();
                let mut ratios = [nearest, decay * decay / nearest];
                let mut weights = [1.0; 2];
                for k in [1.0, 2.0, 3.0, 4.0] {
                    for (side, sign) in [-1.0, 1.0].into_iter().enumerate() {
                        weights[side] *= ratios[side];
                        ratios[side] *= decay * decay;
                        add(sign * k, weights[side]);
                    }
                    if k * (k + 1.0) * rate <= -NEGLIGIBLE {
                        break;
                    }
                }
                sum
            }
            Series::Fourier(weights) => {
                let first = (PI * start).sin_cos();
                let (mut sum, (mut sine, mut cosine)) = (Dual::from(0.0), first);
                for (k, weight) in [1.0, 2.0, 3.0, 4.0].into_iter().zip(weights) {
                    let by_time = sine * (1.0 - k * k) * (0.5 * PI * PI);
                    sum += Dual { value: sine, slopes: [k * PI * cosine, by_time] } * (k * weight);
                    (sine, cosine) =
                        (sine * first.1 + cosine * first.0, cosine * first.1 - sine * first.0);
                }
                sum
            }
        }
    }
}
