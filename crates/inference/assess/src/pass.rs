//! One pass over the draws, a batch at a time, so that memory never holds draws times observations.

use rayon::prelude::*;
use stan_engine::{Observations, Prediction, Stop, Wanted};
use stan_posterior::Loo;
use stan_special::log_sum_exp;

use crate::Fitted;
use crate::leave_one_out::{LeftOut, Side, Stream};
use crate::outcomes::Subject;
use crate::own_replicates::OwnReplicates;

const NUMBERS_IN_A_BATCH: usize = 4_000_000;

/// Hands `gather` the results of `each`, in order. `each` is told the position among all the points.
pub fn in_batches<T: Send>(
    observations: &Observations,
    points: &[Vec<f64>],
    (wanted, seed): (Wanted, u64),
    each: impl Fn(usize, &Prediction) -> T + Sync,
    mut gather: impl FnMut(Vec<T>),
) -> Result<(), Stop> {
    let size = (NUMBERS_IN_A_BATCH / observations.values().len().max(1)).clamp(16, 1000);
    for (batch, points) in points.chunks(size).enumerate() {
        let seed = seed.wrapping_add(batch as u64);
        gather(observations.map(points, wanted, seed, |draw, it| each(batch * size + draw, it))?);
    }
    Ok(())
}

pub struct Pass {
    pub left_out: Vec<LeftOut>,
    /// By subject, then draw, then feature.
    pub statistics: Vec<Vec<Vec<f64>>>,
    /// By draw, then statement.
    pub log_priors: Vec<Vec<f64>>,
    /// Of all the data, by draw.
    pub log_likelihoods: Vec<f64>,
}

impl Pass {
    pub fn over(fitted: Fitted, subjects: &[Subject], own: &OwnReplicates) -> Result<Pass, Stop> {
        let Fitted { observations, points, seed, .. } = fitted;
        let count = observations.all().len();
        let mut streams: Vec<Stream> = (0..count).map(|_| Stream::new(points.len())).collect();
        let mut statistics = vec![Vec::new(); subjects.len()];
        let (mut log_priors, mut log_likelihoods) = (Vec::new(), Vec::new());
        let each = |draw: usize, prediction: &Prediction| {
            let mut sides = vec![Side::Above; count];
            let replicates = own.or(draw, prediction);
            let compare = |subject: &Subject| subject.compare(&replicates, &mut sides);
            let statistics: Vec<Vec<f64>> = subjects.iter().map(compare).collect();
            let Prediction { log_likelihoods, log_priors, log_unassigned, .. } = prediction;
            let total = log_likelihoods.iter().sum::<f64>() + log_unassigned;
            (log_likelihoods.clone(), sides, statistics, log_priors.clone(), total)
        };
        let wanted = match subjects.iter().any(Subject::is_checked) {
            true => Wanted::TermsAndReplicates,
            false => Wanted::Terms,
        };
        in_batches(observations, points, (wanted, seed), each, |batch| {
            let streams = streams.par_iter_mut().enumerate().with_min_len(16);
            streams.for_each_init(Vec::new, |column, (index, stream)| {
                column.clear();
                column.extend(batch.iter().map(|(terms, sides, ..)| (terms[index], sides[index])));
                stream.add(column);
            });
            for (_, _, of_draw, priors, total) in batch {
                statistics.iter_mut().zip(of_draw).for_each(|(all, one)| all.push(one));
                log_priors.push(priors);
                log_likelihoods.push(total);
            }
        })?;
        let finish = |(index, stream): (usize, Stream)| stream.finish(index);
        let left_out = streams.into_par_iter().enumerate().map(finish).collect();
        Ok(Pass { left_out, statistics, log_priors, log_likelihoods })
    }

    pub fn loo(&self, observations: &Observations) -> Option<Loo> {
        let are_apart = self.left_out.len() > 1 || observations.gaps().is_empty();
        are_apart.then_some(())?;
        Loo::of(self.left_out.iter().map(|it| it.pointwise).collect(), self.log_likelihoods.len())
    }
}

/// The estimate of [`assess`](crate::assess) alone.
pub fn leave_one_out(fitted: Fitted) -> Result<Option<Loo>, Stop> {
    Ok(Pass::over(fitted, &[], &OwnReplicates::of(fitted))?.loo(fitted.observations))
}

/// The log predictive density of each observation in `fold`, from the draws of a fit without them.
pub fn held_out(
    observations: &Observations,
    fold: &[usize],
    points: &[Vec<f64>],
) -> Result<Vec<f64>, Stop> {
    let mut sums = vec![f64::NEG_INFINITY; fold.len()];
    let each = |_, prediction: &Prediction| -> Vec<f64> {
        fold.iter().map(|&observation| prediction.log_likelihoods[observation]).collect()
    };
    in_batches(observations, points, (Wanted::Terms, 0), each, |batch| {
        for draw in batch {
            sums.iter_mut().zip(draw).for_each(|(sum, term)| *sum = log_sum_exp(*sum, term));
        }
    })?;
    Ok(sums.iter().map(|sum| sum - (points.len() as f64).ln()).collect())
}
