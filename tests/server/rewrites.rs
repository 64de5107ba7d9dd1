//! Marginalising and non-centring from the editor.

use serde_json::{Value, json};

use super::client::{Buffer, Editor, items, string};
use crate::support::number;

const OCCUPANCY: &str = "data {
  int N;
  array[N] int y;
}
parameters {
  real<lower=0, upper=1> p, psi;
  array[N] int<lower=0, upper=1> z;
}
model {
  z ~ bernoulli(psi);
  for (i in 1:N) y[i] ~ binomial(3, p * z[i]);
}
";

/// Rubin's (1981) study of coaching in eight schools.
const SCHOOLS: &str = "transformed data {
  vector[8] y = [28, 8, -3, 7, -1, 1, 18, 12]';
  vector[8] sigma = [15, 10, 16, 11, 9, 11, 10, 18]';
}
parameters {
  real mu;
  real<lower=0> tau;
  vector[8] theta;
}
model {
  mu ~ normal(0, 5);
  tau ~ cauchy(0, 5);
  theta ~ normal(mu, tau);
  y ~ normal(theta, sigma);
}
";

fn apply(editor: &mut Editor, model: &Buffer, action: &Value) -> Buffer {
    editor.open_text("rewritten.stan", &model.edited(&action["edit"]["changes"][&model.uri]))
}

fn run(editor: &mut Editor, model: &Buffer) -> Value {
    // A warm-up of a fixed length keeps the program's own coordinates, and so its funnel.
    let arguments = json!([{"uri": model.uri, "seed": 1, "chains": 2, "warmup": 400}]);
    editor.request(
        "workspace/executeCommand",
        json!({"command": "stan.runModel", "arguments": arguments}),
    )
}

#[test]
fn an_integer_parameter_is_marginalised_from_its_error() {
    let mut editor = Editor::start(&[("model.stan", OCCUPANCY)]);
    let model = editor.open("model.stan");
    let action = editor.action(&model, "$z;", "Marginalise `z`");
    assert_eq!(
        (string(&action["kind"]), string(&action["diagnostics"][0]["code"])),
        ("quickfix", "integer-parameter")
    );
    let rewritten = apply(&mut editor, &model, &action);
    assert_eq!(
        rewritten.text.as_bytes(),
        editor.folder.call(&["marginalize", "model.stan"]).stdout
    );
    assert!(editor.diagnostics(&rewritten, |_| true).is_empty());
}

#[test]
fn the_lens_runs_a_model_with_its_integer_parameter() {
    let mut editor = Editor::start(&[("model.data.json", r#"{"N": 4, "y": [0, 2, 1, 0]}"#)]);
    let mut model = editor.open_text("model.stan", OCCUPANCY);
    let command = editor.request("textDocument/codeLens", model.id())[0]["command"].take();
    let reply = editor.request("workspace/executeCommand", command);
    let seen = items(&reply["summary"]).iter().find(|row| row["name"] == "z[2]").unwrap();
    assert_eq!(number(&seen["mean"]), 1.0);
    assert!(editor.hover(&model, "$psi;").contains("90% interval"));

    editor.replace(&mut model, "y[i] ~", "y[i + 1] ~");
    run(&mut editor, &model);
    editor.errors_on(&model, &[6, 10]);
}

#[test]
fn a_refusal_gives_its_reason_and_line() {
    let mut editor = Editor::start(&[]);
    let model =
        editor.open_text("model.stan", &OCCUPANCY.replace("p * z[i]", "p * z[i] * exp(target())"));
    let action = editor.action(&model, "$z;", "Marginalise `z`");
    assert!(
        string(&action["disabled"]["reason"])
            .starts_with("model.stan:11: `target()` has a different value")
    );
    assert!(action["edit"].is_null());
}

/// The posterior means of `mu` and `tau`, on a grid, with `theta` integrated out.
fn exact_means() -> [f64; 2] {
    let y = [28.0, 8.0, -3.0, 7.0, -1.0, 1.0, 18.0, 12.0];
    let sigma = [15.0, 10.0, 16.0, 11.0, 9.0, 11.0, 10.0, 18.0];
    let normal = |x: f64, scale: f64| (-0.5 * (x / scale).powi(2)).exp() / scale;
    let mut sums = [0.0; 3];
    for mu in (-20..30).map(f64::from) {
        for tau in (0..400).map(|step| (f64::from(step) + 0.5) / 5.0) {
            let likelihood: f64 =
                y.iter().zip(sigma).map(|(y, sigma)| normal(y - mu, tau.hypot(sigma))).product();
            let weight = likelihood * normal(mu, 5.0) / (25.0 + tau * tau);
            sums = [sums[0] + weight * mu, sums[1] + weight * tau, sums[2] + weight];
        }
    }
    [sums[0] / sums[2], sums[1] / sums[2]]
}

#[test]
fn the_eight_schools_are_non_centred_at_any_time_and_from_their_funnel() {
    let mut editor = Editor::start(&[]);
    let model = editor.open_text("model.stan", SCHOOLS);
    assert_eq!(editor.action(&model, "$theta ~", "Non-centre `theta`")["kind"], "refactor.rewrite");

    run(&mut editor, &model);
    let action = editor.action(&model, "$theta ~", "Non-centre `theta`");
    assert_eq!(
        (string(&action["kind"]), string(&action["diagnostics"][0]["code"])),
        ("quickfix", "funnel")
    );
    let rewritten = apply(&mut editor, &model, &action);
    let block = "  vector[8] theta_raw;\n}\ntransformed parameters {\n  vector[8] theta = mu + tau * theta_raw;\n}\n";
    let wanted = SCHOOLS
        .replace("  vector[8] theta;\n}\n", block)
        .replace("theta ~ normal(mu, tau)", "theta_raw ~ std_normal()");
    assert_eq!(rewritten.text, wanted);

    let report = run(&mut editor, &rewritten);
    for (name, exact) in ["mu", "tau"].into_iter().zip(exact_means()) {
        let row = items(&report["summary"]).iter().find(|row| row["name"] == name).unwrap();
        assert!(
            (number(&row["mean"]) - exact).abs() < 4.0 * number(&row["mcse"]),
            "{row}, not {exact}"
        );
    }
}
