//! What differs between operating systems: the spelling of paths, and line endings.

use std::fs::read_to_string;

use crate::support::{Folder, number};

const HOME: &str = "Études d'oiseaux 2027";

#[test]
fn a_model_is_fitted_by_full_paths_with_spaces_and_accents() {
    let model = "data { int N; array[N] int y; }\r\nparameters { real<lower=0, upper=1> p; }\r\n\
        model {\r\n#include \"à priori.stan\"\r\n y ~ bernoulli(p); }\r\n";
    let folder = Folder::with(&[]);
    folder.write(&format!("{HOME}/mésange bleue.stan"), model);
    folder.write(&format!("{HOME}/à priori.stan"), "p ~ beta(2, 2);\r\n");
    folder.write(&format!("{HOME}/relevés 1.csv"), "y\r\n1\r\n0\r\n0\r\n0\r\n");
    let full = |name: &str| folder.path(HOME).join(name).display().to_string();
    let (model, data, draws) =
        (full("mésange bleue.stan"), full("relevés 1.csv"), full("résultats"));

    assert_eq!(folder.json(&["check", &model, "--data", &data]).0, 0);
    let (_, run) =
        folder.json(&["run", &model, "--data", &data, "--seed", "1", "--output-dir", &draws]);
    let (_, saved) = folder.json(&["summary", &draws]);
    for report in [run, saved] {
        let p = report["summary"].as_array().unwrap().iter().find(|row| row["name"] == "p");
        // The posterior is beta(3, 5).
        assert!((number(&p.unwrap()["mean"]) - 0.375).abs() < 0.02, "{report}");
    }
}

#[test]
fn fixing_and_formatting_keep_crlf() {
    let name = format!("{HOME}/vieux modèle.stan");
    let folder = Folder::with(&[(&name, "data {\r\nint y[3]; # été\r\n}\r\n")]);
    let path = folder.path(&name).display().to_string();
    assert!(folder.call(&["check", "--fix", &path]).status.success());
    assert!(folder.call(&["format", &path]).status.success());
    assert_eq!(read_to_string(&path).unwrap(), "data {\r\n  array[3] int y; // été\r\n}\r\n");
}
