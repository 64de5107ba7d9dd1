//! Dividing observations for cross-validation.

use std::collections::BTreeMap;

use rand::SeedableRng;
use rand::seq::SliceRandom;
use stan_engine::Rng;

/// The positions in each fold. Those with one key stay together, and the keys are dealt at random
/// into at most `count` folds.
pub fn folds(keys: &[i32], count: usize, seed: u64) -> Vec<Vec<usize>> {
    let mut groups: BTreeMap<i32, Vec<usize>> = BTreeMap::new();
    keys.iter()
        .enumerate()
        .for_each(|(position, &key)| groups.entry(key).or_default().push(position));
    let mut groups: Vec<Vec<usize>> = groups.into_values().collect();
    groups.shuffle(&mut Rng::seed_from_u64(seed));
    let mut folds = vec![Vec::new(); count.min(groups.len())];
    for (fold, group) in (0..folds.len()).cycle().zip(groups) {
        folds[fold].extend(group);
    }
    folds
}
