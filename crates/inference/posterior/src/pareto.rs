//! Fitting the generalised Pareto distribution by the method of Zhang and Stephens (2009).

pub struct Pareto {
    pub shape: f64,
    scale: f64,
}

impl Pareto {
    /// `excesses` are positive and in increasing order.
    pub fn fit(excesses: &[f64]) -> Pareto {
        let count = excesses.len() as f64;
        let grid = 30 + excesses.len().isqrt();
        let (quartile, largest) =
            (excesses[(excesses.len() + 2) / 4 - 1], excesses[excesses.len() - 1]);
        let candidate = |index: usize| {
            let spread = 1.0 - (grid as f64 / (index as f64 + 0.5)).sqrt();
            let rate = 1.0 / largest + spread / (3.0 * quartile);
            let shape = shape_at(rate, excesses);
            (rate, count * ((-rate / shape).ln() - shape - 1.0))
        };
        let candidates: Vec<(f64, f64)> = (0..grid).map(candidate).collect();
        let best =
            candidates.iter().fold(f64::NEG_INFINITY, |best, candidate| best.max(candidate.1));
        let (mut sum, mut total) = (0.0, 0.0);
        for (rate, log_likelihood) in candidates {
            let weight = (log_likelihood - best).exp().max(0.0);
            sum += weight * rate;
            total += weight;
        }
        let rate = sum / total;
        let shape = shape_at(rate, excesses);
        // A prior worth ten observations draws the shape towards one half.
        Pareto { shape: (count * shape + 5.0) / (count + 10.0), scale: -shape / rate }
    }

    pub fn quantile(&self, probability: f64) -> f64 {
        let exponential = -(-probability).ln_1p();
        match self.shape {
            0.0 => self.scale * exponential,
            shape => self.scale * (shape * exponential).exp_m1() / shape,
        }
    }
}

/// The mean of `log(1 - rate x)`, with one logarithm for many factors where their product allows.
fn shape_at(rate: f64, excesses: &[f64]) -> f64 {
    let log_product = |chunk: &[f64]| {
        let factors = chunk.iter().map(|excess| 1.0 - rate * excess);
        let product: f64 = factors.clone().product();
        if product.is_normal() { product.ln() } else { factors.map(f64::ln).sum() }
    };
    excesses.chunks(16).map(log_product).sum::<f64>() / excesses.len() as f64
}
