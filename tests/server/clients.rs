//! Clients that differ from ours in what they send, show and do.

use serde_json::{Value, json};

use super::REGRESSION;
use super::client::{Editor, file_uri, items, string};
use crate::support::Folder;

const PROGRAM: &str = "parameters { real mu; }\nmodel {\n#include parts/prior.stan\n}\n";
const FRAGMENT: &str = "mu ~ normal(0, 1);\nmu ~ normal(0, scale);\n";

fn with_parameters(folder: Folder, params: Value) -> Editor {
    let mut editor = Editor::launch(folder, &["--stdio"]);
    editor.initialize(params);
    editor
}

#[test]
fn a_uri_with_brackets_is_understood_and_comes_back_as_it_was_written() {
    let folder = Folder::with(&[("[1]/model.stan", PROGRAM), ("[1]/parts/prior.stan", FRAGMENT)]);
    let root = file_uri(&folder.path("[1]"));
    let mut editor = with_parameters(folder, json!({"workspaceFolders": null, "rootUri": root}));
    let mut prior = editor.open("[1]/parts/prior.stan");
    editor.errors_on(&prior, &[1]);
    editor.replace(&mut prior, "scale", "2");
    editor.errors_on(&prior, &[]);
    let mut params = prior.at("$mu");
    params["newName"] = "centre".into();
    assert_eq!(
        items(&editor.request("textDocument/rename", params)["changes"][&prior.uri]).len(),
        2
    );
}

#[test]
fn unknown_values_of_enumerations_and_a_shutdown_with_parameters_are_accepted() {
    let capabilities = json!({
        "workspace": {"workspaceEdit": {"resourceOperations": ["copy"], "failureHandling": "retry"}},
        "textDocument": {"hover": {"contentFormat": ["asciidoc", "markdown"]}},
    });
    let params = json!({"capabilities": capabilities, "trace": "compact"});
    let mut editor = with_parameters(Folder::with(&[]), params);
    let model = editor.open_text("model.stan", REGRESSION);
    assert!(editor.hover(&model, "$sigma ~").starts_with("```stan"));
    assert_eq!(editor.request("shutdown", json!({})), Value::Null);
    editor.notify("exit", json!({}));
    assert_eq!(editor.server.wait().unwrap().code(), Some(0));
}

#[test]
fn a_client_that_declares_nothing_gets_plain_text_and_whole_labels() {
    let mut editor = with_parameters(Folder::with(&[]), json!({"capabilities": {}}));
    let model = editor.open_text("model.stan", REGRESSION);
    let hover = editor.request("textDocument/hover", model.at("$X * beta"))["contents"].take();
    let text = "matrix[N, K] X\n\nDeclared in data.\n\nOne row for each <b>plot</b>.";
    assert_eq!(hover, json!({"kind": "plaintext", "value": text}));
    assert!(editor.hover(&model, "$exponential").contains("\nStan Functions Reference: https://"));

    let help = editor.request("textDocument/signatureHelp", model.at("exponential($1"));
    let (signature, parameter) = (&help["signatures"][0], &help["signatures"][0]["parameters"][0]);
    assert!(string(&signature["label"]).contains(string(&parameter["label"])));
    assert!(!string(&parameter["documentation"]).contains('`'));
    let list = editor.request("textDocument/completion", model.at("~ expon$ential"));
    assert!(list["items"][0]["documentation"].is_string(), "{list}");
}

#[test]
fn links_on_complex_numbers_use_the_anchors_that_the_manual_sets() {
    let mut editor = Editor::start(&[]);
    let model = editor.open_text("model.stan", "model { print(arg(to_complex(1))); }");
    assert!(editor.hover(&model, "$arg").ends_with(".html#complex-special)"));
    assert!(editor.hover(&model, "$to_complex").ends_with(".html#complex-constructors)"));
}

#[cfg(unix)]
#[test]
fn a_fragment_finds_its_program_through_a_symbolic_link() {
    let climbing = PROGRAM.replace("parts/", "../parts/");
    for (workspace, program, fragment, opened) in [
        ("link", PROGRAM, "deep/real/parts/prior.stan", "deep/real/parts/prior.stan"),
        ("deep/real", PROGRAM, "deep/real/parts/prior.stan", "link/parts/prior.stan"),
        ("link", &climbing, "deep/parts/prior.stan", "deep/parts/prior.stan"),
    ] {
        let folder = Folder::with(&[("deep/real/model.stan", program), (fragment, FRAGMENT)]);
        std::os::unix::fs::symlink(folder.path("deep/real"), folder.path("link")).unwrap();
        let uri = file_uri(&folder.path(workspace));
        let params = json!({"workspaceFolders": [{"uri": uri, "name": ""}]});
        let mut editor = with_parameters(folder, params);
        let prior = editor.open(opened);
        editor.errors_on(&prior, &[1]);
        assert!(editor.hover(&prior, "$mu").contains("parameters"));

        for names in [["link", "deep/real"], ["deep/real", "link"]] {
            let open = |name| editor.open_text(&format!("{name}/{}.stan", names[0].len()), "");
            for mut buffer in names.map(open) {
                editor.replace(&mut buffer, "", "model { nope = 1; }");
                editor.errors_on(&buffer, &[0]);
            }
        }
    }
}

#[cfg(unix)]
#[test]
fn the_server_ends_with_the_process_that_is_named_in_either_way() {
    for is_an_option in [true, false] {
        let mut parent = std::process::Command::new("sleep").arg("100").spawn().unwrap();
        let option = format!("--clientProcessId={}", parent.id());
        let arguments = ["--stdio", &option];
        let mut editor = Editor::launch(Folder::with(&[]), &arguments[..=is_an_option.into()]);
        editor.initialize(json!({"processId": (!is_an_option).then_some(parent.id())}));
        parent.kill().and_then(|()| parent.wait()).unwrap();
        let mut polls = 0..3000;
        while editor.server.try_wait().unwrap().is_none() {
            polls.next().expect("the server was left behind");
            std::thread::sleep(std::time::Duration::from_millis(10));
        }
    }
}

#[cfg(target_os = "linux")]
#[test]
fn closed_documents_are_forgotten_and_open_ones_are_still_followed() {
    let mut editor = Editor::start(&[("model.stan", PROGRAM), ("parts/prior.stan", FRAGMENT)]);
    let kept = editor.open("model.stan");
    editor.errors_on(&kept, &[2]);
    let text = format!("// {}\n{REGRESSION}", "x".repeat(200_000));
    let mut kilobytes_after = |numbers: std::ops::Range<u32>| {
        for number in numbers {
            let model = editor.open_text(&format!("{number}.stan"), &text);
            editor.errors_on(&model, &[]);
            editor.notify("textDocument/didClose", model.id());
        }
        let status = std::fs::read_to_string(format!("/proc/{}/status", editor.server.id()));
        let resident = status.unwrap().split("VmRSS:").nth(1).unwrap().to_owned();
        resident.split_whitespace().next().unwrap().parse::<u64>().unwrap()
    };
    let (before, after) = (kilobytes_after(0..10), kilobytes_after(10..70));
    // Their texts alone come to 12 MB.
    assert!(after < before + 6000, "from {before} kB to {after} kB");
    editor.folder.write("parts/prior.stan", "mu ~ normal(0, 1);");
    editor.errors_on(&kept, &[]);
}
