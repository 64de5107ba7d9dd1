//! Running a model from the editor.

use serde_json::{Value, json};

use super::client::{Buffer, Editor, items, string};
use crate::support::{number, repository};

const EXECUTE: &str = "workspace/executeCommand";
const NORMAL: &str = "transformed data {\n  print(\"<b>ready\");\n}\nparameters {\n  real mu;\n}\nmodel {\n  mu ~ normal(10, 2);\n}\n";
const ENDLESS: &str = "transformed data {\n  print(\"started\");\n  while (1) { }\n}\nmodel { }\n";

fn run(model: &Buffer) -> Value {
    let argument = json!({"uri": model.uri, "chains": 2, "warmup": 200, "draws": 500, "seed": 1});
    json!({"command": "stan.runModel", "arguments": [argument]})
}

#[test]
fn the_occupancy_example_has_hover_and_hints_and_its_code_action_gives_the_table() {
    let read = |name| std::fs::read_to_string(repository("examples").join(name)).unwrap();
    let (text, data) = (read("occupancy.stan"), read("occupancy.data.json"));
    let mut editor = Editor::start(&[("occupancy.stan", &text), ("occupancy.data.json", &data)]);
    let model = editor.open("occupancy.stan");
    editor.errors_on(&model, &[]);
    editor.received("workspace/inlayHint/refresh");
    let sites = serde_json::from_str::<Value>(&data).unwrap()["sites"].take();
    assert!(editor.hover(&model, "$p ~").contains("real<lower=0, upper=1> p"));
    let hint = format!("vector[sites«={sites}»");
    assert!(editor.hints(&model).contains(&hint), "{:?}", editor.hints(&model));

    let command = editor.action(&model, "$model", "Run model")["command"].take();
    let reply = editor.request(EXECUTE, command);
    let has_row = |name| {
        string(&reply["table"]).lines().any(|line| line.split_whitespace().next() == Some(name))
    };
    assert!(["beta[1]", "p", "mean_occupancy"].into_iter().all(has_row), "{}", reply["table"]);
    assert!(editor.hover(&model, "$p ~").contains("90% interval"));
}

#[test]
fn an_unsaved_buffer_runs_and_its_estimates_show() {
    let mut editor = Editor::start(&[]);
    let model = editor.open_text("model.stan", NORMAL);
    let mut params = run(&model);
    params["arguments"][0]["outputDir"] = "draws".into();
    params["workDoneToken"] = "mine".into();
    let reply = editor.request(EXECUTE, params);
    let row = items(&reply["summary"]).iter().find(|row| row["name"] == "mu").unwrap();
    assert!(
        (number(&row["mean"]) - 10.0).abs() < 0.5 && (number(&row["sd"]) - 2.0).abs() < 0.4,
        "{row}"
    );
    assert_eq!(editor.received("stan/print"), json!({"uri": model.uri, "text": "<b>ready\n"}));
    assert!(
        ["draws/model_1.csv", "draws/model_2.csv"]
            .iter()
            .all(|name| editor.folder.path(name).exists())
    );
    for kind in ["begin", "end"] {
        editor.message(|message| {
            message["params"]["token"] == "mine" && message["params"]["value"]["kind"] == kind
        });
    }

    let [mean, low, high] = ["mean", "q5", "q95"].map(|key| format!("{:.1}", number(&row[key])));
    assert_eq!(editor.hints(&model), [format!("real mu;«mu ≈ {mean} [{low}, {high}]»")]);
    let table = format!("```text\nPosterior  Mean   SD  90% interval\nmu         {mean:>4}  ");
    assert!(editor.hover(&model, "$mu ~").contains(&table));
}

#[test]
fn a_client_without_a_plugin_is_shown_the_table_and_the_printed_text() {
    let mut editor = Editor::with_options(&[], json!({}));
    let model = editor.open_text("model.stan", NORMAL);
    let lens = editor.request("textDocument/codeLens", model.id())[0].take();
    assert_eq!(model.slice(&lens["range"]), "model");
    let reply = editor.request(EXECUTE, lens["command"].clone());
    assert_eq!(editor.received("window/logMessage")["message"], "<b>ready");
    let shown = editor.received("window/showDocument");
    let scheme = if cfg!(windows) { "file:///" } else { "file://" };
    let path = string(&shown["uri"]).trim_start_matches(scheme).replace("%3A", ":");
    let path = std::path::Path::new(&path);
    assert_eq!(std::fs::read_to_string(path).unwrap(), reply["table"]);
    std::fs::remove_dir_all(path.parent().unwrap()).unwrap();
}

#[test]
fn failures_and_sampler_warnings_land_on_their_lines() {
    let mut editor = Editor::start(&[]);
    let mut model = editor.open_text("model.stan", &NORMAL.replace("print", "reject"));
    let reply = editor.request(EXECUTE, run(&model));
    assert!(
        reply.get("summary").is_none() && string(&reply["table"]).contains("<b>ready"),
        "{reply}"
    );
    editor.errors_on(&model, &[1]);

    editor.replace(&mut model, "reject", "print");
    editor.replace(&mut model, "real mu;", "real mu;\n  real free;");
    editor.errors_on(&model, &[]);
    let mut params = run(&model);
    params["arguments"][0]["maxTreedepth"] = 4.into();
    let reply = editor.request(EXECUTE, params);
    let warning = items(&reply["diagnostics"])
        .iter()
        .find(|found| found["group"] == "sampler" && found["line"] == 6)
        .unwrap();
    editor.diagnostics(&model, |found| {
        found
            .iter()
            .any(|each| each["code"] == warning["code"] && each["range"]["start"]["line"] == 5)
    });
}

#[test]
fn a_long_run_reports_its_progress_and_its_printing_is_cut_off() {
    let mut editor = Editor::start(&[]);
    let model = editor.open_text("model.stan", &NORMAL.replace("mu ~", "print(mu);\n  mu ~"));
    let mut params = run(&model);
    params["arguments"][0]["warmup"] = 2_000_000.into();
    editor.send(EXECUTE, params);
    let notice = "(Only the first 10000 printed lines are shown.)\n";
    editor.message(|message| message["params"]["text"] == notice);
    let report = editor.message(|message| message["params"]["value"]["message"] == "Warming up");
    assert!(number(&report["params"]["value"]["percentage"]) < 100.0);
}

/// Starts a run that never ends, and waits until it is under way.
fn start_endless(editor: &mut Editor) -> (Buffer, u64) {
    let model = editor.open_text("model.stan", ENDLESS);
    let id = editor.send(EXECUTE, run(&model));
    editor.received("stan/print");
    (model, id)
}

#[test]
fn an_endless_run_leaves_editing_responsive_and_can_be_cancelled_in_three_ways() {
    let mut editor = Editor::start(&[]);
    for way in 0..3 {
        let (model, id) = start_endless(&mut editor);
        let token = editor.message(|message| message["params"]["value"]["kind"] == "begin")["params"]["token"].take();
        assert!(editor.hover(&model, "($1)").contains("int"));
        #[cfg(target_os = "linux")]
        let child = processes::child_of(&editor);
        match way {
            0 => editor.notify("$/cancelRequest", json!({"id": id})),
            1 => editor.notify("window/workDoneProgress/cancel", json!({"token": token})),
            _ => {
                _ = editor.request(
                    EXECUTE,
                    json!({"command": "stan.cancelRun", "arguments": [{"uri": model.uri}]}),
                )
            }
        }
        assert_eq!(editor.response(id)["error"]["code"], -32800);
        editor.message(|message| {
            message["params"] == json!({"token": token, "value": {"kind": "end"}})
        });
        #[cfg(target_os = "linux")]
        processes::await_end(&child);
    }
}

#[cfg(target_os = "linux")]
pub mod processes {
    use std::fs::{read_dir, read_to_string};

    use super::*;

    pub fn child_of(editor: &Editor) -> String {
        any_child_of(editor).unwrap()
    }

    pub fn any_child_of(editor: &Editor) -> Option<String> {
        let parent = format!("\nPPid:\t{}\n", editor.server.id());
        let mut all = read_dir("/proc").unwrap().flatten();
        let child = all.find(|each| {
            read_to_string(each.path().join("status")).is_ok_and(|status| status.contains(&parent))
        });
        child?.file_name().into_string().ok()
    }

    pub fn await_end(process: &str) {
        let is_running = || {
            read_to_string(format!("/proc/{process}/status"))
                .is_ok_and(|status| !status.contains("State:\tZ"))
        };
        let mut polls = 0..3000;
        while is_running() {
            polls.next().expect("the run was left behind");
            std::thread::sleep(std::time::Duration::from_millis(10));
        }
    }

    #[test]
    fn no_run_outlives_a_server_that_is_killed_or_loses_its_editor() {
        for is_killed in [true, false] {
            let mut editor = Editor::start(&[]);
            start_endless(&mut editor);
            let child = child_of(&editor);
            if is_killed {
                editor.server.kill().unwrap()
            } else {
                drop(editor.server.stdin.take())
            }
            await_end(&child);
            await_end(&editor.server.id().to_string());
        }
    }

    #[test]
    fn a_run_that_dies_is_explained_and_the_next_one_works() {
        let mut editor = Editor::start(&[]);
        let (_, id) = start_endless(&mut editor);
        let kill = format!("kill -KILL {}", child_of(&editor));
        assert!(std::process::Command::new("sh").args(["-c", &kill]).status().unwrap().success());
        assert!(string(&editor.response(id)["error"]["message"]).contains("was killed"));
        let model = editor.open_text("model.stan", NORMAL);
        assert!(editor.request(EXECUTE, run(&model)).get("summary").is_some());
    }
}
