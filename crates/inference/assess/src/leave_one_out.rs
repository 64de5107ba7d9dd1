//! One observation's leave-one-out estimates from a stream of draws. Only the tail of the
//! importance ratios is kept, which is 191 of 4,000 draws.

use std::collections::BinaryHeap;

use stan_posterior::{LikelihoodSums, Pointwise, SmoothTail};

/// Where a replicate lies from the observed value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Below,
    Equal,
    Above,
}

impl Side {
    pub fn of(replicate: f64, observed: f64) -> Side {
        match (replicate < observed, replicate == observed) {
            (true, _) => Side::Below,
            (_, true) => Side::Equal,
            _ => Side::Above,
        }
    }
}

/// A log likelihood as an integer in the same order, with a side in place of its last two bits.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Packed(i64);

impl Packed {
    /// Its own inverse.
    fn reorder(bits: i64) -> i64 {
        if bits < 0 { bits ^ i64::MAX } else { bits }
    }

    fn new(log_likelihood: f64, side: Side) -> Packed {
        Packed(Packed::reorder(log_likelihood.to_bits() as i64) & !3 | side as i64)
    }

    fn log_likelihood(self) -> f64 {
        f64::from_bits(Packed::reorder(self.0 & !3) as u64)
    }

    fn side(self) -> usize {
        (self.0 & 3) as usize
    }
}

pub struct Stream {
    lowest: f64,
    highest: f64,
    count: usize,
    /// The sums of the importance ratios on each side, relative to the largest ratio.
    ratios: [f64; 3],
    likelihoods: f64,
    tail: BinaryHeap<Packed>,
    reach: usize,
}

pub struct LeftOut {
    pub pointwise: Pointwise,
    /// The probability of each [`Side`] in a fit without the observation.
    pub sides: [f64; 3],
}

impl Stream {
    pub fn new(draws: usize) -> Stream {
        let reach = SmoothTail::reach(draws);
        Stream {
            lowest: f64::INFINITY,
            highest: f64::NEG_INFINITY,
            count: 0,
            ratios: [0.0; 3],
            likelihoods: 0.0,
            tail: BinaryHeap::with_capacity(reach),
            reach,
        }
    }

    pub fn add(&mut self, draws: &[(f64, Side)]) {
        let (lowest, highest) = draws.iter().fold((self.lowest, self.highest), |range, draw| {
            (range.0.min(draw.0), range.1.max(draw.0))
        });
        let rescaling = (lowest - self.lowest).exp();
        self.ratios.iter_mut().for_each(|sum| *sum *= rescaling);
        self.likelihoods *= (self.highest - highest).exp();
        (self.lowest, self.highest, self.count) = (lowest, highest, self.count + draws.len());

        let smallest = (lowest - highest).exp();
        for &(log_likelihood, side) in draws {
            let ratio = (lowest - log_likelihood).exp();
            self.ratios[side as usize] += ratio;
            self.likelihoods += match smallest.is_normal() {
                true => smallest / ratio,
                false => (log_likelihood - highest).exp(),
            };
            let packed = Packed::new(log_likelihood, side);
            if self.tail.len() < self.reach {
                self.tail.push(packed);
            } else if let Some(mut last) = self.tail.peek_mut().filter(|last| packed < **last) {
                *last = packed;
            }
        }
    }

    pub fn finish(self, observation: usize) -> LeftOut {
        let Stream { lowest, highest, count, mut ratios, likelihoods, .. } = self;
        let tail = self.tail.into_sorted_vec();
        let ratio = |packed: &Packed| (tail[0].log_likelihood() - packed.log_likelihood()).exp();
        let largest: Vec<f64> = tail.iter().map(ratio).collect();
        let sums =
            LikelihoodSums { count, lowest, highest, ratios: ratios.iter().sum(), likelihoods };
        let (pointwise, smoothed) = Pointwise::from_tail(observation, sums, &largest);
        for ((smooth, raw), packed) in smoothed.iter().zip(&largest).zip(&tail) {
            ratios[packed.side()] += smooth - raw;
        }
        let total: f64 = ratios.iter().sum();
        LeftOut { pointwise, sides: ratios.map(|sum| (sum / total).max(0.0)) }
    }
}

impl LeftOut {
    /// The probability integral transform, which is uniform in a true model. `uniform` breaks ties,
    /// and the observation counts as one more draw, which keeps the result from 0 and 1.
    pub fn pit(&self, uniform: f64, draws: usize) -> f64 {
        let ([below, equal, _], own) = (self.sides, 1.0 / draws as f64);
        (below + uniform * (equal + own)) / (1.0 + own)
    }
}
