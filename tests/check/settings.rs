//! `stan-ls.toml`, and silencing.

use super::{TRUNCATES, assert_finds};
use crate::support::Folder;

#[test]
fn the_nearest_settings_give_include_paths_and_data() {
    let folder = Folder::with(&[
        (
            "stan-ls.toml",
            "\u{feff}include-paths = ['parts']\r\n[data]\r\n'models/m.stan' = 'given/d.json'",
        ),
        ("models/m.stan", "data {\n#include n.stan\n}\ngenerated quantities { int m = n; }"),
        ("models/m.data.json", r#"{"n": 1}"#),
        ("parts/n.stan", "int n;"),
        ("given/d.json", r#"{"n": 1.5}"#),
    ]);
    assert_finds(&folder, &[], 1, &["parts/n.stan:1 error data-value"]);
    assert_finds(&folder, &["--data", "models/m.data.json"], 0, &[]);
}

#[test]
fn a_mistake_in_the_settings_is_reported_once_at_its_place() {
    let folder = Folder::with(&[("a.stan", "model {}"), ("b.stan", "model {}")]);
    for wrong in [
        "[run]\nchain = 2",
        "[run]\nchains = 0",
        "[run]\nadapt-delta = 1",
        "\nallow = ['nothing']",
        "\n= 1",
    ] {
        folder.write("stan-ls.toml", wrong);
        assert_finds(&folder, &[], 1, &["stan-ls.toml:2 error invalid-settings"]);
    }
}

#[test]
fn the_nearer_and_the_more_specific_ruling_wins() {
    let folder = Folder::with(&[("m.stan", TRUNCATES), ("stan-ls.toml", "deny = ['lint']")]);
    let error = ["m.stan:1 error integer-division"];
    assert_finds(&folder, &[], 1, &error);
    assert_finds(&folder, &["--allow", "lint"], 0, &[]);
    assert_finds(&folder, &["--allow", "lint", "--deny", "integer-division"], 1, &error);
    folder.write("stan-ls.toml", "deny = ['lint']\nallow = ['integer-division']");
    assert_finds(&folder, &["--deny-warnings"], 0, &[]);
    folder.write("stan-ls.toml", "");
    assert_finds(&folder, &["--deny-warnings"], 1, &error);
}

#[test]
fn a_comment_silences_one_line() {
    let program = "generated quantities {
        real a = 1 / 2; // stan-ls: allow(integer-division) on purpose
        real b = 1 / 2;
        // stan-ls: allow(unassigned, lint)

        real c = 1 / 2;
        real d = 1 / 2; // stan-ls: allow(integer-divide)
    }";
    let wanted = [
        "m.stan:3 warning integer-division",
        "m.stan:7 warning integer-division",
        "m.stan:7 warning invalid-allow",
    ];
    assert_finds(&Folder::with(&[("m.stan", program)]), &[], 0, &wanted);
}

#[test]
fn errors_cannot_be_silenced() {
    let folder = Folder::with(&[("m.stan", "model { target += absent; } // stan-ls: allow(type)")]);
    assert_eq!(super::findings(&folder, &["--allow", "type"]).0, 1);
}
