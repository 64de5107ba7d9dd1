//! Effective sample size and R-hat of one quantity, by the estimators that Stan uses.

use pulp::{Arch, Simd, WithSimd};
use rustfft::FftPlanner;
use rustfft::num_complex::Complex;

/// Lags that one pass computes.
const BATCH: usize = 8;
/// Most columns need a few lags. Beyond this many, one FFT gives them all for less.
const DIRECT_LAGS: usize = 256;

/// Chains of one length, each less its mean.
pub struct Centred {
    length: usize,
    /// Zeros follow each chain, so that lagged products need no bounds.
    padded: Vec<f64>,
    means: Vec<f64>,
    /// The mean over chains at each lag computed so far.
    autocovariances: Vec<f64>,
    planner: Option<FftPlanner<f64>>,
}

fn stride(length: usize) -> usize {
    length.next_multiple_of(BATCH) + DIRECT_LAGS
}

impl Centred {
    pub fn new(chains: usize, length: usize) -> Centred {
        Centred {
            length,
            padded: vec![0.0; chains * stride(length)],
            means: vec![0.0; chains],
            autocovariances: Vec::new(),
            planner: None,
        }
    }

    /// Takes a function of these values, which come chain after chain.
    pub fn load(&mut self, values: &[f64], function: impl Fn(f64) -> f64) -> &mut Centred {
        let (chains, mut squares) = (self.padded.chunks_exact_mut(stride(self.length)), 0.0);
        for ((chain, values), mean) in chains.zip(values.chunks(self.length)).zip(&mut self.means) {
            let chain = &mut chain[..values.len()];
            for draw in 0..values.len() {
                chain[draw] = function(values[draw]);
            }
            let moments = Arch::new().dispatch(Centring(chain));
            (*mean, squares) = (moments.0, squares + moments.1);
        }
        self.autocovariances.clear();
        self.autocovariances.push(squares / values.len() as f64);
        self
    }

    pub fn mean(&self) -> f64 {
        self.means.iter().sum::<f64>() / self.means.len() as f64
    }

    /// The variance of all the values together.
    pub fn variance(&mut self) -> f64 {
        let (chains, length) = (self.means.len() as f64, self.length as f64);
        let squares = self.autocovariance(0) * chains + self.between() * (chains - 1.0);
        squares * length / (chains * length - 1.0)
    }

    pub fn r_hat(&mut self) -> f64 {
        (self.pooled() / self.within()).sqrt()
    }

    /// Geyer's initial monotone sequence, with Stan's allowance for antithetic chains.
    pub fn effective_size(&mut self) -> f64 {
        let (within, pooled, length) = (self.within(), self.pooled(), self.length);
        if length < 4 || !(pooled > 0.0 && pooled.is_finite()) {
            return f64::NAN;
        }
        let mut correlation = |lag| 1.0 - (within - self.autocovariance(lag)) / pooled;
        let (mut even, mut odd) = (1.0, correlation(1));
        let (mut pair, mut kept_even) = (even + odd, even);
        let (mut lag, mut total) = (0, 0.0);
        while lag + 5 < length && even + odd > 0.0 {
            total += pair;
            lag += 2;
            (even, odd) = (correlation(lag), correlation(lag + 1));
            (pair, kept_even) = match even + odd {
                next if next > pair => (pair, 0.5 * pair),
                next if next >= 0.0 => (next, even),
                _ => (0.0, 0.0),
            };
        }
        let count = (self.means.len() * length) as f64;
        let time = 2.0 * (total + kept_even) - 1.0 + even.max(0.0);
        count / time.max(1.0 / count.log10())
    }

    fn within(&mut self) -> f64 {
        self.autocovariance(0) * self.length as f64 / (self.length as f64 - 1.0)
    }

    /// The variance of the chains' means.
    fn between(&self) -> f64 {
        let centre = self.mean();
        let squares: f64 = self.means.iter().map(|mean| (mean - centre).powi(2)).sum();
        squares / (self.means.len() - 1).max(1) as f64
    }

    fn pooled(&mut self) -> f64 {
        self.autocovariance(0) + self.between()
    }

    fn autocovariance(&mut self, lag: usize) -> f64 {
        let known = self.autocovariances.len();
        if lag >= known && known + BATCH <= DIRECT_LAGS {
            let count = (self.means.len() * self.length) as f64;
            let products = Arch::new().dispatch(LaggedProducts { centred: self, first: known });
            self.autocovariances.extend(products.map(|product| product / count));
        } else if lag >= known {
            self.transform();
        }
        self.autocovariances[lag]
    }

    fn transform(&mut self) {
        let size = (2 * self.length).next_power_of_two();
        let fourier = self.planner.get_or_insert_with(FftPlanner::new).plan_fft_forward(size);
        let mut power = vec![Complex::ZERO; size];
        for chain in self.padded.chunks_exact(stride(self.length)) {
            let mut spectrum: Vec<_> = chain[..self.length].iter().map(Complex::from).collect();
            spectrum.resize(size, Complex::ZERO);
            fourier.process(&mut spectrum);
            power.iter_mut().zip(spectrum).for_each(|(sum, term)| sum.re += term.norm_sqr());
        }
        // The power is real and even, so its inverse transform is its forward one.
        fourier.process(&mut power);
        let divisor = size as f64 * (self.means.len() * self.length) as f64;
        self.autocovariances = power[..self.length].iter().map(|term| term.re / divisor).collect();
    }
}

/// Subtracts the mean, and gives it with the sum of the squares that remain.
struct Centring<'a>(&'a mut [f64]);

impl WithSimd for Centring<'_> {
    type Output = (f64, f64);

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> (f64, f64) {
        let count = self.0.len() as f64;
        let (vectors, rest) = S::as_mut_simd_f64s(self.0);
        let mut sums = simd.splat_f64s(0.0);
        for &vector in &*vectors {
            sums = simd.add_f64s(sums, vector);
        }
        let mean = (simd.reduce_sum_f64s(sums) + rest.iter().sum::<f64>()) / count;
        let mut squares = simd.splat_f64s(0.0);
        for vector in vectors {
            *vector = simd.sub_f64s(*vector, simd.splat_f64s(mean));
            squares = simd.mul_add_e_f64s(*vector, *vector, squares);
        }
        rest.iter_mut().for_each(|value| *value -= mean);
        (mean, rest.iter().fold(simd.reduce_sum_f64s(squares), |sum, value| sum + value * value))
    }
}

struct LaggedProducts<'a> {
    centred: &'a Centred,
    first: usize,
}

impl WithSimd for LaggedProducts<'_> {
    type Output = [f64; BATCH];

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> [f64; BATCH] {
        let length = self.centred.length.next_multiple_of(BATCH);
        let mut sums = [simd.splat_f64s(0.0); BATCH];
        for chain in self.centred.padded.chunks_exact(stride(length)) {
            let values = S::as_simd_f64s(&chain[..length]).0;
            let mut lagged = [values; BATCH];
            for lag in 0..BATCH {
                lagged[lag] =
                    &S::as_simd_f64s(&chain[self.first + lag..][..length]).0[..values.len()];
            }
            for index in 0..values.len() {
                for lag in 0..BATCH {
                    sums[lag] = simd.mul_add_e_f64s(values[index], lagged[lag][index], sums[lag]);
                }
            }
        }
        let mut products = [0.0; BATCH];
        for lag in 0..BATCH {
            products[lag] = simd.reduce_sum_f64s(sums[lag]);
        }
        products
    }
}
