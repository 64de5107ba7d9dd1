//! A model whose data is a table.

use serde_json::{Value, json};

use super::client::{Buffer, Editor, items, string};

const EXECUTE: &str = "workspace/executeCommand";

const BIRDS: &str = "data {
  int<lower=0> N;
  int<lower=1> J;
  array[N] int<lower=1, upper=J> site;
  vector<lower=0>[N] mass;
}
parameters {
  vector[J] mu;
}
model {
  mass ~ normal(mu[site], 0.01);
}
";

const TABLE: &str = "site,mass,eggs,wood\nSkye,20,3,oak\n*Ross*,10,0,ash\nSkye,20,2,oak\n";

fn open(model: &str, table: &str) -> (Editor, Buffer) {
    let mut editor = Editor::start(&[("model.stan", model), ("model.data.csv", table)]);
    let model = editor.open("model.stan");
    (editor, model)
}

/// Waits until a file has this many diagnostics.
fn marks(editor: &mut Editor, name: &str, count: usize) -> Vec<Value> {
    let uri = editor.uri(name);
    loop {
        let published = editor.message(|message| message["params"]["uri"] == uri);
        let found = items(&published["params"]["diagnostics"]);
        if found.len() == count {
            return found.to_vec();
        }
    }
}

#[test]
fn a_bad_cell_is_marked_in_the_model_and_in_the_table_while_either_is_typed() {
    let (mut editor, mut model) = open(BIRDS, &TABLE.replace("*Ross*,10", "Røss,ten"));
    editor.errors_on(&model, &[4]);
    let mark = marks(&mut editor, "model.data.csv", 1).remove(0);
    assert_eq!(mark["relatedInformation"][0]["location"]["uri"], model.uri);
    let mut table = editor.open("model.data.csv");
    assert_eq!(table.slice(&mark["range"]), "ten");

    editor.replace(&mut table, "ten", "10");
    editor.errors_on(&model, &[]);
    marks(&mut editor, "model.data.csv", 0);
    editor.replace(&mut model, "vector<lower=0>", "vector<lower=15>");
    editor.errors_on(&model, &[4]);
    let mark = loop {
        let mark = marks(&mut editor, "model.data.csv", 1).remove(0);
        if mark["code"] != "table-cell" {
            break mark;
        }
    };
    assert_eq!(table.slice(&mark["range"]), "10");
}

#[test]
fn a_bad_value_is_marked_in_json_too() {
    let data = r#"{"N": 2, "J": 1, "site": [1, 1], "mass": [3, -4]}"#;
    let mut editor = Editor::start(&[("model.stan", BIRDS), ("model.data.json", data)]);
    editor.open("model.stan");
    let mark = marks(&mut editor, "model.data.json", 1).remove(0);
    assert_eq!(editor.open("model.data.json").slice(&mark["range"]), "-4");
}

#[test]
fn a_workbook_has_no_marks_of_its_own() {
    let mut editor = Editor::start(&[("model.stan", BIRDS), ("model.data.xlsx", "no workbook")]);
    let mut model = editor.open("model.stan");
    let errors = editor.errors_on(&model, &[0]);
    let workbook = editor.uri("model.data.xlsx");
    assert_eq!(errors[0]["relatedInformation"][0]["location"]["uri"], workbook);
    editor.replace(&mut model, "0.01", "nope");
    let next = editor.message(|message| {
        message["params"]["uri"] == workbook || message["params"]["version"] == 2
    });
    assert_eq!(next["params"]["uri"], model.uri);
}

#[test]
fn every_file_of_a_list_is_followed_and_run() {
    let text = BIRDS.replace("mass;\n", "mass;\n  real<lower=0> sd;\n").replace("0.01", "sd");
    let mut editor = Editor::start(&[
        ("model.stan", &text),
        ("birds.csv", TABLE),
        ("scale.json", r#"{"sd": -1}"#),
        ("stan-ls.toml", "[data]\n\"model.stan\" = [\"birds.csv\", \"scale.json\"]"),
    ]);
    let model = editor.open("model.stan");
    editor.errors_on(&model, &[5]);
    let mut scale = editor.open("scale.json");
    editor.replace(&mut scale, "-1", "0.01");
    editor.errors_on(&model, &[]);
    let mut table = editor.open("birds.csv");
    editor.replace(&mut table, "10", "12");

    let argument = json!({"uri": model.uri, "chains": 1, "draws": 200, "seed": 1});
    let reply =
        editor.request(EXECUTE, json!({"command": "stan.runModel", "arguments": [argument]}));
    assert!((reply["summary"][1]["mean"].as_f64().unwrap() - 12.0).abs() < 0.01, "{reply}");
    let hint = editor.hints(&model).concat();
    assert!(hint.contains("«mu ≈ *Ross*: 1") && hint.contains("]; Skye: "), "{hint}");
    assert!(editor.hover(&model, "$mu[site]").contains("\nmu[Skye]  "));
    editor.replace(&mut scale, "0.01", "0.02");
    assert!(editor.hints(&model).concat().contains("«out of date: mu ≈"));

    let argument = json!({"uri": model.uri, "data": ["scale.json", "birds.csv"]});
    let reply =
        editor.request(EXECUTE, json!({"command": "stan.setData", "arguments": [argument]}));
    let paths = ["scale.json", "birds.csv"].map(|name| editor.folder.path(name));
    assert_eq!(reply, json!({"data": paths[0], "files": paths}));
}

#[test]
fn hints_and_hover_name_the_levels() {
    let (mut editor, model) = open(BIRDS, TABLE);
    editor.received("workspace/inlayHint/refresh");
    assert!(editor.hints(&model).contains(&"int<lower=1> J«= 2 (*Ross*, Skye)»".to_owned()));
    for name in ["$J;", "$site;", "$mu;"] {
        let hover = editor.hover(&model, name);
        assert!(hover.contains(r"The levels of `J`: \*Ross\*, Skye"), "{hover}");
    }
    assert!(!editor.hover(&model, "$mass;").contains("levels"));
    editor.folder.write("model.data.csv", TABLE.replace("Skye", "Lewis"));
    while !editor.hints(&model).concat().contains("Lewis") {
        editor.received("workspace/inlayHint/refresh");
    }
}

/// What each of the columns that are offered would insert.
fn offered_columns(marked: &str) -> Vec<String> {
    let (mut editor, model) = open(&marked.replace('$', ""), TABLE);
    let mut asked = (0..4000).map(|_| {
        std::thread::sleep(std::time::Duration::from_millis(10));
        editor.request("textDocument/completion", model.at(marked))
    });
    let list = asked.find(|list| list["isIncomplete"] != true).unwrap();
    let is_column = |item: &&Value| item["documentation"].to_string().contains("table's column");
    let columns = list["items"].as_array().into_iter().flatten().filter(is_column);
    columns.map(|item| string(&item["textEdit"]["newText"]).to_owned()).collect()
}

#[test]
fn completion_offers_the_columns_that_are_not_declared_while_the_block_is_unfinished() {
    let wood = "int<lower=0> J_wood;\narray[birds] int<lower=1, upper=J_wood> wood;";
    for (marked, wanted) in [
        ("data {\n  ma$", &["int<lower=0> N;\narray[N] int<lower=0> mass;"][..]),
        ("data {\n  int birds;\n  vector[birds] Mass;\n  w$\n}\nmodel { }", &[wood]),
        ("data {\n  int N;\n  vector[N] eggs;\n  vector[N] $\n}", &["site", "mass", "wood"]),
        ("data {\n  int N;\n  array[N] int<lower=0> eggs$", &["eggs"]),
        ("parameters {\n  ma$", &[]),
        ("data { }\nparameters {\n  real $", &[]),
    ] {
        assert_eq!(offered_columns(marked), wanted, "{marked}");
    }
}

fn write_block(editor: &mut Editor, model: &mut Buffer, marked: &str, title: &str) {
    let command = editor.action(model, marked, title)["command"].take();
    let id = editor.send(EXECUTE, command);
    let edit = editor.received("workspace/applyEdit");
    assert_eq!(editor.response(id).get("error"), None);
    let (old, new) = (model.text.clone(), model.edited(&edit["edit"]["changes"][&model.uri]));
    editor.replace(model, &old, &new);
}

/// Waits for the check with data, which alone gives this hint, and expects no error from it.
fn assert_fits(editor: &mut Editor, model: &Buffer, hint: &str) {
    while !editor.hints(model).iter().any(|each| each.ends_with(hint)) {
        editor.received("workspace/inlayHint/refresh");
    }
    editor.errors_on(model, &[]);
}

#[test]
fn the_data_block_that_is_written_for_a_chosen_table_fits_it() {
    let table = "\
,site,n,seen,change,X.1,X.2,offset,wing length,mass,price
1,Skye,4,TRUE,-1,0.5,1,0.1,7.5,,\"1,234\"
2,Ross,0,FALSE,2,1.5,2,0.2,8.5,3,7
";
    let text = "// Birds.\nparameters {\n  real mu;\n}\n";
    let mut editor = Editor::start(&[
        ("model.stan", text),
        ("data/birds.csv", table),
        ("model_1.csv", "lp__\n0\n"),
        ("model_1_config.json", "{}"),
    ]);
    let mut model = editor.open("model.stan");
    let offers = |editor: &mut Editor, marked| {
        json!(editor.actions(&model, marked)).to_string().matches("writeDataBlock").count()
    };
    assert_eq!([offers(&mut editor, "$// Birds"), offers(&mut editor, "$real")], [1, 0]);
    write_block(
        &mut editor,
        &mut model,
        "$// Birds",
        &format!("Write the data block for data{}birds.csv", std::path::MAIN_SEPARATOR),
    );
    let start = "// Birds.
data {
  int<lower=0> N_rows;
  int<lower=0> J_site;
  array[N_rows] int<lower=1, upper=J_site> site;
  array[N_rows] int<lower=0> n;
  array[N_rows] int<lower=0, upper=1> seen;
  array[N_rows] int change;
  int<lower=0> K_X;
  matrix[N_rows, K_X] X;
  vector[N_rows] Offset;
  vector[N_rows] price;
  // wing_length: needs `columns.wing_length = \"wing length\"` in stan-ls.toml
  // vector[N_rows] wing_length;
  // mass: in row 2, the column `mass` is empty";
    assert!(model.text.starts_with(start), "{}", model.text);
    assert!(model.text.contains("> mass;\n}\nparameters {"), "{}", model.text);
    assert_fits(&mut editor, &model, "J_site«= 2 (Ross, Skye)»");
    editor.folder.write("written.stan", &model.text);
    let mut command = editor.folder.command(&["data", "written.stan", "--data", "data/birds.csv"]);
    let data: Value = serde_json::from_slice(&command.output().unwrap().stdout).unwrap();
    assert_eq!((&data["site"], &data["Offset"]), (&json!([2, 1]), &json!([0.1, 0.2])));
}

#[test]
fn the_block_joins_a_table_of_groups_and_keeps_the_comments_of_an_empty_one() {
    let mut editor = Editor::start(&[
        ("model.stan", "data {\n  // Counted in May.\n}\n"),
        ("birds.csv", "site,Body mass\nSkye,2.5\nRoss,3.5\nSkye,1.5\n"),
        ("sites.csv", "area,site\n0.5,Skye\n1.5,Ross\n"),
        (
            "stan-ls.toml",
            "[data.\"model.stan\"]\nfiles = [\"birds.csv\", \"sites.csv\"]\ncolumns.y = \"Body mass\"",
        ),
    ]);
    let mut model = editor.open("model.stan");
    write_block(&mut editor, &mut model, "$// Counted", "for birds.csv and sites.csv");
    assert!(model.text.starts_with("data {\n  // Counted in May.\n  int<lower=0> N;\n"));
    assert!(model.text.ends_with("  vector[N] y;\n  vector[J_site] area;\n}\n"), "{}", model.text);
    assert_fits(&mut editor, &model, "vector[J_site«=2»");
}

#[test]
fn a_table_that_cannot_be_read_leaves_the_block_alone() {
    let (mut editor, model) = open(BIRDS, "site,mass\nSkye,1\nRoss,2,5\nSkye,3\n");
    let command = editor.action(&model, "$data", "Rewrite the data block")["command"].take();
    let refusal = editor.refusal(EXECUTE, command);
    assert!(refusal.contains("row 3 has 3 cells"), "{refusal}");
}
