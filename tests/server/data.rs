//! A model with its data file.

use serde_json::{Value, json};

use super::client::{Editor, string};
use super::{REGRESSION, REGRESSION_DATA};

fn editor() -> Editor {
    Editor::start(&[("model.stan", REGRESSION), ("model.data.json", REGRESSION_DATA)])
}

#[test]
fn hints_and_hover_gain_the_numbers_and_keep_them_through_a_mistake() {
    let mut editor = editor();
    let mut model = editor.open("model.stan");
    editor.received("workspace/inlayHint/refresh");
    editor.replace(&mut model, "exponential(1)", "exponential(nope)");
    editor.errors_on(&model, &[21]);
    let hints = editor.hints(&model);
    for wanted in [
        "int<lower=0> N«= 3»",
        "matrix[N«=3»",
        "matrix[N, K«=2»",
        "centred(y) ~ normal(X * beta«→ vector[N=3]»",
    ] {
        assert!(hints.contains(&wanted.to_owned()), "{hints:?}");
    }
    let hover = editor.hover(&model, "$X * beta");
    assert!(hover.contains("matrix[N=3, K=2]") && hover.contains("from -0.5 to 2.25"), "{hover}");
}

#[test]
fn a_declaration_gets_only_the_numbers_that_it_does_not_show() {
    let text = "data { int K; }
parameters {
  cov_matrix[K] S;
  array[2] tuple(real, vector[K - 1]) t;
  vector[K] a, b;
}
transformed parameters {
  vector[K] c = S * a;
}
";
    let mut editor = Editor::start(&[("model.stan", text), ("model.data.json", r#"{"K": 3}"#)]);
    let model = editor.open("model.stan");
    editor.received("workspace/inlayHint/refresh");
    let wanted = [
        "data { int K«= 3»",
        "cov_matrix[K«=3»",
        "array[2] tuple(real, vector[K - 1«= 2»",
        "vector[K«=3»",
        "vector[K«=3»",
    ];
    assert_eq!(editor.hints(&model), wanted);
}

#[test]
fn editing_the_data_on_disk_or_in_a_buffer_updates_the_diagnostics() {
    let mut editor = editor();
    let model = editor.open("model.stan");
    editor.received("workspace/inlayHint/refresh");
    editor.folder.write("model.data.json", REGRESSION_DATA.replace("0.1, ", ""));
    let errors = editor.errors_on(&model, &[13]);
    let mut data = editor.open("model.data.json");
    assert_eq!(errors[0]["relatedInformation"][0]["location"]["uri"], data.uri);
    editor.replace(&mut data, "[0.4", "[0.1, 0.4");
    editor.replace(&mut data, "\"K\": 2", "\"K\": 1");
    editor.errors_on(&model, &[12]);
}

#[test]
fn another_data_file_can_be_chosen() {
    let mut editor = editor();
    editor.folder.write("short.json", REGRESSION_DATA.replace("0.1, ", ""));
    let model = editor.open("model.stan");
    for (data, used, errors) in
        [(json!("short.json"), "short.json", &[13][..]), (Value::Null, "model.data.json", &[])]
    {
        let params =
            json!({"command": "stan.setData", "arguments": [{"uri": model.uri, "data": data}]});
        assert!(
            string(&editor.request("workspace/executeCommand", params)["data"]).ends_with(used)
        );
        editor.errors_on(&model, errors);
    }
}

#[test]
fn an_endless_loop_in_transformed_data_does_not_hold_up_typing() {
    let text = "data { int N; }\ntransformed data {\n  while (1) { }\n}\n";
    let mut editor = Editor::start(&[("model.stan", text), ("model.data.json", r#"{"N": 2}"#)]);
    let mut model = editor.open("model.stan");
    editor.errors_on(&model, &[]);
    editor.replace(&mut model, "while (1) { }", "reject(\"N is \", N);");
    assert!(string(&editor.errors_on(&model, &[2])[0]["message"]).contains("N is 2"));
}

#[test]
fn the_skeleton_action_writes_a_data_file_and_never_replaces_one() {
    let mut editor = Editor::start(&[("model.stan", REGRESSION)]);
    let model = editor.open("model.stan");
    let command = editor.action(&model, "$matrix", "data file")["command"].take();
    let reply = editor.request("workspace/executeCommand", command.clone());
    assert_eq!(reply["uri"], editor.uri("model.data.json"));
    assert_eq!(editor.received("window/showDocument")["uri"], reply["uri"]);
    let written: Value =
        serde_json::from_slice(&std::fs::read(editor.folder.path("model.data.json")).unwrap())
            .unwrap();
    assert_eq!(Vec::from_iter(written.as_object().unwrap().keys()), ["N", "K", "X", "y"]);

    assert!(!editor.actions(&model, "$matrix").iter().any(|action| action["command"] == command));
    assert!(editor.refusal("workspace/executeCommand", command).contains("exists"));
}

#[test]
fn a_named_data_file_that_is_absent_is_reported() {
    let settings = "[data]\n\"model.stan\" = \"absent.json\"";
    let mut editor = Editor::start(&[("model.stan", REGRESSION), ("stan-ls.toml", settings)]);
    editor.open("model.stan");
    assert!(string(&editor.received("window/showMessage")["message"]).contains("absent.json"));
}
