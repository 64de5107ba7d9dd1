//! `stanc`, `stansummary` and `diagnose`.

use serde_json::{Value, json};

use super::*;

#[test]
fn stanc_describes_a_program() {
    let program = "data { array[2] tuple(int, array[3] vector[2]) t; }
                   parameters { real a; } model { a ~ normal(log(2), 1); }";
    let installed = Installed::with(&[("model.stan", program)]);
    let info: Value =
        serde_json::from_str(&installed.run("cmdstan/bin/stanc model.stan --info --O1")).unwrap();
    let members = json!([{"type": "int", "dimensions": 0}, {"type": "real", "dimensions": 2}]);
    assert_eq!(info["inputs"]["t"], json!({"type": members, "dimensions": 1}));
    assert_eq!(
        [&info["functions"], &info["distributions"]],
        [&json!(["log"]), &json!(["normal_lupdf"])]
    );
    let hints = |words: &str| installed.call(words).stderr.len();
    assert!(
        hints("cmdstan/bin/stanc model.stan")
            < hints("cmdstan/bin/stanc model.stan --warn-pedantic")
    );
}

#[test]
fn stanc_makes_only_the_changes_that_are_asked_for() {
    let program = "parameters { real a[2]; } // old\nmodel {\n#include \"part.stan\" }";
    let part = "if ((a[1] > 0)) target += (log(1 - (a[2]))) * ((a[1] + (2))); else if (1) print(1); // end";
    let installed = Installed::with(&[("model.stan", program), ("part.stan", part)]);
    let formatted =
        |options: &str| installed.run(&format!("cmdstan/bin/stanc model.stan {options}"));
    let plain = formatted("--auto-format");
    assert!(plain.contains("real a[2];") && plain.contains("#include") && plain.contains("// old"));
    assert!(!formatted("--canonicalize=strip-comments").contains("old"));
    let canonical = formatted("--print-canonical");
    let body = "  if (a[1] > 0) {\n    target += log(1 - a[2]) * (a[1] + 2);\n  } else if (1) {\n";
    assert!(canonical.contains("array[2] real a;") && canonical.contains(body), "{canonical}");
}

#[test]
fn stansummary_and_diagnose_read_saved_draws() {
    let rows = String::from_iter((1..=101).map(|n| format!("0,{},{n},1,2,3\n", u8::from(n == 7))));
    let installed =
        Installed::with(&[("a.csv", &format!("lp__,divergent__,m.1.1,m.2.1,m.1.2,m.2.2\n{rows}"))]);
    installed.run("cmdstan/bin/stansummary a.csv --percentiles=10,50 --csv_filename=table.csv");
    let table = installed.read("table.csv");
    let rows =
        Vec::from_iter(table.lines().map(|line| line.rsplit_once('"').unwrap_or(("", line))));
    assert_eq!(rows[0].1, "name,Mean,MCSE,StdDev,MAD,10%,50%,ESS_bulk,ESS_tail,ESS_bulk/s,R_hat");
    assert_eq!([rows[2].0, rows[4].0], ["\"divergent__", "\"m[1,2]"]);
    // Of the numbers from 1 to 101.
    assert!(
        rows[3].1.starts_with(",51,") && rows[3].1.contains(",29.3002,37.065,11,51,"),
        "{table}"
    );
    let verdicts = installed.run("cmdstan/bin/diagnose a.csv");
    assert!(verdicts.contains("1 of 101 draws diverged") && !verdicts.contains("No divergent"));
}
