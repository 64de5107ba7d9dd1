//! Which data a model uses, and what the client is told of that.

use serde_json::{Value, json};

use super::client::{Buffer, Editor, string};
use crate::support::Folder;

const MODEL: &str = "#include inputs.stan\nmodel {}\n";
const FILES: [(&str, &str); 5] = [
    ("a.stan", MODEL),
    ("b.stan", MODEL),
    ("inputs.stan", "data { int N; }"),
    ("one.json", r#"{"N": 1}"#),
    ("two.json", r#"{"N": 2}"#),
];

/// Waits until a document is said to go with a model and these files.
fn is_told(editor: &mut Editor, document: &Buffer, model: &str, files: &[&str]) -> Value {
    let files = json!(Vec::from_iter(files.iter().map(|file| editor.folder.path(file))));
    let model = editor.uri(model);
    editor.message(|message| {
        let told = &message["params"];
        told["uri"] == document.uri && told["model"] == model && told["files"] == files
    })["params"]
        .take()
}

fn rename(editor: &mut Editor, old: &str, new: &str) {
    std::fs::rename(editor.folder.path(old), editor.folder.path(new)).unwrap();
    let files = json!({"files": [{"oldUri": editor.uri(old), "newUri": editor.uri(new)}]});
    editor.notify("workspace/didRenameFiles", files);
}

#[test]
fn the_client_is_told_when_a_file_appears_and_when_the_settings_change() {
    let mut editor = Editor::start(&FILES);
    let model = editor.open("a.stan");
    is_told(&mut editor, &model, "a.stan", &[]);
    editor.folder.write("a.data.json", r#"{"N": 3}"#);
    is_told(&mut editor, &model, "a.stan", &["a.data.json"]);
    for file in ["one.json", "absent.json"] {
        editor.folder.write("stan-ls.toml", format!("[data]\n'a.stan' = '{file}'"));
        assert_eq!(is_told(&mut editor, &model, "a.stan", &[file])["isChosen"], false);
        let settings = editor.open("stan-ls.toml");
        editor.notify("textDocument/didClose", settings.id());
        editor.hover(&model, "$model");
    }
}

#[test]
fn a_shared_include_goes_with_the_program_used_last_and_its_choice_is_that_programs() {
    let mut editor = Editor::start(&FILES);
    let (a, b) = (editor.open("a.stan"), editor.open("b.stan"));
    editor.notify("textDocument/didClose", b.id());
    let inputs = editor.open("inputs.stan");
    is_told(&mut editor, &inputs, "b.stan", &[]);
    editor.execute("stan.setData", &inputs, json!({"data": "two.json"}));
    let files = [editor.folder.path("two.json")];
    assert_eq!(editor.received("stan/dataChosen"), json!({"uri": b.uri, "files": files}));
    assert_eq!(is_told(&mut editor, &inputs, "b.stan", &["two.json"])["isChosen"], true);

    editor.execute("stan.setData", &a, json!({"data": "one.json"}));
    is_told(&mut editor, &inputs, "a.stan", &["one.json"]);
}

#[test]
fn a_stored_choice_is_restored_and_follows_renamed_files_and_folders() {
    let files = [("old/a.stan", "data { int N; }"), ("old/one.json", r#"{"N": 1}"#)];
    let mut editor = Editor::launch(Folder::with(&files), &["--stdio"]);
    let stored = json!({editor.uri("old/a.stan"): editor.uri("old/one.json")});
    editor
        .initialize(json!({"initializationOptions": {"showsResults": true, "chosenData": stored}}));
    let model = editor.open("old/a.stan");
    is_told(&mut editor, &model, "old/a.stan", &["old/one.json"]);
    rename(&mut editor, "old/one.json", "old/first.json");
    is_told(&mut editor, &model, "old/a.stan", &["old/first.json"]);
    editor.notify("textDocument/didClose", model.id());
    rename(&mut editor, "old/a.stan", "old/c.stan");
    rename(&mut editor, "old", "new");
    let moved = editor.open("new/c.stan");
    is_told(&mut editor, &moved, "new/c.stan", &["new/first.json"]);
    editor.message(|message| message["params"] == json!({"uri": model.uri, "files": null}));
}

#[test]
fn a_rename_outside_the_editor_is_reported() {
    let mut editor = Editor::launch(Folder::with(&FILES), &["--stdio"]);
    let stored = json!({editor.uri("former.stan"): "one.json", editor.uri("a.stan"): "gone.json"});
    editor.initialize(json!({"initializationOptions": {"chosenData": stored}}));
    for (name, words) in [("a.stan", "gone.json"), ("b.stan", "former.stan is gone")] {
        editor.open(name);
        let shown = editor.received("window/showMessage");
        assert!(string(&shown["message"]).contains(words), "{shown}");
    }
}

#[test]
fn an_open_r_dump_is_data_and_its_unsaved_text_counts() {
    let mut editor = Editor::start(&[("n.Rdump", "N <- 1\n")]);
    let model = editor.open_text("model.stan", "data { int<lower=0> N; }");
    editor.execute("stan.setData", &model, json!({"data": "n.Rdump"}));
    let mut dump = editor.open("n.Rdump");
    editor.replace(&mut dump, "1", "-1");
    editor.errors_on(&model, &[0]);
    assert_eq!(editor.request("textDocument/documentSymbol", dump.id()), Value::Null);
}
