//! The prior, assessments and comparisons from the editor.

use serde_json::{Value, json};

use super::client::{Buffer, Editor, items, string};
use crate::support::number;

const EXECUTE: &str = "workspace/executeCommand";
/// Its scale is a tenth of the data's.
const NARROW: &str = "data {\n  vector[12] y;\n}\nparameters {\n  real mu;\n}\nmodel {\n  mu ~ normal(5, 2);\n  y ~ normal(mu, 0.2);\n}\n";
const DATA: &str = r#"{"y": [-2.1, 0.4, 1.9, -0.7, 3.0, -1.2, 0.1, 2.2, -3.1, 0.8, -0.3, -1.0]}"#;

fn start() -> (Editor, Buffer) {
    let mut editor = Editor::start(&[("narrow.data.json", DATA)]);
    let model = editor.open_text("narrow.stan", NARROW);
    (editor, model)
}

fn run(model: &Buffer, mut fields: Value) -> Value {
    for (key, value) in [("chains", 2), ("warmup", 200), ("draws", 500), ("seed", 1)] {
        fields[key] = value.into();
    }
    fields["uri"] = json!(model.uri);
    json!({"command": "stan.runModel", "arguments": [fields]})
}

fn assessment(model: &Buffer) -> Value {
    json!({"command": "stan.awaitAssessment", "arguments": [{"uri": model.uri}]})
}

fn sees_the_likelihood_blamed(editor: &mut Editor, model: &Buffer) {
    let blames = |it: &Value| it["code"] == "poor-predictions" && it["range"]["start"]["line"] == 8;
    editor.diagnostics(model, |found| found.iter().any(blames));
}

#[test]
fn a_fit_is_assessed_after_its_table_and_the_warning_lands_on_the_likelihood() {
    let (mut editor, model) = start();
    let reply = editor.request(EXECUTE, run(&model, json!({"html": true, "assessSeconds": 600})));
    assert!(reply["isAssessing"] == true && !reply.to_string().contains("does not reproduce"));
    let later = editor.request(EXECUTE, assessment(&model));
    assert!(string(&later["table"]).starts_with("The model does not reproduce `y`."), "{later}");
    assert!(string(&later["html"]).contains("does not reproduce"));
    sees_the_likelihood_blamed(&mut editor, &model);
    assert!(editor.hints(&model).iter().any(|hint| hint.contains("mu ≈")));
}

#[test]
fn the_assessment_can_be_turned_off_and_keeps_to_its_budget() {
    let (mut editor, model) = start();
    let reply = editor.request(EXECUTE, run(&model, json!({"assessSeconds": 0})));
    assert_eq!(reply["isAssessing"], false);
    let id = editor.send(EXECUTE, assessment(&model));
    assert!(string(&editor.response(id)["error"]["message"]).contains("No run"));

    let mut long = run(&model, json!({"assessSeconds": 1e-6}));
    long["arguments"][0]["draws"] = 20_000.into();
    assert!(editor.request(EXECUTE, long).get("summary").is_some());
    let later = editor.request(EXECUTE, assessment(&model));
    assert!(string(&later["skipped"]).contains("takes over 0.000001 s"), "{later}");
}

#[test]
fn the_prior_gives_no_hints_and_an_assessment_can_be_asked_for() {
    let (mut editor, model) = start();
    let reply = editor.request(EXECUTE, run(&model, json!({"kind": "prior"})));
    let mu = items(&reply["summary"]).iter().find(|row| row["name"] == "mu").unwrap();
    assert!((number(&mu["mean"]) - 5.0).abs() < 0.3 && reply["isAssessing"] == false, "{mu}");
    assert!(!editor.hints(&model).iter().any(|hint| hint.contains('≈')));

    let reply = editor.request(EXECUTE, run(&model, json!({"kind": "assess"})));
    assert!(string(&reply["table"]).contains("90% of replicates"), "{reply}");
    assert_eq!(items(&reply["loo"]["pareto_k"]).len(), 12);
    sees_the_likelihood_blamed(&mut editor, &model);
}

#[test]
fn unsaved_models_are_compared_on_the_data_of_the_first() {
    let (mut editor, mut model) = start();
    editor.replace(&mut model, "0.2", "1");
    editor.open_text("wide.stan", &NARROW.replace("0.2", "2"));
    let fields = json!({"kind": "compare", "against": ["wide.stan"]});
    let reply = editor.request(EXECUTE, run(&model, fields));
    let ranked = Vec::from_iter(items(&reply["comparison"]).iter().map(|it| string(&it["run"])));
    assert_eq!(ranked, ["wide.stan", "narrow.stan"], "{reply}");
    assert!(string(&reply["table"]).contains("elpd_diff"));

    let id = editor.send(EXECUTE, run(&model, json!({"kind": "compare"})));
    assert!(string(&editor.response(id)["error"]["message"]).contains("`against` lists"));
}

#[test]
fn a_mode_and_an_approximation_are_not_shown_as_the_posterior() {
    let (mut editor, model) = start();
    let wanted = 5.0 / 4.0 / (1.0 / 4.0 + 12.0 / 0.04);
    let reply = editor.request(EXECUTE, run(&model, json!({"kind": "optimize", "jacobian": true})));
    assert!((number(&reply["values"]["mu"]) - wanted).abs() < 1e-6, "{reply}");
    assert!(string(&reply["table"]).contains("With the Jacobian"));

    let fields = json!({"kind": "approximate", "method": "laplace", "html": true});
    let reply = editor.request(EXECUTE, run(&model, fields));
    assert!((number(&reply["summary"][0]["mean"]) - wanted).abs() < 0.01, "{reply}");
    assert!(string(&reply["table"]).contains("Pareto k") && reply["isAssessing"] == false);
    assert!(string(&reply["html"]).contains("Laplace approximation"));
    assert!(!editor.hints(&model).iter().any(|hint| hint.contains('≈')));
}
