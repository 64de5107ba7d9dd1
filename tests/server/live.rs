//! Results that follow edits, or say that they have not.

use serde_json::{Value, json};

use super::client::{Buffer, Editor, items, string};
use crate::support::number;

/// With `y = 4`, a prior of mean `m` gives a posterior of mean `(m + 4) / 2` and sd 0.71.
const MODEL: &str = "data { real y; }
parameters {
  real mu;
  real other;
}
model {
  mu ~ normal(0, 1);
  other ~ normal(0, 1);
  y ~ normal(mu, 1);
}
";
const FILES: [(&str, &str); 2] = [("model.stan", MODEL), ("model.data.json", r#"{"y": 4}"#)];
/// However busy the machine, every run is quick.
const ALWAYS: f64 = 1000.0;

fn start(live_seconds: f64) -> (Editor, Buffer) {
    let options = json!({"showsResults": true, "liveSeconds": live_seconds, "assessSeconds": 0});
    let mut editor = Editor::with_options(&FILES, options);
    let model = editor.open("model.stan");
    (editor, model)
}

fn run(editor: &mut Editor, model: &Buffer, mut argument: Value) -> Value {
    (argument["chains"], argument["seed"]) = (2.into(), 1.into());
    let reply = editor.execute("stan.runModel", model, argument);
    if reply.get("summary").or(reply.get("comparison")).is_some() {
        is_current(editor);
    }
    reply
}

fn is_current(editor: &mut Editor) {
    assert_eq!(editor.received("stan/results")["outdated"], Value::Null);
}

fn is_outdated(editor: &mut Editor, reason: &str) {
    let news = editor.received("stan/results");
    assert!(string(&news["outdated"]).contains(reason), "{news}");
}

fn update(editor: &mut Editor) -> Value {
    editor.message(|message| message["params"]["update"].is_object())["params"]["update"].take()
}

fn posterior_hints(editor: &mut Editor, model: &Buffer) -> Vec<String> {
    let label = |hint: String| Some(hint.split_once('«')?.1.trim_end_matches('»').to_owned());
    editor.hints(model).into_iter().filter_map(label).filter(|hint| hint.contains('≈')).collect()
}

fn is_near(hint: &str, start: &str, mean: f64) -> bool {
    let shown = hint.split_once(start).and_then(|(_, rest)| rest.split(' ').next()?.parse().ok());
    shown.is_some_and(|shown: f64| (shown - mean).abs() < 0.1)
}

#[test]
fn hints_and_the_report_follow_a_prior_and_the_data_and_no_file_is_written() {
    let (mut editor, mut model) = start(ALWAYS);
    editor.folder.write("stan-ls.toml", "[run]\noutput-dir = 'draws'");
    run(&mut editor, &model, json!({"html": true, "report": "fit.html"}));
    std::fs::remove_dir_all(editor.folder.path("draws")).unwrap();
    std::fs::remove_file(editor.folder.path("fit.html")).unwrap();

    editor.replace(&mut model, "mu ~ normal(0", "mu ~ normal(6");
    let news = update(&mut editor);
    let hints = posterior_hints(&mut editor, &model);
    assert!(is_near(&hints[0], "mu ≈ ", 5.0) && is_near(&hints[0], ", was ", 2.0), "{hints:?}");
    assert!(hints[1].starts_with("other") && !hints[1].contains("was"), "{hints:?}");
    let [moved] = items(&news["moved"]) else { panic!("{}", news["moved"]) };
    assert!(is_near(string(moved), "mu: ", 2.0) && is_near(string(moved), "→ ", 5.0), "{moved}");
    assert!(string(&news["html"]).contains("normal(6, 1)"));

    editor.folder.write("model.data.json", r#"{"y": -6}"#);
    let news = update(&mut editor);
    let row = items(&news["summary"]).iter().find(|row| row["name"] == "mu").unwrap();
    assert!(number(&row["mean"]).abs() < 0.1, "{row}");
    assert!(is_near(&posterior_hints(&mut editor, &model)[0], ", was ", 2.0));
    assert_eq!(std::fs::read_dir(editor.folder.path("")).unwrap().count(), 3);
}

#[test]
fn a_mistake_or_a_failure_leaves_the_last_results_marked_until_it_is_mended() {
    let (mut editor, mut model) = start(ALWAYS);
    run(&mut editor, &model, json!({}));
    editor.replace(&mut model, "mu ~ normal(0", "mu ~ normal(nope");
    is_outdated(&mut editor, "the model has errors");
    assert!(is_near(&posterior_hints(&mut editor, &model)[0], "out of date: mu ≈ ", 2.0));
    assert!(editor.hover(&model, "$mu;").contains("Out of date"));

    editor.replace(&mut model, "nope, 1", "0, -mu * mu");
    is_outdated(&mut editor, "has changed");
    is_outdated(&mut editor, "the model now fails");
    editor.errors_on(&model, &[6]);
    assert!(posterior_hints(&mut editor, &model)[0].starts_with("out of date"));
    editor.replace(&mut model, "0, -mu * mu", "2, 1");
    update(&mut editor);
    assert!(posterior_hints(&mut editor, &model)[0].starts_with("mu ≈ "));
}

#[test]
fn with_live_runs_off_results_are_marked_until_the_edit_is_undone() {
    let (mut editor, mut model) = start(0.0);
    editor.folder.write("other.json", r#"{"y": 2}"#);
    run(&mut editor, &model, json!({"data": "other.json"}));
    let before = posterior_hints(&mut editor, &model);
    editor.execute("stan.showGraph", &model, json!({"format": "dot"}));
    is_current(&mut editor);

    editor.replace(&mut model, "mu ~ normal(0", "mu ~ normal(6");
    (0..2).for_each(|_| is_outdated(&mut editor, "has changed"));
    // The graph comes after the pause, which would have started a live run too.
    assert!(string(&update(&mut editor)["graph"]).contains("normal(6, 1)"));
    assert_eq!(posterior_hints(&mut editor, &model)[0], format!("out of date: {}", before[0]));
    editor.replace(&mut model, "mu ~ normal(6", "mu ~ normal(0");
    assert_eq!(posterior_hints(&mut editor, &model), before);
    assert!(string(&update(&mut editor)["graph"]).contains(r"mu\n~ normal(0, 1)"));
    is_current(&mut editor);
    is_outdated(&mut editor, "the model has changed");

    editor.notify("textDocument/didClose", model.id());
    editor.folder.write("other.json", r#"{"y": 20}"#);
    is_outdated(&mut editor, "its data has changed");
}

#[test]
fn a_comparison_is_marked_when_another_of_its_models_changes() {
    let (mut editor, _) = start(ALWAYS);
    let text = "transformed data { vector[20] y = linspaced_vector(20, -1, 1); }
parameters { real mu; } model { y ~ normal(mu, 1); }";
    editor.folder.write("b.stan", text);
    let first = editor.open_text("a.stan", text);
    run(&mut editor, &first, json!({"kind": "compare", "against": ["b.stan"]}));
    editor.folder.write("b.stan", text.replace("mu, 1", "mu, 10"));
    is_outdated(&mut editor, "has changed");
}

#[test]
fn a_live_run_keeps_its_approximation_and_a_mode_does_not_take_its_place() {
    let (mut editor, mut model) = start(ALWAYS);
    editor.execute("stan.runModel", &model, json!({"kind": "approximate", "method": "laplace"}));
    editor.execute("stan.runModel", &model, json!({"kind": "optimize"}));
    editor.replace(&mut model, "mu ~ normal(0", "mu ~ normal(6");
    editor.message(|it| it["params"]["subject"] == "table" && it["params"]["outdated"].is_string());
    let news = update(&mut editor);
    assert!(string(&news["table"]).contains("Laplace"), "{}", news["table"]);
}

#[test]
fn the_errors_of_a_run_go_once_the_missing_file_exists() {
    let (mut editor, _) = start(ALWAYS);
    for (name, text, file, content) in [
        ("a.stan", MODEL, "a.data.json", r#"{"y": 4}"#),
        ("b.stan", "#include part.stan\nmodel {}", "part.stan", "parameters { real x; }"),
    ] {
        let model = editor.open_text(name, text);
        assert_eq!(run(&mut editor, &model, json!({})).get("summary"), None);
        editor.errors_on(&model, &[0]);
        editor.folder.write(file, content);
        editor.errors_on(&model, &[]);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_live_run_that_never_ends_is_cancelled_by_an_edit_or_given_up() {
    use super::runs::processes::{any_child_of, await_end};

    let (mut editor, mut model) = start(ALWAYS);
    let seconds = number(&run(&mut editor, &model, json!({}))["seconds"]["total"]);
    any_child_of(&editor).inspect(|asked_for| await_end(asked_for));
    editor.replace(&mut model, "model {", "model { while (1) { }");
    let is_live = |child: &String| {
        let stat = std::fs::read_to_string(format!("/proc/{child}/stat"));
        stat.is_ok_and(|stat| !stat.contains(") Z "))
    };
    let mut polls = (0..3000).inspect(|_| std::thread::sleep(std::time::Duration::from_millis(10)));
    let child = polls.find_map(|_| any_child_of(&editor).filter(is_live)).unwrap();
    assert!(editor.hover(&model, "$mu;").contains("Out of date"));
    editor.replace(&mut model, "while (1)", "while (nope)");
    await_end(&child);

    let settings = json!({"settings": {"stan": {"liveSeconds": 1.01 * seconds}}});
    editor.notify("workspace/didChangeConfiguration", settings);
    editor.replace(&mut model, "while (nope)", "while (2)");
    editor
        .message(|it| it["params"]["outdated"].as_str().is_some_and(|it| it.contains("too long")));
    any_child_of(&editor).inspect(|given_up| await_end(given_up));
}
