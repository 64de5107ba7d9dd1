//! What the editor says where it will not do something, and where it offers to fix everything.

use serde_json::{Value, json};

use super::client::{Editor, items, string};

#[test]
fn a_refused_marginalisation_has_an_action_that_gives_its_reason_and_file() {
    let program = "parameters { array[40] int<lower=0, upper=1> z; }\nmodel {\n#include z.stan\n}";
    let mut editor = Editor::start(&[("z.stan", "\n1 ~ normal(max(z), 1);")]);
    let model = editor.open_text("model.stan", program);
    let mut action = editor.action(&model, "$z;", "Explain why");
    assert_eq!((&action["kind"], &action["disabled"]), (&json!("quickfix"), &Value::Null));
    editor.request("workspace/executeCommand", action["command"].take());
    let shown = editor.received("window/showMessage");
    assert!(string(&shown["message"]).starts_with("model.stan:2: part of `model`"), "{shown}");
}

#[test]
fn a_refused_format_names_the_file_and_the_line() {
    let mut editor = Editor::start(&[]);
    let mut params = editor.open_text("model.stan", "model {\n  real x = ;\n}").id();
    params["options"] = json!({"tabSize": 2, "insertSpaces": true});
    assert_eq!(editor.request("textDocument/formatting", params), Value::Null);
    let shown = editor.received("window/showMessage");
    let start = "model.stan was not formatted, because of line 2: ";
    assert!(string(&shown["message"]).starts_with(start), "{shown}");
}

#[test]
fn a_refused_rename_names_the_other_program() {
    for (rest, reason) in [
        ("model { real y; }", "In other.stan: There is already a variable called `y`"),
        ("model { real }", "syntax error at other.stan:2"),
    ] {
        let other = format!("#include inputs.stan\n{rest}");
        let files = [("other.stan", &*other), ("inputs.stan", "data { real x; }")];
        let mut editor = Editor::start(&files);
        let model = editor.open_text("model.stan", "#include inputs.stan\nmodel { print(x); }");
        let mut params = model.at("$x)");
        params["newName"] = "y".into();
        let refusal = editor.refusal("textDocument/rename", params);
        assert!(refusal.contains(reason), "{refusal}");
    }
}

#[test]
fn fix_all_is_among_the_quick_fixes_and_still_runs_on_saving() {
    let mut editor = Editor::start(&[]);
    let model = editor.open_text("model.stan", "model {\n  real x[2];\n  x[1] <- 1;\n}\n");
    let (mut params, place) = (model.id(), model.position("<$-"));
    params["range"] = json!({"start": place, "end": place});
    for (only, kind) in [
        (Value::Null, "quickfix"),
        (json!(["quickfix"]), "quickfix"),
        (json!(["source.fixAll"]), "source.fixAll.stan"),
    ] {
        params["context"] = json!({"diagnostics": [], "only": only});
        let actions = editor.request("textDocument/codeAction", params.clone());
        let all = items(&actions).iter().filter(|action| action["title"] == "Apply all safe fixes");
        assert_eq!(Vec::from_iter(all.map(|action| &action["kind"])), [kind]);
    }
}
