//! A BUGS model in an editor.

use serde_json::json;

use super::client::{Editor, items, string};

const COIN: &str = "model {\n  heads ~ dbin(p.heads, N)\n  p.heads ~ dbeta(1, 1)\n}\n";

fn editor() -> Editor {
    Editor::start(&[("coin.bug", COIN), ("coin.data.R", "list(N = 10, heads = 2)")])
}

fn mean(table: &str, name: &str) -> f64 {
    let row = table.lines().find_map(|line| line.strip_prefix(name)).unwrap();
    row.split_whitespace().next().unwrap().parse().unwrap()
}

#[test]
fn mistakes_are_marked_with_and_without_the_data() {
    let mut editor = editor();
    let mut model = editor.open("coin.bug");
    editor.replace(&mut model, "dbin", "dbni");
    editor.errors_on(&model, &[1]);
    editor.replace(&mut model, "dbni", "dbin");
    editor.errors_on(&model, &[]);
    editor.replace(&mut model, "dbeta(1,", "dbeta(N[2],");
    editor.errors_on(&model, &[2]);
}

#[test]
fn it_is_not_taken_for_stan() {
    let mut editor = editor();
    let model = editor.open("coin.bug");
    let mut formatting = model.id();
    formatting["options"] = json!({"tabSize": 2, "insertSpaces": true});
    assert!(editor.request("textDocument/formatting", formatting).is_null());
    assert!(editor.request("textDocument/completion", model.at("$dbeta")).is_null());
    let graph = json!({"command": "stan.showGraph", "arguments": [{"uri": model.uri}]});
    assert!(editor.refusal("workspace/executeCommand", graph).contains("Convert"));
}

#[test]
fn the_model_and_its_conversion_give_the_beta_posterior() {
    let mut editor = editor();
    let model = editor.open("coin.bug");
    let lenses = editor.request("textDocument/codeLens", model.id());
    let [run, convert] = items(&lenses) else { panic!("{lenses}") };
    assert_eq!(model.slice(&run["range"]), "model");
    let reply = editor.request("workspace/executeCommand", run["command"].clone());
    assert!((mean(string(&reply["table"]), "p.heads") - 0.25).abs() < 0.02);

    editor.request("workspace/executeCommand", convert["command"].clone());
    let converted = editor.open("coin_converted.stan");
    let reply = editor.execute("stan.runModel", &converted, json!({"seed": 1}));
    assert!((mean(string(&reply["table"]), "p_heads") - 0.25).abs() < 0.02);
    let again = editor.refusal("workspace/executeCommand", convert["command"].clone());
    assert!(again.contains("left alone"), "{again}");
}
