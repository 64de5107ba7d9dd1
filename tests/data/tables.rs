//! Tables as data, seen through `stan-ls data`.

use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};
use stan_ls::Loader;

use crate::support::{Folder, repository};

const GROUPS: &str = "data { int N, J; array[N] int<lower=1, upper=J> site; vector[N] mass; }
    parameters { vector[J] mu; } model { mass ~ normal(mu[site], 1); }";

/// The data of a model beside these files, or the messages that refuse it.
fn data_with(program: &str, files: &[(&str, &str)], options: &[&str]) -> Result<Value, String> {
    let folder = Folder::with(&[&[("m.stan", program)], files].concat());
    let output = folder.call(&[&["data", "m.stan"], options].concat());
    match output.status.code() {
        Some(0) => Ok(serde_json::from_slice(&output.stdout).unwrap()),
        Some(1) => Err(String::from_utf8(output.stderr).unwrap()),
        _ => panic!("{output:?}"),
    }
}

fn data(program: &str, table: &str) -> Result<Value, String> {
    data_with(program, &[("m.data.csv", table)], &[])
}

fn with_settings(program: &str, table: &str, settings: &str) -> Result<Value, String> {
    let settings = format!("[data.\"m.stan\"]\n{settings}");
    data_with(program, &[("m.data.csv", table), ("stan-ls.toml", &settings)], &[])
}

#[track_caller]
fn assert_refused(outcome: Result<Value, String>, words: &str) {
    let refusal = outcome.expect_err(words);
    assert!(refusal.contains(words), "{refusal}");
}

fn three_birds() -> Value {
    json!({"N": 3, "J": 2, "site": [2, 1, 2], "mass": [2.5, 1234.125, -3.0]})
}

#[test]
fn a_table_reads_the_same_however_it_is_saved() {
    for table in [
        "site,mass\nRoss,2.5\naland,1234.125\nRoss,-3\n",
        "\u{feff}Site;MASS\r\nRoss;2,5\r\naland;1.234,125\r\nRoss;−3\r\n;\r\n",
        "sep=;\nsite;mass\nRoss;2,5\n\naland;1 234,125\nRoss;-3",
        "\"\",\"site\",\"mass\"\n\"1\",\"Ross\",2.5\n\"2\",\"aland\",1234.125\n\"3\",\"Ross\",-3\n",
        "\"site\"\t\"mass\"\n\"1\"\t\"Ross\"\t2.5\n\"2\"\t\"aland\"\t1234.125\n\"3\"\t\"Ross\"\t-3\n",
        "Nestlings, 2024\n\nmass, note, site\n2.5,\"a, b\nc\", Ross\n\"1,234.125\",, \"aland\"\n-3,,Ross\n",
        "site,mass\r2040,2.5\r07,1.234125e3\r2040.0,-3\r",
    ] {
        assert_eq!(data(GROUPS, table), Ok(three_birds()), "{table}");
    }
}

#[test]
fn a_spreadsheet_reads_as_its_csv_does() {
    for name in ["birds.xlsx", "birds.ods"] {
        let path = repository(&format!("tests/data/{name}"));
        let outcome = data_with(GROUPS, &[], &["--data", path.to_str().unwrap()]);
        assert_eq!(outcome, Ok(three_birds()), "{name}");
    }
    let broken = data_with(GROUPS, &[("m.data.xlsx", "site,mass")], &[]);
    assert_refused(broken, "cannot be read as a spreadsheet");
}

#[test]
fn what_could_be_misread_is_refused_with_its_cause() {
    for (table, words) in [
        ("site,mass\na,\"1,234\"\n", "decimals or thousands"),
        ("site;mass\na;1.234\n", "decimals or thousands"),
        ("site;mass\na;1,5\nb;2.5\n", "in row 3, the column `mass` is `2.5`, which has the other"),
        ("site,mass\na,1\nb,2,5\n", "row 3 has 3 cells"),
        ("site,mass\na,1\n\nb,12 g\n", "in row 4, the column `mass` is `12 g`"),
        ("site,mass\na,1\nb,2\nTotal,3\n", "seems to sum up"),
        ("site,mass,note\na,1,\"open\nb,2,\n", "never closed"),
        ("site,mass,mass\na,1,2\n", "two columns"),
        ("site,weight\na,1\n", "the columns are `site`, `weight`"),
        ("site,mass\n1.5,1\n", "whole number"),
        ("site,mass\n\u{fffd}land,1\n", "not UTF-8"),
        ("", "the table is empty"),
    ] {
        assert_refused(data(GROUPS, table), words);
    }
    let decided = with_settings(GROUPS, "site,mass\na,\"1,234\"\n", "decimal = \",\"");
    assert_eq!(decided.unwrap()["mass"], json!([1.234]));
    let lone = data("data { int N; vector[N] y; }", "y\n1,5\n2,25\n");
    assert_eq!(lone.unwrap()["y"], json!([1.5, 2.25]));
}

#[test]
fn missing_cells_are_dropped_or_read_only_on_request() {
    let files = [("m.data.csv", "site,mass,other\nb,1,\na,NA,1\nc,,1\nd,4,1\n")];
    let words =
        "in row 3, the column `mass` is `NA`, but Stan has no missing value; the column has 2";
    assert_refused(data_with(GROUPS, &files, &[]), words);
    let dropped = data_with(GROUPS, &files, &["--missing", "drop"]);
    assert_eq!(dropped, Ok(json!({"N": 2, "J": 2, "site": [1, 2], "mass": [1.0, 4.0]})));
    let read = data_with(GROUPS, &files, &["--missing", "nan"]).unwrap();
    assert_eq!(read["mass"], json!([1.0, "NaN", "NaN", 4.0]));
    let folder = Folder::with(&[("m.stan", GROUPS), files[0]]);
    let (_, report) = folder.json(&["run", "m.stan", "--missing", "drop", "--draws", "10"]);
    assert!(report["diagnostics"].to_string().contains("2 of the table's 4 rows left out"));
}

#[test]
fn numbered_or_chosen_columns_fill_a_matrix() {
    let program = "data { int N, K; matrix[N, K] X; array[N] int<lower=0, upper=1> y; }";
    let wanted = json!({"N": 2, "K": 2, "X": [[1.0, 2.0], [3.0, 4.0]], "y": [1, 0]});
    for header in ["X2,X1", "x.2,x.1", "X[2],X[1]"] {
        assert_eq!(
            data(program, &format!("{header},y\n2,1,TRUE\n4,3,FALSE\n")),
            Ok(wanted.clone())
        );
    }
    let settings =
        "columns = { X = [\"age\", \"wing\"], y = \"Is alive\" }\nlevels.y = [\"no\", \"yes\"]";
    assert_eq!(
        with_settings(program, "wing,Is alive,age\n2,yes,1\n4,no,3\n", settings),
        Ok(wanted)
    );
    assert_refused(data(program, "X1,X3,y\n1,2,1\n"), "without a gap");
}

#[test]
fn labels_are_not_renumbered_where_order_or_spacing_matters() {
    let program = |functions: &str, statement: &str| {
        format!(
            "functions {{ {functions} }} data {{ int N, T; array[N] int<lower=1, upper=T> year; }}
             parameters {{ vector[T] u; }} model {{ target += u[year]; {statement} }}"
        )
    };
    let (gap, unbroken) = ("year\n2004\n2001\n2002\n", "year\n2003\n2001\n2002\n");
    let numbered = Ok(json!({"N": 3, "T": 3, "year": [3, 1, 2]}));
    let walk =
        "real walk(vector x) { real s = 0; for (t in 2:rows(x)) s += x[t] - x[t - 1]; return s; }";
    for statement in [
        "for (t in 2:T) u[t] ~ normal(u[t - 1], 1);",
        "u[2:] ~ normal(u[:2], 1);",
        "target += cumulative_sum(2 * u);",
        "tail(u, 2) ~ normal(head(u, 2), 1);",
        "target += walk(u);",
        "for (t in 1:T) u[t] ~ normal(0.1 * t, 1);",
        "year ~ ordered_logistic(rep_vector(0, N), [1, 2]');",
    ] {
        let program = program(walk, statement);
        assert_refused(data(&program, gap), "no row has 2003");
        assert_refused(data(&program, "year\nwet\ndry\n"), "levels.year");
        assert_eq!(data(&program, unbroken), numbered, "{statement}");
        let listed = with_settings(&program, gap, "levels.year = [2001, 2002, 2003, 2004]");
        assert_eq!(listed, Ok(json!({"N": 3, "T": 4, "year": [4, 1, 2]})));
    }
    for statement in
        ["for (n in 1:N) target += 0.1 * year[n];", "for (y in year) if (y == 1) target += 1;"]
    {
        assert_refused(data(&program("", statement), unbroken), "renumbering would change");
    }
    let pick = "real pick(vector x, int at) { return x[at]; }";
    for statement in [
        "for (t in 1:T) u[t] ~ normal(0, 1);",
        "for (n in 1:N) { int t = year[n]; target += pick(u, t); }",
        "target += u[2] - u[1];",
    ] {
        assert_eq!(data(&program(pick, statement), gap), numbered, "{statement}");
    }
    let given = data_with(&program("", ""), &[("m.data.csv", "year\n5\n2\n")], &["--set", "T=6"]);
    assert_eq!(given, Ok(json!({"N": 2, "T": 6, "year": [5, 2]})));
}

#[test]
fn indices_with_one_size_share_their_labels_and_a_bound_alone_is_no_size() {
    let matches = "data { int N, J; array[N] int home, away; } parameters { vector[J] skill; }
        model { target += skill[home] - skill[away]; }";
    let wanted = json!({"N": 2, "J": 3, "home": [2, 3], "away": [1, 2]});
    assert_eq!(data(matches, "home,away\nb,a\nc,b\n"), Ok(wanted));
    assert_refused(data(matches, "home,away\nb,1\nc,2\n"), "the same groups by name");
    let loose = GROUPS.replace("<lower=1, upper=J>", "<lower=0>");
    assert_eq!(data(&loose, "site,mass\nb,1\na,1\n").unwrap()["site"], json!([2, 1]));
    let by_position = GROUPS.replace("vector[N] mass;", "vector[N] mass; vector[J] area;");
    let files = [("m.data.csv", "site,mass\nb,1\na,1\n")];
    assert_refused(data_with(&by_position, &files, &["--set", "area=[1, 2]"]), "levels.site");
    let counts = "data { int N, K; array[N] int<lower=1, upper=K> seen; vector[K] w; }";
    assert_refused(data(counts, "seen\n1\n3\n"), "--set K=");
}

#[test]
fn group_level_values_are_matched_by_label() {
    let program = GROUPS.replace("vector[N] mass;", "vector[N] mass; vector[J] area; real scale;");
    let birds = ("birds.csv", "site,mass\nb,1\na,2\nb,3\n");
    let joined = |sites: &str| {
        let options = ["--data", "sites.csv", "--data", "birds.csv", "--data", "more.json"];
        data_with(
            &program,
            &[birds, ("sites.csv", sites), ("more.json", r#"{"scale": 2}"#)],
            &options,
        )
    };
    let mut wanted = json!({"N": 3, "J": 2, "site": [2, 1, 2], "mass": [1.0, 2.0, 3.0], "area": [10.0, 20.0], "scale": 2.0});
    assert_eq!(joined("site,area\nb,20\na,10\n"), Ok(wanted.clone()));
    let flat = "site,mass,area,scale\nb,1,20,2\na,2,10,2\nb,3,20,2\n";
    assert_eq!(data(&program, flat), Ok(wanted.clone()));
    assert_refused(data(&program, &flat.replace("3,20", "3,21")), "this row and row 2");
    (wanted["J"], wanted["area"]) = (json!(3), json!([10.0, 20.0, 30.0]));
    assert_eq!(joined("site,area\nc,30\nb,20\na,10\n"), Ok(wanted));
    assert_refused(joined("site,area\nb,20\n"), "needs a value for `a`");
    assert_refused(joined("area\n10\n20\n"), "no column `site`");
}

#[test]
fn a_variable_given_twice_is_an_error() {
    let files =
        [("a.csv", "site,mass\na,1\n"), ("b.json", r#"{"mass": [1]}"#), ("c.json", r#"{"N": 1}"#)];
    let refusal =
        |options: &[&str]| data_with(GROUPS, &files, &[&["--data", "a.csv"], options].concat());
    assert_refused(refusal(&["--data", "b.json"]), "`mass` is given twice");
    assert_refused(refusal(&["--data", "a.csv"]), "`mass` is given twice");
    assert_refused(refusal(&["--data", "c.json", "--set", "N=1"]), "gives `N` twice");
}

#[test]
fn a_value_that_breaks_its_declaration_is_shown_in_its_cell() {
    let program = "data { int N; array[N] int count; vector<lower=0>[N] mass; }";
    let folder =
        Folder::with(&[("m.stan", program), ("m.data.csv", "count,mass\n1,2\n2.5,\"-1\"\n")]);
    let (status, report) = folder.json(&["check", "m.stan"]);
    let errors = report["diagnostics"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|found| found["severity"] == "error");
    let cell = |found: &Value| {
        ["file", "line", "column"].map(|key| found["related"][0][key].to_string()).join(":")
    };
    let cells: Vec<String> = errors.map(cell).collect();
    assert_eq!((status, cells.join(" ")), (1, r#""m.data.csv":3:1 "m.data.csv":3:5"#.to_owned()));
}

#[test]
fn labels_that_may_be_slips_draw_a_warning() {
    for (table, groups, words) in [
        ("site,mass\nRoss,1\nross.,2\n", 2, "counted apart from `Ross`"),
        ("site,mass\n1,1\n2,1\n10,1\n?,1\n", 4, "`?`, the only label that is no number"),
        ("site,mass\nCaf\u{e9},1\nCafe\u{301},2\nA+,1\nA-,1\n", 3, ""),
    ] {
        let folder = Folder::with(&[("m.stan", GROUPS), ("m.data.csv", table)]);
        let (_, report) = folder.json(&["check", "m.stan", "--allow", "lint"]);
        let found = report["diagnostics"].as_array().unwrap();
        assert_eq!(found.len(), usize::from(!words.is_empty()), "{found:?}");
        assert!(found.iter().all(|found| found["message"].as_str().unwrap().contains(words)));
        assert_eq!(data(GROUPS, table).unwrap()["J"], groups);
    }
}

#[test]
fn a_scrambled_table_is_read_or_refused_and_never_panics() {
    let program =
        GROUPS.replace("vector[N] mass;", "vector[N] mass; vector[J] u; int k; matrix[N, 2] X;");
    let pieces =
        [",", ";", "\t", "\"", "\n", "\r", "\u{feff}", "é", "NA", "Total", "1,234", "-", " ", "X3"];
    let (mut rng, mut read) = (stan_engine::Rng::seed_from_u64(1), 0);
    for _ in 0..400 {
        let mut table = "site,mass,u,k,X1,X2\na,1,5,2,0,1\nb,2.5,6,2,1,1\na,3,5,2,1,0\n".to_owned();
        for _ in 0..rng.random_range(0..4) {
            let start = table.floor_char_boundary(rng.random_range(0..=table.len()));
            let end =
                table.floor_char_boundary(start + rng.random_range(0..20usize).saturating_sub(12));
            table.replace_range(start..end, pieces[rng.random_range(0..pieces.len())]);
        }
        let loader = Loader::from_source(&program).buffer("t.csv", &table).data_file("t.csv");
        match loader.without_lints().load() {
            Ok(_) => read += 1,
            Err(error) => assert!(error.to_string().contains("error"), "{table}"),
        }
    }
    assert!((100..300).contains(&read), "{read}");
}
