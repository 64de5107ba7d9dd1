//! `assess`, and `compare` on models.

use super::*;

const OPTIONS: [&str; 6] = ["--seed", "1", "--chains", "2", "--draws", "600"];

fn call(folder: &Folder, arguments: &str) -> Value {
    let (status, report) = folder.json(&Vec::from_iter(arguments.split(' ').chain(OPTIONS)));
    assert_eq!(status, 0, "{report}");
    report
}

/// `y` is the value of the expression for each `n` up to 60, in five groups. `noise` is normal.
fn simulated(ty: &str, value: &str, parameters: &str, model: &str) -> Folder {
    let folder = with_model(&format!(
        "data {{ array[60] int site; }}
         transformed data {{ array[60] {ty} y; for (n in 1:60) {{ real noise = std_normal_rng(); y[n] = {value}; }} }}
         parameters {{ {parameters} }}
         model {{\n{model}\n}}"
    ));
    let sites: Vec<usize> = (0..60).map(|n| n % 5 + 1).collect();
    folder.write("model.data.json", format!(r#"{{"site": {sites:?}}}"#));
    folder
}

fn fit_warnings(report: &Value) -> Vec<&Value> {
    report["diagnostics"].as_array().unwrap().iter().filter(|it| it["group"] == "fit").collect()
}

#[test]
fn each_kind_of_misfit_is_found_on_its_likelihood() {
    let normal = ("real mu; real<lower=0> sigma;", "y ~ normal(mu, sigma);");
    let poisson = ("real a;", "y ~ poisson_log(a);");
    let cases = [
        ("int", "neg_binomial_2_rng(9, 1)", poisson, "spread of residuals"),
        ("int", "n % 3 == 0 ? 0 : poisson_rng(6)", poisson, "zeros"),
        ("real", "n == 17 ? 9 : noise", normal, "largest residual"),
        ("real", "noise + 3 * (site[n] == 2)", normal, "means by site"),
        ("real", "noise * (site[n] == 2 ? 9 : 1)", normal, "spreads by site"),
        ("real", "noise + 3 * sin(n / 4.0)", normal, "serial correlation"),
        ("real", "exp(1.5 * noise)", normal, "LOO-PIT"),
    ];
    for (ty, value, (parameters, model), name) in cases {
        let report = call(&simulated(ty, value, parameters, model), "assess model.stan");
        let checks = report["assessment"]["outcomes"][0]["checks"].as_array().unwrap();
        assert!(
            checks.iter().any(|it| it["name"] == name && it["fails"] == true),
            "{name}: {checks:?}"
        );
        assert_eq!(finding(&report, "poor-predictions").0, 5);
        if name == "largest residual" {
            assert_eq!(report["assessment"]["influential"][0]["name"], "y[17]");
        }
    }
}

#[test]
fn true_models_draw_no_warning() {
    let cases = [
        (
            "real",
            "noise + site[n]",
            "vector[5] a; real<lower=0> s;",
            "a ~ normal(3, 2); s ~ exponential(1); y ~ normal(a[site], s);",
        ),
        ("real", "sqrt(2) * noise", "vector[60] own;", "own ~ std_normal(); y ~ normal(own, 1);"),
        // The value decides which statement counts.
        (
            "int",
            "noise > 0 ? 0 : poisson_rng(5)",
            "real<lower=0, upper=1> p; real a;",
            "for (n in 1:60) if (y[n] == 0) target += log_mix(p, 0, poisson_log_lpmf(0 | a));
          else target += log1m(p) + poisson_log_lpmf(y[n] | a); a ~ normal(1, 2);",
        ),
    ];
    for (ty, value, parameters, model) in cases {
        let report = call(&simulated(ty, value, parameters, model), "assess model.stan");
        assert!(fit_warnings(&report).is_empty(), "{report}");
        assert!(report["assessment"]["outcomes"][0]["checks"].as_array().unwrap().len() > 5);
    }
}

#[test]
fn a_prior_is_at_fault_only_where_it_conflicts_with_the_data() {
    let assessed = |prior: &str| {
        let model = format!("mu ~ normal(0, 10);\n{prior};\ny ~ normal(mu, sigma);");
        call(
            &simulated("real", "3 * noise", "real mu; real<lower=0> sigma;", &model),
            "assess model.stan",
        )
    };
    let report = assessed("sigma ~ lognormal(0, 0.1)");
    let (line, message) = finding(&report, "prior-conflict");
    assert!(line == 6 && message.contains("a higher `sigma`"), "{message}");
    let report = assessed("sigma ~ lognormal(log(3), 0.1)");
    let priors = &report["assessment"]["priors"];
    assert!(
        priors[0]["influence"] == "slight" && priors[1]["influence"] == "informative",
        "{priors}"
    );
    assert!(fit_warnings(&report).is_empty());
}

#[test]
fn saved_draws_give_the_same_assessment_and_only_for_their_model_and_data() {
    let folder = simulated("real", "noise", "real mu;", "mu ~ normal(0, 5); y ~ normal(mu, 1);");
    let fresh = call(&folder, "assess model.stan --output-dir out");
    let saved = ["assess", "model.stan", "--from", "out"];
    let difference =
        number(&folder.json(&saved).1["loo"]["elpd_loo"]) - number(&fresh["loo"]["elpd_loo"]);
    assert!(difference.abs() < 1e-3);
    let program = std::fs::read_to_string(folder.path("model.stan")).unwrap();
    folder.write("model.stan", program.replace("normal(0, 5)", "normal(1, 0.3)"));
    assert!(refusal(&folder, &saved.join(" ")).contains("not from this model's posterior"));
    folder.write("model.data.json", format!(r#"{{"site": {:?}}}"#, [1; 60]));
    assert!(refusal(&folder, &saved.join(" ")).contains("other values of `site`"));
}

fn normal_lpdf(y: f64, mean: f64, variance: f64) -> f64 {
    -0.5 * ((y - mean).powi(2) / variance + (std::f64::consts::TAU * variance).ln())
}

/// Four groups, of which two have a single value.
fn two_models() -> (Folder, [f64; 6]) {
    let y = [0.3, -0.5, 1.2, 0.6, -3.0, 3.5];
    let data = format!(r#"{{"y": {y:?}, "g": [1, 1, 2, 2, 3, 4]}}"#);
    let pooled = "data { vector[6] y; } parameters { real mu; } model { mu ~ normal(0, 2); y ~ normal(mu, 2); }";
    let apart = "data { vector[6] y; array[6] int g; } parameters { vector[4] mu; }
                 model { mu ~ normal(0, 2); y ~ normal(mu[g], 1); }";
    let files = [
        ("pooled.stan", pooled),
        ("apart.stan", apart),
        ("pooled.data.json", &data),
        ("apart.data.json", &data),
    ];
    (Folder::with(&files), y)
}

fn standing<'a>(report: &'a Value, run: &str) -> &'a Value {
    report["comparison"].as_array().unwrap().iter().find(|it| it["run"] == run).unwrap()
}

#[test]
fn cross_validation_agrees_with_closed_forms() {
    let (folder, y) = two_models();
    let pooled = |folds: &[&[usize]]| -> f64 {
        let score = |fold: &&[usize]| {
            let others: f64 = (0..6).filter(|n| !fold.contains(n)).map(|n| y[n]).sum();
            let weight = (7 - fold.len()) as f64;
            fold.iter()
                .map(|&n| normal_lpdf(y[n], others / weight, 4.0 + 4.0 / weight))
                .sum::<f64>()
        };
        folds.iter().map(score).sum()
    };
    let alone = |n: usize| normal_lpdf(y[n], 0.0, 5.0);
    let paired: f64 = (0..4).map(|n| normal_lpdf(y[n], 0.8 * y[n ^ 1], 1.8)).sum();
    let singly = (pooled(&[&[0], &[1], &[2], &[3], &[4], &[5]]), paired + alone(4) + alone(5));
    let by_group = (pooled(&[&[0, 1], &[2, 3], &[4], &[5]]), (0..6).map(alone).sum());
    for (options, exact, refits) in
        [("", singly, 1..=6), (" --folds 6", singly, 6..=6), (" --by g", by_group, 4..=4)]
    {
        let line = format!("compare pooled.stan apart.stan --seed 1{options}");
        let (_, report) = folder.json(&Vec::from_iter(line.split(' ')));
        let [pooled, apart] = ["pooled.stan", "apart.stan"].map(|run| standing(&report, run));
        assert!((number(&pooled["elpd_loo"]) - exact.0).abs() < 0.1, "{exact:?} {report}");
        assert!((number(&apart["elpd_loo"]) - exact.1).abs() < 0.25, "{exact:?} {report}");
        assert!(
            apart["high_k"] == 0 && refits.contains(&apart["refits"].as_u64().unwrap()),
            "{report}"
        );
    }
}

#[test]
fn compare_says_what_it_cannot_do() {
    let (folder, _) = two_models();
    let report = call(&folder, "compare pooled.stan apart.stan --max-refits 0");
    assert!(finding(&report, "high-pareto-k").1.contains("--max-refits"));
    assert!(refusal(&folder, "compare pooled.stan apart.stan --by h").contains("`h`"));
    folder.write("saved.csv", "log_lik.1\n-1\n-1\n");
    assert!(refusal(&folder, "compare pooled.stan saved.csv --folds 2").contains("saved run"));
    folder.write("pooled.data.json", r#"{"y": [1, 2, 3, 4, 5, 6]}"#);
    assert!(refusal(&folder, "compare pooled.stan apart.stan").contains("`y` has other values"));
}
