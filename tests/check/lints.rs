//! Lints as the commands show them. Each lint's own cases are in its crate.

use crate::support::Folder;

#[test]
fn a_run_shows_warnings_that_are_not_allowed_and_no_hints() {
    let program = "generated quantities {\nreal a = 1 / 2;\n{ real unused; }\n\
                   real b = 1 / 2;  // stan-ls: allow(integer-division)\n}";
    let (status, report) = Folder::with(&[("m.stan", program)]).json(&["run", "m.stan"]);
    let [found] = &report["diagnostics"].as_array().unwrap()[..] else { panic!("{report}") };
    assert!(status == 0 && found["code"] == "integer-division" && found["line"] == 2);
}
