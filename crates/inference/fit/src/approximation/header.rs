//! An approximation's settings, in the form that readers of CmdStan's files expect.

use serde_json::{Value, json};
use stan_approximate::Family;
use stan_posterior::csv::{Inference, PARETO_K};

use super::Approximation;

pub(super) fn inference(approximation: &Approximation, pareto_k: Option<f64>) -> Inference {
    let configuration = match approximation {
        Approximation::Laplace(laplace) => json!({
            "mode": "",
            "jacobian": laplace.jacobian,
            "draws": laplace.draws,
            "calculate_lp": laplace.calculate_lp,
        }),
        Approximation::Pathfinder(pathfinder) => json!({
            "history_size": pathfinder.optimizer.history_size,
            "num_psis_draws": pathfinder.draws,
            "num_paths": pathfinder.paths,
            "psis_resample": pathfinder.psis_resample,
            "calculate_lp": pathfinder.calculate_lp,
            "max_lbfgs_iters": pathfinder.optimizer.iterations,
            "num_draws": pathfinder.path_draws,
            "num_elbo_draws": pathfinder.elbo_draws,
        }),
        Approximation::Variational(variational) => json!({
            "algorithm": {
                "value": if variational.family == Family::MeanField { "meanfield" } else { "fullrank" },
            },
            "iter": variational.iterations,
            "grad_samples": variational.grad_samples,
            "elbo_samples": variational.elbo_samples,
            "eta": variational.eta,
            "tol_rel_obj": variational.tol_rel_obj,
            "eval_elbo": variational.eval_elbo,
            "output_samples": variational.draws,
        }),
    };
    let line = |(name, value): (&String, &Value)| match value.get("value").unwrap_or(value) {
        Value::String(word) => format!("{name} = {word}\n"),
        Value::Bool(flag) => format!("{name} = {}\n", u8::from(*flag)),
        number => format!("{name} = {number}\n"),
    };
    Inference {
        method: approximation.method(),
        arguments: configuration.as_object().into_iter().flatten().map(line).collect(),
        configuration,
        additions: Vec::from_iter(pareto_k.map(|k| (PARETO_K, k.to_string()))),
        tuning: String::new(),
    }
}
