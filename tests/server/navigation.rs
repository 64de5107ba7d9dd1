//! Definitions, references and renaming.

use serde_json::{Value, json};

use super::client::{Buffer, Editor, items};

const SHARED: &str = "real twice(real x) {\n  return 2 * x;\n}\n";
const CALLER: &str =
    "functions {\n#include shared.stanfunctions\n}\nmodel {\n  target += twice(1);\n}\n";

fn rename_params(buffer: &Buffer, marked: &str, name: &str) -> Value {
    let mut params = buffer.at(marked);
    params["newName"] = name.into();
    params
}

#[test]
fn names_are_followed_through_includes_into_every_program_that_shares_them() {
    let files = [("a.stan", CALLER), ("b.stan", CALLER), ("shared.stanfunctions", SHARED)];
    let mut editor = Editor::start(&files);
    let model = editor.open("a.stan");
    let shared = editor.uri("shared.stanfunctions");
    let definition = editor.request("textDocument/definition", model.at("tw$ice"));
    assert_eq!(
        (&definition["uri"], &definition["range"]["start"]),
        (&json!(shared), &json!({"line": 0, "character": 5}))
    );
    let link = &editor.request("textDocument/documentLink", model.id())[0];
    assert_eq!(
        (model.slice(&link["range"]), &link["target"]),
        ("shared.stanfunctions", &json!(shared))
    );

    let mut params = model.at("tw$ice");
    params["context"] = json!({"includeDeclaration": false});
    let references = editor.request("textDocument/references", params);
    assert_eq!(
        Value::from_iter(items(&references).iter().map(|each| each["uri"].clone())),
        json!([model.uri, editor.uri("b.stan")])
    );

    editor.folder.write("new.stan", CALLER);
    let changes = editor.request("textDocument/rename", rename_params(&model, "tw$ice", "doubled"));
    for (name, text) in files.into_iter().chain([("new.stan", CALLER)]) {
        let buffer = editor.open(name);
        assert_eq!(
            buffer.edited(&changes["changes"][&buffer.uri]),
            text.replace("twice", "doubled")
        );
    }
}

#[test]
fn highlights_keep_to_one_scope_and_mark_assignments() {
    let mut editor = Editor::start(&[]);
    let model =
        editor.open_text("model.stan", "model {\n{ real x;\nx = 1;\nprint(x); }\n{ real x; }\n}");
    let found = editor.request("textDocument/documentHighlight", model.at("(x$)"));
    let mut found = Vec::from_iter(
        items(&found)
            .iter()
            .map(|each| (each["range"]["start"]["line"].to_string(), each["kind"] == 3)),
    );
    found.sort();
    assert_eq!(found, [("1".into(), true), ("2".into(), true), ("3".into(), false)]);
}

const FAMILY: &str = "functions {
  real skew_lpdf(real y, real s) { return y * s; }
  real skew_lccdf(real y, real s) { return -y; }
  real helper(real inner) { return inner; }
}
parameters { real mu; }
model {
  mu ~ skew(1) T[0, ];
  target += skew_lupdf(mu | 2);
  for (n in 1 : 2) { real step = n; }
  { real other; }
}";

#[test]
fn a_distribution_is_renamed_with_its_family_and_keeps_its_suffixes() {
    let mut editor = Editor::start(&[]);
    let model = editor.open_text("model.stan", FAMILY);
    assert_eq!(
        model.slice(&editor.request("textDocument/prepareRename", model.at("skew_l$updf"))),
        "skew"
    );
    for (place, old, name, new) in [
        ("~ $skew", "skew", "lean", "lean"),
        ("$skew_lpdf", "skew", "lean_lpdf", "lean"),
        ("$step", "step", "other", "other"),
    ] {
        let edit = editor.request("textDocument/rename", rename_params(&model, place, name));
        assert_eq!(model.edited(&edit["changes"][&model.uri]), FAMILY.replace(old, new));
    }
}

#[test]
fn a_name_may_be_taken_again_only_outside_its_scope() {
    let mut editor = Editor::start(&[]);
    let text = "model { { real n; } { real a; } for (n in 1:2) { } real b; { real n; } }";
    let model = editor.open_text("model.stan", text);
    let edit = editor.request("textDocument/rename", rename_params(&model, "$a;", "n"));
    assert_eq!(model.edited(&edit["changes"][&model.uri]), text.replace(" a;", " n;"));
    let message = editor.refusal("textDocument/rename", rename_params(&model, "$b;", "n"));
    assert!(message.contains("already a variable"), "{message}");
}

#[test]
fn a_rename_that_would_break_the_program_is_refused() {
    let mut editor = Editor::start(&[]);
    let model = editor.open_text("model.stan", FAMILY);
    for (place, name, reason) in [
        ("$mu", "step", "already a variable"),
        ("$step", "n", "already a variable"),
        ("real $s)", "y", "already a variable"),
        ("$mu", "helper", "already a function"),
        ("$mu", "target", "reserves"),
        ("$mu", "a b", "starts with a letter"),
        ("~ $skew", "normal", "already a function or a distribution"),
        ("$helper", "helper_rng", "would change"),
        ("$model", "x", "no declared name"),
    ] {
        let message = editor.refusal("textDocument/rename", rename_params(&model, place, name));
        assert!(message.contains(reason), "{name}: {message}");
    }
}
