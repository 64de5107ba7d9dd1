//! Choosing among draws by their importance weights.

use rand::RngExt;
use rand::seq::SliceRandom;
use stan_density::Random;

/// Indices in random order, each about as often as its weight asks. Evenly spaced choices repeat
/// fewer draws than independent ones would.
pub fn resample(weights: &[f64], count: usize, random: &mut Random) -> Vec<usize> {
    let spacing = weights.iter().sum::<f64>() / count as f64;
    let (offset, mut index, mut passed) = (random.random::<f64>(), 0, 0.0);
    let mut choose = |choice: usize| {
        while index + 1 < weights.len()
            && passed + weights[index] <= (choice as f64 + offset) * spacing
        {
            passed += weights[index];
            index += 1;
        }
        index
    };
    let mut chosen: Vec<usize> = (0..count).map(&mut choose).collect();
    chosen.shuffle(random);
    chosen
}
