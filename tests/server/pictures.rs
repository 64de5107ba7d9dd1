//! The graph and the report in the editor.

use serde_json::{Value, json};

use super::REGRESSION;
use super::client::{Editor, string};

const EXECUTE: &str = "workspace/executeCommand";

fn command(name: &str, argument: Value) -> Value {
    json!({"command": name, "arguments": [argument]})
}

#[test]
fn the_graph_is_that_of_the_buffer() {
    let mut editor = Editor::start(&[]);
    let mut model = editor.open_text("model.stan", REGRESSION);
    editor.replace(&mut model, "exponential(1)", "exponential(7)");
    let uri = model.uri.clone();
    let graph = |format| command("stan.showGraph", json!({"uri": uri, "format": format}));
    let reply = editor.request(EXECUTE, graph("dot"));
    assert_eq!(reply["format"], "dot");
    assert!(string(&reply["graph"]).contains(r"sigma\n~ exponential(7)"));
    assert!(editor.refusal(EXECUTE, graph("png")).contains("svg, dot or mermaid"));
    editor.replace(&mut model, "exponential(7)", "exponential(typo)");
    assert!(editor.refusal(EXECUTE, graph("svg")).contains("`typo`"));
}

#[test]
fn a_plain_client_gets_the_graph_as_a_file_from_a_code_action() {
    let mut editor = Editor::with_options(&[], json!({}));
    let model = editor.open_text("model.stan", REGRESSION);
    let command = editor.action(&model, "$model", "Show the model's graph")["command"].take();
    assert!(string(&editor.request(EXECUTE, command)["graph"]).starts_with("<svg"));
    assert!(string(&editor.received("window/showDocument")["uri"]).ends_with("/model.svg"));
}

#[test]
fn a_run_gives_its_report_only_where_it_is_asked_for() {
    let mut editor = Editor::start(&[]);
    let model =
        editor.open_text("model.stan", "parameters { real mu; } model { mu ~ normal(0, 1); }");
    let mut argument = json!({"uri": model.uri, "chains": 1, "warmup": 50, "draws": 50});
    assert_eq!(
        editor.request(EXECUTE, command("stan.runModel", argument.clone())).get("html"),
        None
    );
    (argument["html"], argument["report"]) = (true.into(), "fit.html".into());
    let reply = editor.request(EXECUTE, command("stan.runModel", argument));
    assert!(string(&reply["html"]).contains("~ normal(0, 1)"));
    let saved = std::fs::read_to_string(editor.folder.path("fit.html")).unwrap();
    assert!(saved.contains("~ normal(0, 1)"));
}
