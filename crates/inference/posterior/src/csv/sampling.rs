//! The settings of a Markov chain, in the form that readers of CmdStan's files expect.

use serde_json::json;

use super::END_OF_WARMUP;
use super::comments::PRIOR_METHOD;
use super::write::Inference;
use crate::Method;

pub struct Sampling<'a> {
    pub method: Method,
    pub warmup: usize,
    /// Before thinning.
    pub draws: usize,
    pub thin: usize,
    /// What warm-up came to, where the adaptation decides it.
    pub warmup_done: usize,
    pub transitions_per_draw: u32,
    pub max_depth: u32,
    pub acceptance: f64,
    pub step_size: f64,
    /// `diagonal`, `dense` or `low_rank`.
    pub metric_shape: &'a str,
    /// How many of the sampler's coordinates, to which its metric and energy refer, are not the
    /// model's own.
    pub standardised: usize,
    /// The diagonal of the inverse metric. Empty for a model without parameters.
    pub variances: &'a [f64],
}

impl Sampling<'_> {
    pub fn inference(&self) -> Inference {
        let Sampling { warmup, draws, thin, max_depth, acceptance, .. } = self;
        let algorithm = if self.variances.is_empty() { "fixed_param" } else { "hmc" };
        // Flags are 0 and 1, since rstan cannot read `true` and `false`.
        let arguments = format!(
            "\
num_samples = {draws}
num_warmup = {warmup}
save_warmup = 0
thin = {thin}
adapt
  engaged = 1
  delta = {acceptance}
algorithm = {algorithm}
  hmc
    engine = nuts
      nuts
        max_depth = {max_depth}
    metric = diag_e
num_chains = 1"
        );
        let nuts = json!({"value": "nuts", "nuts": {"max_depth": max_depth}});
        let mut additions = vec![
            ("warmup_done", self.warmup_done.to_string()),
            ("transitions_per_draw", self.transitions_per_draw.to_string()),
            ("metric_shape", self.metric_shape.to_owned()),
            ("standardised_coordinates", self.standardised.to_string()),
        ];
        additions.extend(self.method.is_prior().then(|| (PRIOR_METHOD, self.method.name().into())));
        Inference {
            method: Method::Sample,
            arguments,
            configuration: json!({
                "num_samples": draws,
                "num_warmup": warmup,
                "save_warmup": false,
                "thin": thin,
                "algorithm": {"value": algorithm, "hmc": {"engine": nuts}},
                "num_chains": 1,
            }),
            additions,
            tuning: self.tuning(),
        }
    }

    fn tuning(&self) -> String {
        if self.variances.is_empty() {
            return String::new();
        }
        let variances: Vec<String> = self.variances.iter().map(|x| format!("{x:?}")).collect();
        format!(
            "{END_OF_WARMUP}\nStep size = {}\nDiagonal elements of inverse mass matrix:\n{}",
            self.step_size,
            variances.join(", ")
        )
    }
}
