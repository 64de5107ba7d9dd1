//! Completion in half-typed code.

use serde_json::Value;

use super::client::{Editor, items, string};

const START: &str = "functions { real mine_lpdf(real y, real shift) { return y; } }
data { int N; vector[N] nests; }
";

fn complete(editor: &mut Editor, marked: &str) -> Vec<Value> {
    let model = editor.open_text("model.stan", &marked.replace('$', ""));
    let list = editor.request("textDocument/completion", model.at(marked));
    if list.is_null() { Vec::new() } else { items(&list["items"]).to_vec() }
}

#[test]
fn only_what_can_stand_at_the_cursor_is_offered() {
    let mut editor = Editor::start(&[]);
    for (rest, offered, absent) in [
        ("model { nests ~ $", "normal mine poisson", "nests exp normal_lpdf"),
        ("model {\n  nests ~ n$\n  N ~ poisson(1);\n}", "normal", "nests"),
        (
            "model { real near; { real nested; } target += ne$ real next; }",
            "near nests",
            "nested next",
        ),
        ("model { for (nest in nests) {\n ne$", "nest nests", ""),
        ("model { for (nest in nests) { } ne$ }", "nests", "nest"),
        (
            "model { real near; } generated quantities { real x = ne$",
            "nests neg_binomial_rng",
            "near",
        ),
        ("model { real x = normal_$ }", "normal_lpdf", "normal_rng"),
        ("model { $ }", "for real nests", "simplex return"),
        ("parameters { $ }", "real simplex vector[N]", "for nests exp"),
        ("parameters { real<$ }", "lower upper", "nests"),
        ("parameters { real<lower=0, $ }", "upper", "nests"),
        ("parameters { vector[$ }", "N", "real"),
        ("parameters { array[N] $ }", "real", "N"),
        ("parameters { real n$ }", "", "nests N"),
        ("parameters { real<lower=0> n$ }", "", "nests N"),
        ("model { // ne$\n}", "", "nests"),
        ("model { print(\"ne$\"); }", "", "nests"),
        ("$", "model parameters", "data real N"),
        ("mod$", "model", "modulus"),
    ] {
        let found = complete(&mut editor, &format!("{START}{rest}"));
        let has = |label| found.iter().any(|item| item["label"] == label);
        let labels = Vec::from_iter(found.iter().map(|item| string(&item["label"])));
        assert!(
            offered.split_whitespace().all(has) && !absent.split_whitespace().any(has),
            "{rest}: {labels:?}"
        );
    }
}

#[test]
fn calls_and_blocks_come_with_placeholders() {
    let mut editor = Editor::start(&[]);
    for (rest, inserted) in [
        ("model { nests ~ nor$ }", "normal(${1:mu}, ${2:sigma})"),
        ("model { nests ~ nor$(0, 1); }", "normal"),
        ("model { target += mine$ }", "mine_lpdf(${1:y} | ${2:shift})"),
        ("transformed p$", "transformed parameters {\n\t$0\n}"),
    ] {
        let found = complete(&mut editor, &format!("{START}{rest}"));
        assert_eq!(found[0]["textEdit"]["newText"], inserted);
    }
}

#[test]
fn includes_complete_to_stan_files_and_folders() {
    let files = [
        ("priors.stan", ""),
        ("notes.txt", ""),
        ("lib/tools.stanfunctions", ""),
        ("model.stan", ""),
    ];
    let mut editor = Editor::start(&files);
    for (text, wanted) in [
        ("#include $", &["lib/", "priors.stan"][..]),
        ("#include \"lib/t$", &["tools.stanfunctions"]),
    ] {
        let found = complete(&mut editor, text);
        assert_eq!(Vec::from_iter(found.iter().map(|item| string(&item["label"]))), wanted);
    }
}
