//! A BUGS model's forms of data, its refusals and its import.

use serde_json::Value;

use crate::support::{Folder, number};

/// Each group's mean has a normal posterior, around half the sum of its one observation and 0.
const GROUPS: &str = "model {
  for (i in 1:N) { y[i] ~ dnorm(u.site[site[i]], 1) }
  for (j in 1:n.site) { u.site[j] ~ dnorm(0, 1) }
}";

fn run(model: &str, name: &str, data: &str) -> (i32, Value) {
    Folder::with(&[("m.bug", model), (name, data)])
        .json(&["run", "m.bug", "--data", name, "--seed", "1"])
}

fn row<'a>(report: &'a Value, name: &str) -> &'a Value {
    let rows = report["summary"].as_array().unwrap_or_else(|| panic!("{report}"));
    rows.iter().find(|row| row["name"] == name).unwrap_or_else(|| panic!("no {name}"))
}

#[test]
fn each_form_of_data_gives_the_normal_posterior() {
    for (name, data) in [
        ("d.R", "N <- 3\nn.site <- 2\nsite <- c(2, 1, 2)\ny <- c(6, -2, NA)"),
        ("d.txt", "list(N = 3, n.site = 2, site = c(2, 1, 2), y = c(6, -2, NA))"),
        ("d.json", r#"{"N": 3, "n.site": 2, "site": [2, 1, 2], "y": [6, -2, null]}"#),
        ("d.csv", "site,y,remark\nOak,6,a\nAsh,-2,b\nOak,,c\n"),
    ] {
        let (_, report) = run(GROUPS, name, data);
        for (node, mean, sd) in [("u.site[1]", -1.0, 0.707), ("y[3]", 3.0, 1.225)] {
            let row = row(&report, node);
            assert!((number(&row["mean"]) - mean).abs() < 0.1, "{name}: {row}");
            assert!((number(&row["sd"]) - sd).abs() < 0.06, "{name}: {row}");
        }
        assert!(name != "d.csv" || row(&report, "u.site[2]")["label"] == "u.site[Oak]");
    }
}

#[test]
fn labels_are_not_numbered_where_their_numbers_matter() {
    for change in ["dnorm(j, 1)", "dnorm(0, 1); v[j] <- u.site[1]", "dnorm(site[1] / 2, 1)"] {
        let model = GROUPS.replace("dnorm(0, 1)", change);
        let (status, report) = run(&model, "d.csv", "site,y\nOak,6\nAsh,-2\n");
        assert_eq!(
            (status, &report["diagnostics"][0]["code"]),
            (1, &"table-levels".into()),
            "{change}"
        );
    }
}

#[test]
fn an_outcome_in_other_capitals_is_pointed_out() {
    for (name, data) in
        [("d.csv", "site,Y\n1,6\n"), ("d.R", "list(N = 1, n.site = 1, site = 1, Y = 6)")]
    {
        let (_, report) = run(GROUPS, name, data);
        assert_eq!(report["diagnostics"][0]["code"], "bugs-unused-data", "{report}");
    }
}

#[test]
fn mistakes_are_errors_on_their_lines() {
    let deep = format!("a <- {}1{}", "(".repeat(5000), ")".repeat(5000));
    for (relations, code) in [
        ("a ~ dnorm(0 1)", "bugs-syntax"),
        ("a ~ dnrom(0, 1)", "bugs-call"),
        ("a <- b; b <- a", "bugs-node"),
        ("a <- 1; a <- 2", "bugs-node"),
        ("a[0] <- 1", "bugs-size"),
        ("m ~ dnorm(0, 1); a ~ dnorm(m, 1) I(0, )", "bugs-unsupported"),
        ("for (i in 1:2000000000) { a[i] <- 1 }", "bugs-unsupported"),
        (&deep, "bugs-unsupported"),
    ] {
        let (status, report) = run(&format!("model {{\n{relations}\n}}"), "d.json", "{}");
        let first = &report["diagnostics"][0];
        assert_eq!(
            (status, &first["code"], &first["line"]),
            (1, &code.into(), &2.into()),
            "{first}"
        );
    }
}

#[test]
fn an_import_keeps_comments_and_the_posterior() {
    let model = "model {\n  # Tosses\n  heads ~ dbin(p.heads, 10)\n  p.heads ~ dbeta(1, 1)\n  z ~ dnorm(0, 0.01)\n}";
    let folder = Folder::with(&[("m.bug", model), ("m.data.R", "heads <- 2")]);
    let output = folder.call(&["import", "m.bug", "--write-data", "new.data.json"]);
    let program = String::from_utf8(output.stdout).unwrap();
    for part in ["// Tosses", "real<lower=0, upper=1> p_heads;", "normal_rng(0, 10)"] {
        assert!(program.contains(part), "{program}");
    }
    assert!(String::from_utf8(output.stderr).unwrap().contains("`p.heads` to `p_heads`"));
    folder.write("new.stan", program);
    let (_, report) = folder.json(&["run", "new.stan", "--seed", "1"]);
    assert!((number(&row(&report, "p_heads")["mean"]) - 0.25).abs() < 0.01);
}
