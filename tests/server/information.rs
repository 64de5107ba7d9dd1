//! Hover, hints, signature help and the structure of a file.

use serde_json::{Value, json};

use super::REGRESSION;
use super::client::{Editor, items, string};

#[test]
fn hover_explains_variables_expressions_and_functions() {
    let mut editor = Editor::start(&[]);
    let model = editor.open_text("model.stan", REGRESSION);
    for (place, wanted) in [
        ("beta, $sigma", &["real<lower=0> sigma", "`parameters`"][..]),
        ("$X * beta", &["matrix[N, K] X", "`data`", r"One row for each \<b\>plot"]),
        ("X $* beta", &["vector[N]"]),
        (
            "$centred(y)",
            &["vector centred(vector x)", r"Centres a \*column\*", "\n\n@param x", "vector[N]"],
        ),
        (
            "~ $normal",
            &[
                "normal(reals mu, reals sigma)",
                "standard deviation",
                "Support",
                "https://mc-stan.org/",
            ],
        ),
        ("$mean", &["mean(", "https://mc-stan.org/"]),
        ("mean($x)", &["vector x", "argument"]),
    ] {
        let hover = editor.hover(&model, place);
        assert!(wanted.iter().all(|part| hover.contains(part)), "{place}: {hover}");
    }
    assert!(!editor.hover(&model, "vector[N] $y").contains("One row"));
    assert_eq!(editor.hover(&model, "$model"), "");
}

#[test]
fn hints_give_the_sizes_of_computed_containers_only() {
    let mut editor = Editor::start(&[]);
    let mut model = editor.open_text("model.stan", REGRESSION);
    let wanted = ["centred(y)«→ vector[N]»", "centred(y) ~ normal(X * beta«→ vector[N]»"];
    let in_model = |hints: Vec<String>| {
        Vec::from_iter(hints.into_iter().filter(|hint| !hint.starts_with("return")))
    };
    assert_eq!(in_model(editor.hints(&model)), wanted);
    editor.replace(&mut model, "exponential(1);", "exponential(1 + );");
    assert_eq!(in_model(editor.hints(&model)), wanted);

    let settings = json!({"settings": {"stan": {"inlayHints": {"sizes": false}}}});
    editor.notify("workspace/didChangeConfiguration", settings);
    assert_eq!(editor.hints(&model), [""; 0]);
}

#[test]
fn signature_help_follows_commas_bars_and_tildes_in_unfinished_calls() {
    let mut editor = Editor::start(&[]);
    for (typed, wanted) in [
        ("y ~ normal(", "reals mu"),
        ("y ~ normal(fmax(1, 2), [1, ", "reals sigma"),
        ("target += normal_lpdf(", "reals y"),
        ("target += normal_lupdf(y | ", "reals mu"),
        ("y ~ mine(", "real shift"),
        ("target += mine_lpdf(y | (1 + ", "real shift"),
    ] {
        let functions = "functions { real mine_lpdf(real y, real shift) { return y; } }";
        let model =
            editor.open_text("model.stan", &format!("{functions}\nmodel {{\n  {typed}\n}}\n"));
        let help = editor.request("textDocument/signatureHelp", model.at(&format!("  {typed}$")));
        let index =
            |value: &Value| value.as_u64().unwrap_or_else(|| panic!("{typed}: {help}")) as usize;
        let signature = &help["signatures"][index(&help["activeSignature"])];
        let range = &signature["parameters"][index(&help["activeParameter"])]["label"];
        assert_eq!(
            &string(&signature["label"])[index(&range[0])..index(&range[1])],
            wanted,
            "{typed}"
        );
    }
}

#[test]
fn symbols_folds_and_selections_follow_the_blocks() {
    let mut editor = Editor::start(&[("other.stan", "data { real sigma_prior; }")]);
    let model = editor.open_text("model.stan", REGRESSION);
    let names = |list: &Value| {
        Vec::from_iter(items(list).iter().map(|item| string(&item["name"]).to_owned()))
    };
    let outline = editor.request("textDocument/documentSymbol", model.id());
    assert_eq!(
        names(&outline),
        ["functions", "data", "parameters", "model", "generated quantities"]
    );
    assert_eq!(names(&outline[1]["children"]), ["N", "K", "X", "y"]);

    let folds = editor.request("textDocument/foldingRange", model.id());
    let lines = items(&folds).iter().map(|fold| json!([fold["startLine"], fold["endLine"]]));
    assert_eq!(
        Value::from_iter(lines),
        json!([[0, 7], [1, 4], [5, 6], [9, 13], [15, 17], [19, 22], [24, 25]])
    );

    let mut params = model.id();
    params["positions"] = json!([model.position("X * b$eta")]);
    let selection = &editor.request("textDocument/selectionRange", params)[0];
    assert_eq!(
        [&selection["range"], &selection["parent"]["range"]].map(|range| model.slice(range)),
        ["beta", "X * beta"]
    );

    // The workspace is searched in the background.
    let search = |_| names(&editor.request("workspace/symbol", json!({"query": "sigm"})));
    let found = (0..100_000).map(search).find(|found| found.len() > 1);
    assert_eq!(found.unwrap(), ["sigma", "sigma_prior"]);
}

#[test]
fn semantic_tokens_tell_data_parameters_and_generated_quantities_apart() {
    let mut editor = Editor::start(&[]);
    let text =
        "data { real y; } parameters { real mu; }\ngenerated quantities { real z = exp(y + mu); }";
    let model = editor.open_text("model.stan", text);
    let (data, parameter, generated, read_only, declaration, builtin) = (1, 2, 4, 16, 32, 64);
    let wanted = [
        [0, 12, 1, 0, data | read_only | declaration],
        [0, 23, 2, 0, parameter | read_only | declaration],
        [1, 28, 1, 0, generated | declaration],
        [0, 4, 3, 2, builtin],
        [0, 4, 1, 0, data | read_only],
        [0, 4, 2, 0, parameter | read_only],
    ];
    assert_eq!(
        editor.request("textDocument/semanticTokens/full", model.id())["data"],
        json!(wanted.concat())
    );
}
