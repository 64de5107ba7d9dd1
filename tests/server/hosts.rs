//! Programs inside documents, scripts and notebooks.

use serde_json::{Value, json};

use super::client::{Buffer, Editor, items, string};
use crate::support::number;

const POST: &str = "# Coins
```{stan output.var='fair'}
parameters { real<lower=0, upper=1> p; }
model { p ~ beta(20, 20); }
```

> ```{stan}
> #| label: tossed
> data { int heads; }
> parameters { real<lower=0, upper=1> p; }
> model { /* é😀 */ heads ~ binomial(10, q); }
> ```
";
const SCRIPT: &str = "p <- 1\ncode <- \"\n  parameters { vector[2] p; }\n  model {\n    \
    real b;\n    print(\\\"é\\\"); b <- p[1];\n    b ~ normal(sum(p), 1);\n  }\n\"\n";

fn command(name: &str, argument: Value) -> Value {
    json!({"command": name, "arguments": [argument]})
}

fn edited(buffer: &Buffer, edit: &Value) -> String {
    assert_eq!(edit["changes"].as_object().unwrap().len(), 1, "{edit}");
    buffer.edited(&edit["changes"][&buffer.uri])
}

#[test]
fn diagnostics_follow_their_chunks_through_edits_of_the_document() {
    let mut editor = Editor::start(&[("post.qmd", POST)]);
    let mut post = editor.open("post.qmd");
    let errors = editor.errors_on(&post, &[10]);
    assert_eq!(post.slice(&errors[0]["range"]), "q");
    let programs = editor.received("stan/programs");
    assert_eq!(programs["programs"][1]["model"], editor.uri("post.qmd%23tossed"));
    assert_eq!(post.slice(&programs["programs"][0]["range"]).lines().count(), 2);
    editor.replace(&mut post, "# Coins", "# Coins\n\nSome prose.");
    editor.errors_on(&post, &[12]);
    editor.replace(&mut post, "20, 20", "20, z");
    editor.errors_on(&post, &[5, 12]);
    editor.replace(&mut post, "> ```{stan}", "> ```{text}");
    editor.errors_on(&post, &[5]);
    editor.notify("textDocument/didClose", post.id());
    editor.message(|sent| {
        sent["params"]["uri"] == post.uri && sent["params"]["diagnostics"] == json!([])
    });
}

#[test]
fn requests_are_answered_inside_a_program_and_nowhere_else() {
    let mut editor = Editor::start(&[("fit.R", SCRIPT)]);
    let script = editor.open("fit.R");
    assert!(editor.hover(&script, "sum($p)").contains("vector[2] p"));
    for method in ["hover", "completion", "prepareRename", "definition"] {
        assert_eq!(
            editor.request(&format!("textDocument/{method}"), script.at("$p <- 1")),
            Value::Null
        );
    }
    let definition = editor.request("textDocument/definition", script.at("<- $p[1]"));
    assert_eq!(definition["uri"], script.uri);
    assert_eq!(definition["range"]["start"], script.position("] $p;"));
    let list = editor.request("textDocument/completion", script.at("~ norm$al"));
    let normal = items(&list["items"]).iter().find(|item| item["label"] == "normal").unwrap();
    assert_eq!(normal["textEdit"]["range"]["start"], script.position("~ $normal"));
    let folds = editor.request("textDocument/foldingRange", script.id());
    assert_eq!(folds, json!([{"startLine": 3, "endLine": 6}]));

    let tokens = editor.request("textDocument/semanticTokens/full", script.id());
    let (mut line, mut column, mut coloured) = (0, 0, Vec::new());
    for token in items(&tokens["data"]).chunks(5) {
        let [down, along, length] = [0, 1, 2].map(|field| token[field].as_u64().unwrap());
        (line, column) = (line + down, along + if down == 0 { column } else { 0 });
        let at = |character| json!({"line": line, "character": character});
        coloured.push(script.slice(&json!({"start": at(column), "end": at(column + length)})));
    }
    assert_eq!(coloured[..8], ["parameters", "{", "vector", "[", "2", "]", "p", ";"]);
    assert!(coloured.contains(&"\\\"é\\\""), "{coloured:?}");
}

#[test]
fn renaming_fixing_and_formatting_edit_only_the_program() {
    let mut editor = Editor::start(&[("fit.R", SCRIPT)]);
    let script = editor.open("fit.R");
    let mut rename = script.at("sum($p)");
    rename["newName"] = "slope".into();
    let renamed =
        SCRIPT.replace("] p;", "] slope;").replace("p[1]", "slope[1]").replace("(p)", "(slope)");
    assert_eq!(edited(&script, &editor.request("textDocument/rename", rename)), renamed);
    let fix = &editor.actions(&script, "b $<-")[0];
    assert_eq!(edited(&script, &fix["edit"]), SCRIPT.replace("b <-", "b ="));
    let mut format = script.id();
    format["options"] = json!({"tabSize": 2, "insertSpaces": true});
    let formatted =
        SCRIPT.replace("{ vector[2] p; }", "{\n    vector[2] p;\n  }").replace("; b", ";\n    b");
    assert_eq!(script.edited(&editor.request("textDocument/formatting", format)), formatted);
}

#[test]
fn a_rename_in_a_fragment_reaches_each_chunk_that_includes_it() {
    let chunk = "  ```{stan}\n  parameters {\n  #include a.stan\n  }\n  model { mu ~ std_normal(); }\n  ```\n";
    let mut editor = Editor::start(&[("post.Rmd", &chunk.repeat(2)), ("a.stan", "real mu;\n")]);
    let (post, fragment) = (editor.open("post.Rmd"), editor.open("a.stan"));
    let mut rename = fragment.at("$mu");
    rename["newName"] = "centre".into();
    let edit = editor.request("textDocument/rename", rename);
    assert_eq!(post.edited(&edit["changes"][&post.uri]), post.text.replace("mu", "centre"));
}

#[test]
fn each_chunk_runs_unsaved_with_the_data_chosen_for_it() {
    let mut editor = Editor::start(&[("post.qmd", ""), ("tosses.json", r#"{"heads": 8}"#)]);
    let mut post = editor.open_text("post.qmd", POST);
    let run = |argument| command("stan.runModel", argument);
    let refusal = editor.refusal("workspace/executeCommand", run(json!({"uri": post.uri})));
    assert!(refusal.contains("several"), "{refusal}");
    let at_cursor = json!({"uri": post.uri, "position": post.position("$binomial")});
    let failed = editor.request("workspace/executeCommand", run(at_cursor.clone()));
    assert!(string(&failed["table"]).contains("post.qmd:11:"), "{failed}");

    editor.replace(&mut post, "10, q", "10, p");
    let mut choice = at_cursor;
    choice["data"] = "tosses.json".into();
    editor.request("workspace/executeCommand", command("stan.setData", choice));
    let lenses = editor.request("textDocument/codeLens", post.id());
    for (lens, (line, mean)) in items(&lenses).iter().zip([(3, 0.5), (10, 0.75)]) {
        assert_eq!(lens["range"]["start"]["line"], line);
        let mut argument = lens["command"]["arguments"][0].clone();
        argument["seed"] = 1.into();
        let reply = editor.request("workspace/executeCommand", run(argument));
        let row = items(&reply["summary"]).iter().find(|row| row["name"] == "p").unwrap();
        assert!((number(&row["mean"]) - mean).abs() < 0.02, "{row}");
    }
    // Prose is no reason to lose the results.
    editor.replace(&mut post, "# Coins", "# Coins\n");
    let hints = editor.hints(&post);
    assert!(
        hints.iter().any(|hint| hint.starts_with("> parameters") && hint.contains("0.7")),
        "{hints:?}"
    );

    std::fs::rename(editor.folder.path("post.qmd"), editor.folder.path("new.qmd")).unwrap();
    let renames = json!({"files": [{"oldUri": post.uri, "newUri": editor.uri("new.qmd")}]});
    editor.notify("workspace/didRenameFiles", renames);
    let key = editor.uri("new.qmd%23tossed");
    editor.message(|sent| sent["method"] == "stan/dataChosen" && sent["params"]["uri"] == key);
}

#[test]
fn cells_of_one_notebook_keep_their_programs_apart() {
    let mut editor = Editor::start(&[]);
    let notebook = editor.uri("fit.ipynb").replace("file://", "vscode-notebook-cell:");
    for (cell, name) in [("a", "code"), ("b", "code-2")] {
        let (uri, text) = (
            format!("{notebook}#{cell}"),
            format!("code = 'parameters {{}} model {{ target += {cell}; }}'"),
        );
        let item = json!({"uri": uri, "languageId": "python", "version": 1, "text": text});
        editor.notify("textDocument/didOpen", json!({"textDocument": item}));
        let model = editor.uri(&format!("fit.ipynb%23{name}"));
        assert_eq!(editor.received("stan/programs")["programs"][0]["model"], model);
        let published = editor.message(|sent| {
            sent["params"]["uri"] == uri && sent["params"]["diagnostics"].is_array()
        });
        assert!(
            string(&published["params"]["diagnostics"][0]["message"])
                .contains(&format!("`{cell}`"))
        );
    }
}

#[test]
fn a_refactoring_edits_only_its_program_and_keeps_the_margin() {
    let before = "data {\n  vector[3] y;\n}\nparameters {\n  real a;\n}\nmodel {\n  for (n in 1:3) y[n] ~ normal(a, 1);\n}\n";
    let vectorised = before.replace("for (n in 1:3) y[n]", "y");
    let predicting = format!(
        "{before}generated quantities {{\n  vector[3] log_lik;\n  vector[3] y_rep;\n  for (n in 1 : 3) {{\n    \
         log_lik[n] = normal_lpdf(y[n] | a, 1);\n    y_rep[n] = normal_rng(a, 1);\n  }}\n}}\n"
    );
    for (name, opening, margin, closing) in [
        ("model.stan", "", "", ""),
        ("post.qmd", "# é\n\n> ```{stan}\n", "> ", "> ```\n"),
        ("fit.R", "code <- \"\n", "    ", "\"\n"),
    ] {
        let hosted = |program: &str| {
            let lines: String = program.lines().map(|line| format!("{margin}{line}\n")).collect();
            format!("{opening}{lines}{closing}")
        };
        let mut editor = Editor::start(&[(name, &hosted(before))]);
        let host = editor.open(name);
        for (title, after) in [("Vectorise", &vectorised), ("Write `log_lik`", &predicting)] {
            let action = editor.action(&host, "$y[n] ~", title);
            assert_eq!(action["kind"], "refactor.rewrite");
            assert_eq!(edited(&host, &action["edit"]), hosted(after));
        }
        let mut params = host.id();
        params["range"] =
            json!({"start": host.position("$y[n] ~"), "end": host.position("y[n]$ ~")});
        params["context"] = json!({"diagnostics": [], "only": ["refactor.extract"]});
        let actions = editor.request("textDocument/codeAction", params);
        let named = "{\n    real value = y[n];\n    value ~ normal(a, 1);\n  }";
        assert_eq!(items(&actions).len(), 2);
        assert_eq!(
            edited(&host, &actions[0]["edit"]),
            hosted(&before.replace("y[n] ~ normal(a, 1);", named))
        );
    }
}
