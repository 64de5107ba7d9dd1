//! On generated programs, `check --fix` keeps the log density and its gradient.

use rand::SeedableRng;
use rand::seq::IndexedRandom;
use stan_engine::Rng;

use crate::support::{Folder, number};

/// In these forms `R` stands for any real, and `P` for one between 0 and 1.
const REALS: &[&str] = &[
    "R + R",
    "R - R",
    "-P",
    "P * P",
    "(R) ^ 2 / 4",
    "fabs(R)",
    "log(1 + P)",
    "log(P + 1)",
    "log(1 - P)",
    "log(1 - P * P)",
    "log(2 - P + 1)",
    "log(1 - P + P)",
    "log(1 + exp(R))",
    "log(1 - exp(-P))",
    "log(exp(R) + exp(R))",
    "log(inv_logit(R))",
    "log(1 - inv_logit(R))",
    "1 / (1 + exp(-a)) * P",
    "P / 1 / (1 + exp(-(R)))",
    "(1 / (1 + exp(-(R)))) ^ 2",
    "exp(a) / (1 + exp(a))",
    "multiply_log(R, P)",
    "P * if_else(a > 0, R, R)",
    "normal_log(R, R, 2)",
];
const SHARES: &[&str] = &["p", "0.3", "inv_logit(R)", "(P * P)", "(1 - P)"];
const STATEMENTS: &[&str] = &[
    "target += R;",
    "increment_log_prob(R);",
    "{ real w[2]; w[1] <- R; target += w[1]; }",
    "target += bernoulli_lpmf(1 | inv_logit(R));",
    "target += poisson_log(2, exp(R));",
    "1 ~ binomial(3, inv_logit(R));",
];

fn expand(form: &str, depth: u32, rng: &mut Rng) -> String {
    let mut expanded = |letter| {
        let forms = match (letter, depth) {
            ('R', 0) => &["a", "b"],
            ('P', 0) => &SHARES[..2],
            ('R', _) => REALS,
            ('P', _) => SHARES,
            _ => return letter.to_string(),
        };
        expand(forms.choose(rng).unwrap(), depth.saturating_sub(1), rng)
    };
    form.chars().map(&mut expanded).collect()
}

fn density_and_gradient(folder: &Folder) -> Vec<f64> {
    let (_, report) = folder.json(&["log-density", "m.stan", "--at", "at.json", "--evaluator"]);
    let point = &report["points"][0];
    let gradient = point["gradient"].as_array().unwrap_or_else(|| panic!("{report}"));
    gradient.iter().chain([&point["log_density"]]).map(number).collect()
}

#[test]
fn fixes_keep_the_log_density() {
    for seed in 0..20 {
        let mut rng = Rng::seed_from_u64(seed);
        let body: String = STATEMENTS.iter().map(|form| expand(form, 2, &mut rng)).collect();
        let program =
            format!("parameters {{ real a, b; real<lower=0, upper=1> p; }} model {{ {body} }}");
        let folder = Folder::with(&[("m.stan", &program), ("at.json", "[[0.3, -0.8, 0.4]]")]);
        let before = density_and_gradient(&folder);
        assert!(folder.call(&["check", "--fix"]).status.success());
        let fixed = std::fs::read_to_string(folder.path("m.stan")).unwrap();
        assert_ne!(fixed, program);
        for (before, after) in before.iter().zip(density_and_gradient(&folder)) {
            assert!((before - after).abs() < 1e-9 * (1.0 + before.abs()), "{program}\n{fixed}");
        }
    }
}
