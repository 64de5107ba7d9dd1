//! Non-centred programs against the centred ones, by the change of variables.

use std::path::{Path, PathBuf};

use serde_json::Value;
use stan_diagnostics::{Span, TextRange};
use stan_typecheck::{Database, Options};

use super::{log_density, point, with_data};
use crate::support::number;

/// The rewrite at the last statement that starts with `start`, or the refusal's message.
fn non_centre(program: &str, start: &str) -> Option<Result<String, String>> {
    let database = Database::from_sources([(PathBuf::from("model.stan"), program.into())]);
    let checked = database.check(Path::new("model.stan"), &Options::default()).unwrap();
    assert!(!checked.has_errors(), "{:?}", checked.diagnostics);
    let place = TextRange::empty((program.rfind(start).unwrap() as u32).into());
    let outcome = stan_rewrite::non_centre(
        &checked.program,
        &checked.sources,
        Span::new(checked.root, place),
    )?;
    Some(
        outcome
            .edits
            .map(|edits| stan_project::apply_edits(program, &edits))
            .map_err(|refusal| refusal.message),
    )
}

fn program(declaration: &str, transformed: &str, model: &str) -> String {
    let transformed = if transformed.is_empty() {
        String::new()
    } else {
        format!("transformed parameters {{\n  {transformed}\n}}\n")
    };
    let parameters =
        format!("parameters {{\n  real<lower=0> tau;\n  real mu;\n  {declaration};\n}}\n");
    with_data(
        &format!("{parameters}{transformed}model {{\n  tau ~ exponential(1);\n  {model}\n}}\n"),
        "",
    )
}

#[test]
fn the_posterior_is_the_same() {
    for (declaration, count, transformed, model) in [
        ("vector[S] theta", 2, "", "theta ~ normal(mu, tau); w ~ normal(theta, 1);"),
        ("real theta", 1, "", "target += normal_lpdf(theta | mu - 1, tau); w ~ normal(theta, 1);"),
        (
            "array[S] real theta",
            2,
            "",
            "theta ~ normal(X * [mu, 1]', tau * w); w ~ normal(theta, 1);",
        ),
        ("row_vector[S] theta", 2, "", "theta ~ student_t(4, x, tau); w ~ normal(theta, 1);"),
        (
            "vector[S] theta",
            2,
            "",
            "for (i in 1:S) { real m = mu * x[i]; theta[i] ~ normal(m, tau); w[i] ~ normal(theta[i], 1); }",
        ),
        (
            "vector[S] theta",
            2,
            "",
            "vector[S] m; for (i in 1:S) m[i] = mu * x[i]; theta ~ cauchy(m, tau * w);",
        ),
        (
            "array[S, T] real theta",
            6,
            "",
            "for (t in 1:T) for (i in 1:S) theta[i, t] ~ normal(effort[i, t], tau);",
        ),
        (
            "matrix[S, T] theta",
            6,
            "",
            "to_vector(theta) ~ normal(0, tau); x ~ normal(theta[:, 2], 1);",
        ),
        (
            "vector[S] theta",
            2,
            "",
            "int n = S; for (i in 1:n) { int k = i; real m = mu * x[k]; theta[k] ~ normal(m, tau); }",
        ),
        ("real theta", 1, "", "real c = 2 * mu; real spare = c; theta ~ normal(c, tau);"),
        ("matrix[S, T] theta", 6, "", "for (t in 1:T) theta[:, t] ~ logistic(x, tau);"),
        ("vector<lower=0>[S] theta", 2, "", "theta ~ lognormal(mu, tau); seen ~ poisson(theta);"),
        (
            "vector[S] theta",
            2,
            "vector[S] m = mu * x; // mean\n  vector[S] fit = 2 * theta;",
            "theta ~ normal(m, tau); w ~ normal(fit, 1);",
        ),
        (
            "vector[S] theta",
            2,
            "vector[S] fit = 2 * theta;\n  vector[S] late = mu * x;",
            "theta ~ normal(late, tau); w ~ normal(fit, 1);",
        ),
        (
            "array[S] vector[2] theta",
            4,
            "",
            "theta ~ multi_normal(pairs, tau ^ 2 * [[1, 0.5], [0.5, 2]]);",
        ),
        (
            "matrix[S, 2] theta",
            4,
            "",
            "for (i in 1:S) theta[i] ~ multi_normal_cholesky(x, tau * [[1, 0], [0.5, 2]]);",
        ),
    ] {
        let centred = program(declaration, transformed, model);
        let start =
            if model.contains("target") { "target" } else { &model[model.find(" ~").unwrap()..] };
        let rewritten = non_centre(&centred, start).unwrap().unwrap();
        let points = [0, 1, 2].map(|seed| point(2 + count, seed));
        let answers = log_density(&rewritten, &points);
        let same_place = |(at, answer): (&Vec<f64>, &Value)| {
            let mut columns: Vec<_> = answer["values"]
                .as_object()
                .unwrap()
                .iter()
                .filter(|(name, _)| name.split('[').next() == Some("theta"))
                .collect();
            // Unconstrained matrices run by column, and arrays by row.
            columns.sort_by_key(|(name, _)| {
                if declaration.starts_with("matrix") {
                    name.chars().rev().collect()
                } else {
                    name.to_string()
                }
            });
            let free = |value: f64| if declaration.contains("lower") { value.ln() } else { value };
            at[..2]
                .iter()
                .copied()
                .chain(columns.iter().map(|(_, value)| free(number(value))))
                .collect()
        };
        let originals =
            log_density(&centred, &points.iter().zip(&answers).map(same_place).collect::<Vec<_>>());
        // Each element is stretched by a constant times `tau`, whose logarithm is the first coordinate.
        let gap = |which: usize| {
            number(&answers[which]["log_density"])
                - number(&originals[which]["log_density"])
                - count as f64 * points[which][0]
        };
        assert!((gap(0) - gap(1)).abs() < 1e-9 && (gap(0) - gap(2)).abs() < 1e-9, "{rewritten}");
        assert!(!rewritten.contains(" m;") && !rewritten.contains("real m ="), "{rewritten}");
    }
}
