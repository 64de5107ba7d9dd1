//! Statistics that are computed alike for one variable's data and for each of its replicates.
//!
//! A residual is measured from the posterior predictive mean, in its standard deviations. That mean
//! was fitted to the data, so the data's residuals are smaller than the replicates' even in a true
//! model. Statistics of residuals therefore count only where the data's is the larger.

use crate::Feature;

/// With fewer values, only the mean is compared.
const FEWEST_FOR_SPREAD: usize = 3;
pub const FEWEST_FOR_PATTERNS: usize = 10;
/// Residuals are cut off here, so that one outlier does not pass for a pattern.
const LARGEST_RESIDUAL: f64 = 4.0;

#[derive(Clone, Debug)]
pub struct Grouping {
    pub name: String,
    /// Each value's group, from 0.
    pub groups: Vec<usize>,
    pub sizes: Vec<usize>,
}

impl Grouping {
    /// Absent where there is one group, where most have a single value, or where the groups merely
    /// sort the values, as does an indicator that was computed from them.
    pub fn new(name: String, keys: &[i32], values: &[f64]) -> Option<Grouping> {
        let mut levels = keys.to_vec();
        levels.sort_unstable();
        levels.dedup();
        let group = |key: &i32| levels.partition_point(|level| level < key);
        let groups: Vec<usize> = keys.iter().map(group).collect();
        let mut sizes = vec![0; levels.len()];
        let mut ranges = vec![(f64::INFINITY, f64::NEG_INFINITY); levels.len()];
        for (&group, &value) in groups.iter().zip(values) {
            sizes[group] += 1;
            ranges[group] = (ranges[group].0.min(value), ranges[group].1.max(value));
        }
        ranges.sort_by(|a, b| a.0.total_cmp(&b.0));
        let overlaps = ranges.windows(2).any(|pair| pair[1].0 <= pair[0].1);
        (overlaps && 2 * levels.len() <= keys.len()).then_some(Grouping { name, groups, sizes })
    }
}

pub struct Discrepancies {
    pub features: Vec<Feature>,
    pub means: Vec<f64>,
    pub deviations: Vec<f64>,
    groupings: Vec<Grouping>,
}

impl Discrepancies {
    /// `means` and `deviations` are those of each value's replicates.
    pub fn new(
        values: &[f64],
        is_integer: bool,
        (means, deviations): (Vec<f64>, Vec<f64>),
        mut groupings: Vec<Grouping>,
    ) -> Discrepancies {
        let mut features = vec![Feature::Mean];
        let is_binary = is_integer && values.iter().all(|&value| value == 0.0 || value == 1.0);
        if values.len() >= FEWEST_FOR_SPREAD && !is_binary {
            features.extend([Feature::ResidualSpread, Feature::Spread]);
            features.extend((is_integer || values.contains(&0.0)).then_some(Feature::Zeros));
            features.extend([Feature::Outlier, Feature::Maximum, Feature::Minimum]);
        }
        if values.len() < FEWEST_FOR_PATTERNS {
            groupings.clear();
        }
        for Grouping { name, .. } in &groupings {
            features.push(Feature::GroupMeans(name.clone()));
            features.push(Feature::GroupSpreads(name.clone()));
        }
        let is_sorted = values.is_sorted() || values.iter().rev().is_sorted();
        if values.len() >= FEWEST_FOR_PATTERNS && !is_sorted {
            features.push(Feature::SerialCorrelation);
        }
        Discrepancies { features, means, deviations, groupings }
    }

    pub fn residuals(&self, values: &[f64]) -> impl Iterator<Item = f64> {
        let residual = |((value, mean), &deviation): ((&f64, &f64), &f64)| {
            if deviation > 0.0 { (value - mean) / deviation } else { 0.0 }
        };
        values.iter().zip(&self.means).zip(&self.deviations).map(residual)
    }

    /// One for each of the features.
    pub fn of(&self, values: &[f64]) -> Vec<f64> {
        let count = values.len() as f64;
        let mean = values.iter().sum::<f64>() / count;
        let mut residuals: Vec<f64> = self.residuals(values).collect();
        let outlier = residuals.iter().fold(0.0, |most: f64, residual| most.max(residual.abs()));
        residuals.iter_mut().for_each(|it| *it = it.clamp(-LARGEST_RESIDUAL, LARGEST_RESIDUAL));
        let centre = residuals.iter().sum::<f64>() / count;
        residuals.iter_mut().for_each(|residual| *residual -= centre);
        let squares: f64 = residuals.iter().map(|residual| residual * residual).sum();
        // Dividing by a smaller sum would enlarge the patterns in residuals that fitting has shrunk.
        let scale = squares.max(count);

        let mut grouped = self.groupings.iter().flat_map(|by| by_group(by, &residuals, scale));
        let statistic = |feature: &Feature| match feature {
            Feature::Mean => mean,
            Feature::Spread => {
                (values.iter().map(|it| (it - mean).powi(2)).sum::<f64>() / (count - 1.0)).sqrt()
            }
            Feature::ResidualSpread => (squares / count).sqrt(),
            Feature::Zeros => values.iter().filter(|&&value| value == 0.0).count() as f64,
            Feature::Outlier => outlier,
            Feature::Maximum => values.iter().copied().fold(f64::NEG_INFINITY, f64::max),
            Feature::Minimum => values.iter().copied().fold(f64::INFINITY, f64::min),
            Feature::GroupMeans(_) | Feature::GroupSpreads(_) => grouped.next().unwrap_or(f64::NAN),
            Feature::SerialCorrelation => {
                residuals.windows(2).map(|pair| pair[0] * pair[1]).sum::<f64>() / scale
            }
            Feature::Calibration => unreachable!("it is no statistic of one replicate"),
        };
        self.features.iter().map(statistic).collect()
    }
}

/// The share of the residuals' variance that lies between the groups, and the root mean square of
/// how far a group's variance exceeds the common one.
fn by_group(grouping: &Grouping, residuals: &[f64], scale: f64) -> [f64; 2] {
    let mut sums = vec![(0.0, 0.0); grouping.sizes.len()];
    for (&group, residual) in grouping.groups.iter().zip(residuals) {
        sums[group].0 += residual;
        sums[group].1 += residual * residual;
    }
    let (count, mut between, mut excess) = (residuals.len() as f64, 0.0, 0.0);
    for ((sum, squares), &size) in sums.into_iter().zip(&grouping.sizes) {
        let size = size as f64;
        between += sum * sum / size;
        let variance = (squares - sum * sum / size) / size;
        excess += size * (variance * count / scale - 1.0).max(0.0).powi(2);
    }
    [between / scale, (excess / count).sqrt()]
}
