//! Diagnostics while typing, across includes, and their fixes.

use serde_json::json;

use super::client::{Editor, items, string};

const USES_INPUTS: &str = "#include inputs.stan\nmodel {\n  target += size;\n}\n";

#[test]
fn errors_are_marked_in_the_clients_columns_and_cleared_when_mended() {
    let mut editor = Editor::start(&[]);
    let text = "transformed data {\n  print(\"é😀\", nope);\n  int n = 1.5;\n}\n";
    let mut model = editor.open_text("model.stan", text);
    let errors = editor.errors_on(&model, &[1, 2]);
    assert_eq!(model.slice(&errors[0]["range"]), "nope");
    editor.replace(&mut model, "nope", "2");
    editor.errors_on(&model, &[2]);
}

#[test]
fn a_fragment_is_checked_as_part_of_a_program_that_is_not_open() {
    let program = "parameters { real mu; }\nmodel {\n#include parts/prior.stan\n}\n";
    let fragment = "mu ~ normal(0, 1);\nmu ~ normal(0, scale);\n";
    let mut editor = Editor::start(&[("model.stan", program), ("parts/prior.stan", fragment)]);
    let prior = editor.open("parts/prior.stan");
    editor.errors_on(&prior, &[1]);
    assert!(editor.hover(&prior, "$mu").contains("parameters"));
}

#[test]
fn an_error_in_an_included_file_shows_there_and_on_the_directive() {
    let inputs = "data {\n  real size;\n  vector[nope] x;\n}\n";
    let mut editor = Editor::start(&[("model.stan", USES_INPUTS), ("inputs.stan", inputs)]);
    let model = editor.open("model.stan");
    let errors = editor.errors_on(&model, &[0]);
    assert_eq!(model.slice(&errors[0]["range"]), "inputs.stan");
    let uri = editor.uri("inputs.stan");
    let published = editor.message(|message| message["params"]["uri"] == uri);
    assert_eq!(published["params"]["diagnostics"][0]["range"]["start"]["line"], 2);

    editor.notify("textDocument/didClose", model.id());
    editor.message(|message| message["params"] == json!({"uri": uri, "diagnostics": []}));
}

#[test]
fn includes_and_settings_are_followed_on_disk_and_in_buffers() {
    let mut editor =
        Editor::start(&[("model.stan", USES_INPUTS), ("lib/inputs.stan", "data { real size; }")]);
    let model = editor.open("model.stan");
    editor.errors_on(&model, &[0]);
    editor.folder.write("stan-ls.toml", "include-paths = [\"lib\"]");
    editor.errors_on(&model, &[]);
    editor.folder.write("lib/inputs.stan", "data { real other; }");
    editor.errors_on(&model, &[2]);

    let mut inputs = editor.open("lib/inputs.stan");
    editor.replace(&mut inputs, "other", "size");
    editor.errors_on(&model, &[]);
    editor.notify("textDocument/didClose", inputs.id());
    editor.errors_on(&model, &[2]);
}

#[test]
fn include_paths_can_come_from_the_editor() {
    let files = [("model.stan", USES_INPUTS), ("lib/inputs.stan", "data { real size; }")];
    let mut editor = Editor::with_options(&files, json!({"includePaths": ["lib"]}));
    let model = editor.open("model.stan");
    editor.errors_on(&model, &[]);
}

#[test]
fn removed_syntax_is_fixed_one_place_at_a_time_or_all_at_once() {
    let mut editor = Editor::start(&[]);
    let model =
        editor.open_text("model.stan", "transformed data {\n  real x[2];\n  x[1] <- 1;\n}\n");
    let one = editor.action(&model, "<$-", "Assign with");
    assert_eq!((string(&one["kind"]), items(&one["diagnostics"]).len()), ("quickfix", 1));
    assert_eq!(model.edited(&one["edit"]["changes"][&model.uri]), model.text.replace("<-", "="));

    let all = editor.action(&model, "$transformed", "all safe fixes");
    let fixed = "transformed data {\n  array[2] real x;\n  x[1] = 1;\n}\n";
    assert_eq!(model.edited(&all["edit"]["changes"][&model.uri]), fixed);
}
